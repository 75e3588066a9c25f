import control
import numpy as np
import pytest
from hypothesis import given, strategies
from pytest import approx
from scipy.integrate import solve_ivp

import quadlab
from quadlab.base.params import InputError
from quadlab.labs.cascade import LAB
from quadlab.labs.cascade.params import retargeted
from tests.support import any_settings, assert_presentable, open_page


def fly(**params):
    return quadlab.run("cascade", **params)


def test_the_flight_is_the_solution_of_the_equations_on_the_page():
    def slope(_, state):
        x, z, tilt, vx, vz, rate = state
        ax, lift = 4 * (3 - x) - 4 * vx, 9.81 + 4 * (2.5 - z) - 4 * vz
        wanted = np.clip(np.arctan2(-ax, lift), -np.pi / 6, np.pi / 6)
        thrust, torque = lift / np.cos(tilt), 0.01 * (144 * (wanted - tilt) - 24 * rate)
        left, right = np.clip([thrust / 2 - 2 * torque, thrust / 2 + 2 * torque], 0, 9.81)
        thrust, torque = left + right, (right - left) * 0.25
        return vx, vz, rate, 1 - thrust * np.sin(tilt), thrust * np.cos(tilt) - 9.81, torque / 0.01

    frame = fly(target_x=3, target_z=2.5, wind=1, duration=5).frame
    x, z, tilt, *_ = solve_ivp(slope, (0, 5), [0, 1.5, 0, 0, 0, 0], t_eval=frame.time, rtol=1e-9, atol=1e-11).y
    # What is left is the controller holding its command for 1 ms.
    assert np.abs([frame.x - x, frame.z - z]).max() < 2e-3
    assert np.abs(frame.tilt - np.degrees(tilt)).max() < 0.1


def test_the_wanted_tilt_jumps_first_and_x_follows():
    frame = fly(target_x=0, moves="1:4:1.5").frame.set_index("time")
    assert frame.loc[:0.995, ["x", "tilt", "wanted_tilt"]].abs().max().max() < 1e-9
    jump, soon = frame.iloc[100], frame.iloc[115]
    assert (jump.wanted_tilt, jump.tilt, jump.x) == approx((-30, 0, 0))
    assert soon.tilt < -15
    assert 0 < soon.x < 0.02
    assert frame.x.iloc[-1] == approx(4, abs=1e-3)


@pytest.mark.parametrize(
    ("inner", "margin", "overshoot", "badge"),
    [(12, 40.3, 0, "Well separated"), (6, 16.1, 3.3, "Too close"), (5, 9.0, 10.5, "Too close")],
)
def test_a_slower_inner_loop_costs_margin_and_overshoots(inner, margin, overshoot, badge):
    metrics = fly(inner_bw=inner).metrics
    assert metrics["bandwidth_ratio"] == inner / 2
    assert (metrics["phase_margin_deg"], metrics["overshoot_pct"]) == approx((margin, overshoot), abs=0.05)
    assert metrics["separation"] == badge


def test_the_margin_is_gone_at_a_ratio_of_two_and_the_swing_lasts_below_it():
    assert fly(inner_bw=4).metrics["phase_margin_deg"] == approx(0, abs=0.01)
    assert fly(inner_bw=4).metrics["separation"] == "Too close"
    assert fly(inner_bw=5.5, outer_bw=1.1).metrics["separation"] == "Well separated"
    unstable = fly(inner_bw=3.5, duration=60)
    assert unstable.metrics["separation"] == "Unstable"
    assert unstable.metrics["expected_offset"] is None
    assert np.ptp(unstable.frame.query("time > 55").x) > 1


@given(strategies.floats(0.1, 10), strategies.floats(1, 10))
def test_margins_agree_with_python_control(outer, ratio):
    s, inner = control.tf("s"), max(0.5, ratio * outer)
    _, phase, _, crossover = control.margin((2 * outer * s + outer**2) / s**2 * inner**2 / (s + inner) ** 2)
    metrics = fly(outer_bw=outer, inner_bw=inner, duration=1).metrics
    assert metrics["phase_margin_deg"] == approx(phase, abs=0.01)
    assert metrics["delay_margin_ms"] == approx(1000 * np.radians(phase) / crossover, rel=1e-3, abs=0.5)


