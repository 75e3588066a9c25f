"""A verdict, a figure or a CSV never reads better than the flight was."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import quadlab
from quadlab.base.params import DERIVED, Number
from quadlab.charts import arena as arena_charts
from quadlab.charts import integrators as integrator_charts
from quadlab.charts import sim_to_real as sim_to_real_charts
from quadlab.labs import TITLES, find_lab
from quadlab.labs.altitude.params import DRAG
from quadlab.labs.poles import visible_modes
from tests.support import any_value

ARENA, ALTITUDE, CASCADE, SIM_TO_REAL = map(find_lab, ("arena", "altitude", "cascade", "sim-to-real"))
ROBUST = SIM_TO_REAL.presets["robust"].settings


def played_with(lab):
    """A few settings, as a visitor might choose them, so that good flights are drawn as well as bad ones."""
    values, defaults = {}, lab.params.defaults({})
    for name, param in lab.params.declared().items():
        if isinstance(param, Number) and not param.whole and (param.slider or param.default is DERIVED):
            low, high = param.slider or (param.low, min(param.high, 4 * defaults[name] or 1))
            values[name] = st.floats(low, high)
        elif (anything := any_value(param)) is not None:
            values[name] = anything
    events = st.lists(st.floats(0, defaults.get("duration", 0)), max_size=3)
    likely = {name: events for name in ("gust_at", "payload_at", "dropout_at") if name in values}
    likely |= {"worlds": st.integers(0, 12)} if "worlds" in values else {}
    likely |= {"dead_motor": st.integers(0, 4)} if "dead_motor" in values else {}
    if "motor_failure" in defaults:
        values["motor_failure"] = st.tuples(st.floats(0, 10), st.integers(1, 4))
    if "moves" in defaults:
        likely["moves"] = st.builds("{}:2:{}".format, st.floats(0, 15), st.floats(1, 4))
    values = {name: one for name, one in values.items() if name not in (*likely, "rate_hz")}
    few = st.lists(st.sampled_from(sorted(values)), max_size=3, unique=True)
    return few.flatmap(lambda names: st.fixed_dictionaries({name: values[name] for name in names}, optional=likely))


def troubles(name, run):
    """What went wrong, read from the signals wherever they show it."""
    signals, metrics, params = run.signals, run.metrics, run.params
    found = {key: metrics.get(key) for key in ("crashed", "diverged", "saturated")}
    found["failed worlds"] = (metrics.get("good_worlds") or 0) < getattr(params, "worlds", 0)
    found["failure"] = any(event.kind == "failure" for event in run.events)
    if name == "arena":
        step = np.abs([params.target_x, params.target_y, params.target_z - params.start_z]).max()
        errors = [abs(signals[axis][-1] - signals[f"target_{axis}"][-1]) for axis in "xyz"]
        found["unsettled"] = params.path == "step" and max(errors) > max(0.05 * step, 0.1)
        found["far off"] = signals["distance"][-1] > params.tolerance
        found["off its heading"] = abs((signals["yaw"][-1] - params.target_yaw_deg + 180) % 360 - 180) > 5
        size = np.abs([signals[f"target_{axis}"] for axis in "xy"]).max()
        is_usual_lap = params.path in ("circle", "figure-eight") and "tolerance" not in params.settings()
        found["does not follow its path"] = is_usual_lap and signals["distance"][-1] > max(0.51 * size, 0.1)
        if params.path == "step" and params.gust_at:
            found["overshoots in calm air"] = (
                ARENA.run(params.settings() | {"gust_at": ()}).metrics["overshoot_pct"] or 0
            ) > 10.5
        found["a rival crashed"] = any(rival.metrics["crashed"] for rival in run.detail.rivals.values())
    elif name == "altitude":
        found["unsettled"] = abs(signals["error"][-1]) > 0.05 * params.target
    elif name == "cascade":
        found["unsettled"] = signals["distance"][-1] > 0.1
    elif name == "sim-to-real":
        found["unsettled"] = abs(signals["x"][-1] - 2) > 0.2
    elif name == "fusion":
        found["worse than GPS"] = metrics["fused_rms"] > metrics["gps_rms"]
    elif name == "integrators":
        found["diverged"] = not metrics["attitude_stable"] or abs(signals["energy_ratio"][-1] - 1) > 0.05
    return [trouble for trouble, happened in found.items() if happened]


@pytest.mark.parametrize("name", TITLES)
def test_a_good_verdict_never_stands_beside_trouble(name):
    lab, levels = find_lab(name), []

    @settings(max_examples=150)
    @given(played_with(lab))
    def check(chosen):
        run = lab.run(chosen)
        levels.append(run.verdict.level)
        assert run.verdict.level != "good" or not troubles(name, run)

    check()
    assert 10 <= levels.count("good") < len(levels)  # Both kinds of flight were really drawn.


HIDDEN_TROUBLE = st.one_of(
    st.fixed_dictionaries(
        {"altitude_kp": st.floats(4, 30), "position_kd": st.floats(1.5, 4), "gust_at": st.floats(0, 3)}
    ),
    st.fixed_dictionaries({"target_yaw_deg": st.floats(-180, 180), "heading_kp": st.floats(0.02, 1)}),
    st.fixed_dictionaries(
        {
            "path": st.sampled_from(["circle", "figure-eight"]),
            "path_size": st.floats(0.2, 2),
            "lap_time": st.floats(2, 12),
        }
    ),
)


def test_no_early_gust_slow_heading_or_small_path_gets_a_good_verdict_that_it_has_not_earned():
    levels = []

    @settings(max_examples=200)
    @given(HIDDEN_TROUBLE)
    def check(chosen):
        run = ARENA.run(chosen)
        levels.append(run.verdict.level)
        assert run.verdict.level != "good" or not troubles("arena", run)

    check()
    assert 10 <= levels.count("good") < len(levels) - 10


@pytest.mark.parametrize("gust_at", [0, 0.1])
def test_an_early_gust_leaves_the_overshoot_unknown_and_the_verdict_gives_that_of_calm_air(gust_at):
    run = ARENA.run({"altitude_kp": 20, "gust_at": gust_at})
    assert run.reasons["overshoot_pct"] == "a gust comes first"
    assert run.verdict == ("warn", "Without the gust it overshoots 22 % in altitude: raise Altitude Kd.")


def test_an_early_payload_does_not_hide_the_climbs_overshoot():
    run = ALTITUDE.run({"kd": 1, "payload_at": 0.1})
    assert run.metrics["overshoot_pct"] == approx(100 * (run.signals["z"].max() / run.params.target - 1))
    assert run.metrics["overshoot_pct"] > 20


@pytest.mark.parametrize(
    ("lab", "chosen"),
    [
        (CASCADE, {"moves": "15:-1.01:2.01,21:3:1.01,27:0:2.01", "duration": 33}),
        (ARENA, {"gust_at": 55, "duration": 60}),
        (ALTITUDE, {"payload_at": 52, "duration": 60, "kp": 20, "ki": 8, "kd": 12}),
    ],
)
def test_a_long_flight_that_is_at_rest_after_its_last_disturbance_is_said_to_be(lab, chosen):
    run = lab.run(chosen)
    assert (run.verdict.level, run.metrics["settling_time"] is None) == ("good", False)


def test_the_answer_that_credits_the_damping_ratio_has_that_ratios_overshoot():
    experiment = ALTITUDE.experiments[4]
    placed = ALTITUDE.run(experiment.setups["Choose ω and ζ"] | {"motor_lag_ms": 0})
    kp, kd = placed.params.kp, placed.params.kd
    assert (placed.params.ki, kd / (2 * np.sqrt(kp))) == (0, approx(0.8, abs=0.01))
    zeta = (kd + DRAG) / (2 * np.sqrt(kp))
    assert placed.metrics["overshoot_pct"] == approx(100 * np.exp(-np.pi * zeta / np.sqrt(1 - zeta**2)), abs=0.5)


def test_a_pole_on_an_axis_is_listed_without_the_root_finders_rounding():
    modes, fast = visible_modes(np.array([-4e-16 + 3j, -4e-16 - 3j, -2 + 3e-8j, -2 - 3e-8j, 1e-17]), 3)
    assert ([mode.pole for mode in modes], fast) == ([3j, -2, -2, 0], 0)


def test_a_waypoint_past_the_longest_flight_is_named_as_it_would_be_written():
    with pytest.raises(quadlab.InputError, match=r"in '70:1\.5:1:1', t: 70 is outside 0 to 60 s"):
        quadlab.run("arena", waypoints=[(70.0, 1.5, 1, 1)])


def test_a_crashed_flight_has_no_settling_time_and_a_comparison_says_first_who_crashed():
    lqr = ARENA.run({"controller": "lqr"}, ["dive"])
    assert (lqr.metrics["settling_time"], lqr.reasons["settling_time"]) == (None, "crashes")
    compared = ARENA.run({"controller": "mpc", "compare": True}, ["dive"])
    assert compared.verdict.text.startswith("The LQR crashes at 2.9 s, and the PID and the MPC stay up.")
    assert compared.verdict.level == "warn"


def test_gusts_that_leave_no_time_to_recover_do_not_excuse_the_flight_or_its_worlds():
    slow = {"position_kp": 1.1, "position_ki": 0.12, "position_kd": 1.9, "angle_kp": 3.7}
    slow |= {
        f"{axis}_{term}": gain for axis in ("roll", "pitch") for term, gain in (("kp", 23), ("ki", 44), ("kd", 0.84))
    }
    gusty = {"vehicle": "research-x500", "gust_at": "3,5,8", **slow}
    verdict = ARENA.run(gusty).verdict
    assert verdict.level == "warn"
    assert "not settled when the flight ends, 0.75 m away" in verdict.text
    assert ARENA.run(gusty | {"worlds": 20}).metrics["good_worlds"] < 10


def test_the_librarys_verdict_counts_the_worlds():
    assert "0 of 100 random worlds are good" in quadlab.run("arena", worlds=100, range_wind="4,5").verdict


def test_the_cascade_says_where_the_craft_ends_and_not_where_theory_would_have_it():
    blown = CASCADE.run({"wind": 5, "target_x": 4, "outer_bw": 4, "inner_bw": 20})
    assert blown.verdict.level == "bad"
    assert f"{blown.signals['x'][-1] - 4:.2f} m from the target" in blown.verdict.text
    assert "holds it 0.75 m off target" in CASCADE.run({"wind": 3}).verdict.text
    climbing = CASCADE.run({"moves": "14.5:2:4"})
    assert f"{4 - climbing.signals['z'][-1]:.2f} m too low" in climbing.verdict.text


@pytest.mark.parametrize("payload_at", [5, 15, 16, 17])
def test_the_steady_error_leaves_out_a_payloads_transient(payload_at):
    assert ALTITUDE.run({"ki": 0, "payload_at": payload_at}).metrics["steady_error"] == approx(0.3924, rel=0.01)


@pytest.mark.parametrize("chosen", [{"ki": 0, "payload_at": 19.5}, {"payload_at": 15}])
def test_there_is_no_steady_error_until_that_transient_is_over(chosen):
    assert ALTITUDE.run(chosen).reasons["steady_error"] == "still settling"


def test_a_replayed_arena_world_blames_the_wind_only_if_the_wind_failed_it():
    windy = {"vehicle": "research-x500", "range_wind": "0,4"}
    worst = ARENA.run(windy | {"worlds": 100}).metrics["worst_world"]
    verdict = ARENA.run(windy | {"world": worst}).verdict
    assert "The cause is the wind" in verdict.text
    assert "margin" not in verdict.text
    assert ARENA.run(windy | {"world": worst, "range_wind": "0,0"}).metrics["final_error"] < 0.5
    assert "The cause is the delay of 60 ms" in ARENA.run({"delay_ms": 60, "wind": 0.3}).verdict.text


def test_a_sim_to_real_world_blames_the_gusts_and_not_its_thin_margin():
    thin = {"motor_lag_ms": 20}
    assert SIM_TO_REAL.run(thin).metrics["good"]
    gusty = SIM_TO_REAL.run(thin | {"gust": 2})
    assert gusty.metrics["phase_margin_deg"] < 20
    assert "The cause is the gusting wind of 2 N" in gusty.verdict.text
    assert "margin" not in gusty.verdict.text
    assert "unstable" in SIM_TO_REAL.run({"motor_lag_ms": 25, "delay_ms": 10, "gust": 0.3}).verdict.text


def test_good_random_worlds_do_not_hide_a_crash_in_the_visitors_own():
    run = SIM_TO_REAL.run({**ROBUST, "worlds": 3, "range_gust": "0,0", "motor_lag_ms": 200, "delay_ms": 100})
    assert (run.metrics["good_worlds"], run.metrics["crashed"], run.verdict.level) == (3, True, "bad")


@pytest.mark.parametrize(
    ("name", "chosen", "figures"),
    [
        ("sim-to-real", {"worlds": 20}, lambda run: sim_to_real_charts.worlds_figures(run.detail.survey)),
        ("integrators", {"dt_ms": 45}, integrator_charts.oscillator_figures),
        ("integrators", {"periods": 2}, lambda run: [integrator_charts.attitude_figure(run)]),
        ("arena", {"compare": True}, lambda run: [arena_charts.rivals_figure(run)]),
        ("arena", {"worlds": 9}, lambda run: [arena_charts.envelope_figure(run, "tilt", "", "")]),
    ],
)
def test_the_csv_holds_every_line_of_the_charts(name, chosen, figures):
    run = find_lab(name).run(chosen)
    table = pd.read_csv(io.StringIO(run.csv())).to_numpy().T
    for line in (line for figure in figures(run) for line in figure["data"]):
        time = line["dx"] * np.arange(len(line["y"])) if line["x"] is None else np.asarray(line["x"])
        within = time <= table[0, -1]
        plotted = np.asarray(line["y"])[within]
        assert any(np.interp(time[within], table[0], column) == approx(plotted, 1e-5, 1e-6) for column in table)


def test_the_mixers_csv_adds_the_command_to_its_columns():
    header, row = find_lab("mixer").run({"roll": 3}).csv().splitlines()
    cells = dict(zip(header.split(","), map(float, row.split(",")), strict=True))
    assert header.startswith("time [s],motor_1 [N],motor_2 [N],motor_3 [N],motor_4 [N],thrust [N],roll [N·m],")
    assert cells["commanded_roll [N·m]"] == 3 > cells["roll [N·m]"]


@pytest.mark.parametrize(
    ("lab", "chosen", "level", "words"),
    [
        (ARENA, {"controller": "mpc", "mpc_floor": 3.5}, "warn", "under the MPC's floor"),
        (ARENA, {"mass_error_pct": 100, "thrust_max_g": 1.5, "start_z": 0}, "bad", "thrust limit is too low"),
        (ARENA, {"target_yaw_deg": 90, "heading_kp": 0.1}, "warn", "35° off"),
        (ARENA, {"path": "circle", "path_size": 0.5, "lap_time": 2}, "warn", "up to 0.53 m from the target"),
        (ARENA, {"path": "waypoints", "waypoints": "5:0:0:1,5.5:0.5:0:1,6:-0.5:0:1"}, "warn", "from the target"),
        (ARENA, {"target_x": 0, "target_y": 0, "target_z": 0}, "bad", "target is on the ground"),
        (CASCADE, {"outer_bw": 10, "inner_bw": 100, "target_x": 10, "target_z": 0.2}, "warn", "overshoots by 74 %"),
    ],
)
def test_a_limit_or_a_target_that_spoils_the_flight_is_named(lab, chosen, level, words):
    verdict = lab.run(chosen).verdict
    assert verdict.level == level
    assert words in verdict.text