@pytest.mark.parametrize("sign", [1, -1])
def test_it_leans_into_the_wind_and_rests_downwind(sign):
    metrics = fly(wind=3 * sign).metrics
    assert (metrics["final_tilt_deg"], metrics["expected_tilt_deg"]) == approx([17.0 * sign] * 2, abs=0.01)
    assert (metrics["final_offset"], metrics["expected_offset"]) == approx([0.75 * sign] * 2, abs=1e-4)


def test_a_wind_beyond_the_tilt_limit_blows_it_away():
    result = fly(wind=6)
    assert result.metrics["final_offset"] > 20
    assert result.metrics["expected_offset"] is None
    assert "blown away" in result.verdict


def test_fully_actuated_it_stays_level_and_follows_the_critically_damped_curve():
    frame = fly(fully_actuated=True).frame
    assert not frame.tilt.any()
    assert np.abs(frame.x - 2 * (1 - (1 + 2 * frame.time) * np.exp(-2 * frame.time))).max() < 2e-3
    assert frame.x[5] > 50 * fly().frame.x[5] > 0


def test_a_long_way_straight_down_needs_no_tilt():
    frame = fly(target_x=0, target_z=8, moves="7:0:3").frame
    assert not frame.tilt.any()
    assert frame.z.iloc[-1] == approx(3, abs=0.01)


def test_a_click_keeps_the_past_drops_the_future_and_leaves_time_to_arrive():
    before = LAB.run({"moves": "3:1:2,14:0:1"})
    changes = retargeted(before.params, 12.004, -1.234, -0.3)
    assert changes == {"moves": [(3, 1, 2), (12, -1.23, 0.2)], "duration": 19}
    after = LAB.run(changes)
    assert (after.signals["x"][:1201] == before.signals["x"][:1201]).all()
    assert after.signals["distance"][-1] < 0.01


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        ("1:2", "time:x:z"),
        ("1:nan:2", "is not a number"),
        ("1:2:99", "z: 99 is outside 0.2 to 10 m"),
        (",".join(["1:1:1"] * 21), "at most 20"),
    ],
)
def test_bad_moves_are_refused_with_the_cause(moves, cause):
    with pytest.raises(InputError, match=f"^moves: .*{cause}"):
        fly(moves=moves)


_MOVE = strategies.tuples(strategies.floats(0, 60), strategies.floats(-10, 10), strategies.floats(0.2, 10))
_MOVES = strategies.lists(_MOVE.map(lambda move: ":".join(map(str, move))), max_size=3).map(",".join)


@given(any_settings(LAB.params, moves=_MOVES))
def test_any_setting_gives_a_flight_within_the_limits(settings):
    run = LAB.run(settings)
    assert_presentable(run)
    assert LAB.params.build(LAB.params.as_texts(run.params.settings())) == run.params
    assert run.signals["z"].min() >= 0
    assert np.abs(run.signals["wanted_tilt"]).max() <= 30 + 1e-9
    if not run.params.fully_actuated:
        assert all(0 <= run.signals[name].min() <= run.signals[name].max() <= 9.81 for name in ("rotor_1", "rotor_2"))


def test_the_answers_quote_their_flights():
    figures = ["**30°**", "| 3 | 16.1° | 3.3 % |", "**0.75 m**", "stays at **0°**"]
    for experiment, figure in zip(LAB.experiments, figures, strict=True):
        assert figure in LAB.answer(experiment)


def test_the_figure_the_badge_and_the_margins_tab():
    assert {"x", "wanted", "real"} <= {trace.name for trace in fly().figure.data}
    texts = [
        text.value for text in open_page("cascade", {"_cascade_section": "Margins and poles"}, inner_bw="6").markdown
    ]
    assert any("Too close" in text for text in texts)
    assert any("| Position | 16°" in text for text in texts)
