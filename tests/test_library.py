"""The whole workflow from Python."""

import json
import math
import runpy

import numpy as np
import pytest
from pytest import approx
from scipy import signal

import quadlab
from quadlab import InputError, Tune
from quadlab.firmware.files.reading import read_settings
from quadlab.labs.arena import LAB
from tests.logs.flights import good_log
from tests.support import ROOT, SAMPLES

DIFF = SAMPLES / "betaflight-diff-all.txt"


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda script: script.name)
def test_each_example_runs(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    if "log" in script.name:
        (tmp_path / "flight.bbl").write_bytes(good_log("betaflight"))
        monkeypatch.setattr("sys.argv", [script.name, "flight.bbl"])
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    assert len(printed.splitlines()) >= 2
    assert "same: False" not in printed


def test_the_library_and_the_command_tune_and_export_alike(command, tmp_path):
    tune, saved = quadlab.tune("freestyle-5in", style="sharp"), tmp_path / "gains.json"
    tune.save(saved)
    assert saved.read_text() == command("tune", "--vehicle", "freestyle-5in", "--style", "sharp", "--json")[1]
    assert Tune.load(saved) == tune
    assert tune.stable and tune.margins["roll"]["phase_margin_deg"] >= 45

    export = quadlab.export(tune, to="betaflight", current=DIFF)
    flags = ("--to", "betaflight", "--current", DIFF, "--undo", tmp_path / "undo.txt")
    _, text, warnings = command("export", "--gains", saved, *flags)
    said = warnings.splitlines()
    assert (export.text, export.undo) == (text, (tmp_path / "undo.txt").read_text())
    assert [f"{'note' if one.level == 'note' else 'warning'}: {one.text}" for one in export.findings] == said
    assert command("export", "--gains", saved, *flags[2:])[1] == text  # The settings name their own firmware.
    assert "set p_roll = 41" in export.undo


def test_an_imported_tune_has_the_commands_gains_and_exports_to_its_own_numbers(command):
    tune = quadlab.import_settings(DIFF, vehicle="freestyle-5in")
    report = json.loads(command("import", DIFF, "--vehicle", "freestyle-5in", "--json")[1])
    assert tune.gains["roll_kp"] == report["gains"]["roll_kp"]
    assert (tune.margins, tune.warnings) == (report["margins"], report["warnings"])
    text = quadlab.export(tune, "betaflight").text
    assert text.endswith("# There is nothing to load. Keep your settings.\n")
    assert read_settings(text).numbers == read_settings(DIFF.read_bytes()).numbers


def test_a_changed_import_is_still_exported_through_its_own_file():
    tune = quadlab.import_settings(DIFF, vehicle="freestyle-5in")
    export = quadlab.export(tune.replace(roll_kp=tune.gains["roll_kp"] * 45 / 41, controller="lqr"), "betaflight")
    assert export.text.endswith("profile 1\nset simplified_pids_mode = OFF\nset p_roll = 45\nsave\n")
    assert export.undo
    assert "Not exported: The LQR" in export.warnings[-1]
    assert "4.3 is not used" in quadlab.import_settings(DIFF, "freestyle-5in", version="4.3").warnings[0]


def test_the_undo_file_never_overwrites_the_settings_that_it_is_made_from(command, tmp_path):
    (mine := tmp_path / "mine.txt").write_bytes(DIFF.read_bytes())
    status, _, err = command(
        "export", "--vehicle", "freestyle-5in", "--to", "betaflight", "--current", mine, "--undo", mine
    )
    assert (status, mine.read_bytes()) == (2, DIFF.read_bytes())
    assert "would overwrite" in err


def test_a_path_under_the_ground_is_named():
    assert quadlab.fly(Tune(), lambda t: (0, 0, -1), duration=1).verdict.startswith("The path is below the ground")


def test_on_its_way_to_another_firmware_a_gain_that_was_set_stays_and_the_defaults_are_said_to_follow():
    usual = Tune("research-x500")
    export = quadlab.export(usual.replace(angle_kp=usual.gains["angle_kp"]), "ardupilot", "4.6")
    assert f"ATC_ANG_RLL_P,{usual.gains['angle_kp']:g}\n" in export.text
    assert "found_anew" in [one.code for one in export.findings]


def test_a_kit_has_every_key_of_the_commands_json_and_a_bill_that_adds_up(command):
    kit = quadlab.build_kit("whoop-75", payload_g=3)
    printed = json.loads(command("kit", "whoop-75", "--set", "payload_g=3", "--json")[1])
    assert {key: getattr(kit, key) for key in printed} == printed
    assert kit.bill.total_usd.sum() == approx(kit.total_usd)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: quadlab.tune("arena", style="quick"), "unknown style"),
        (lambda: quadlab.tune(5), "a vehicle is given as text"),
        (lambda: quadlab.tune(quadlab.build_kit("bench-stack")), "cannot be flown"),
        (lambda: quadlab.export("arena", "px4"), "is not a tune"),
        (lambda: quadlab.export(Tune(), "inav"), "unknown target"),
        (lambda: quadlab.export(Tune(roll_kp=900), "px4"), "unstable.*force=True"),
        (lambda: quadlab.import_settings("nowhere.txt", "arena"), "cannot read"),
        (lambda: quadlab.build_kit("whoop-75", moter="x"), "did you mean motor"),
        (lambda: quadlab.fly(Tune(), path=lambda t: (0, 0, 1), compare=True), "cannot be flown with"),
        (lambda: quadlab.run("arena", waypoints="1:0:0:1,1:1:1:1"), "the same time"),
        (lambda: quadlab.run("arena", waypoints="1:0:0"), "not written as t:x:y:z"),
    ],
)
def test_a_mistake_is_an_input_error_that_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize("line", ["tune --vehicle arena", "export --vehicle freestyle-5in --to betaflight"])
def test_a_setting_that_a_tune_has_no_place_for_is_named(command, line):
    status, _, err = command(
        *line.split(),
        "--set",
        "motor_lag_ms=150",
        "--set",
        "delay_ms=20",
    )
    assert status == 0
    assert all(f"warning: {name} is not used" in err for name in ("motor_lag_ms", "delay_ms"))


def test_with_no_function_a_flight_is_the_arenas():
    flown = quadlab.fly(Tune(altitude_kp=6), controller="mpc", duration=4, wind=1)
    assert flown.metrics == quadlab.run("arena", altitude_kp=6, controller="mpc", duration=4, wind=1).metrics


def test_a_users_pd_flies_exactly_as_the_built_in_one_with_the_same_gains():
    def pd(t, state, target):
        return 4 * (target.position - state.position) + 3 * (target.velocity - state.velocity)

    tune = Tune(
        **{
            f"{loop}_k{term}": gain
            for loop in ("altitude", "position")
            for term, gain in zip("pid", (4, 0, 3), strict=True)
        }
    )
    own, built_in = quadlab.fly(tune, controller=pd, path="circle"), quadlab.fly(tune, path="circle")
    assert own.frame[["x", "y", "z"]].to_numpy() == approx(built_in.frame[["x", "y", "z"]].to_numpy(), abs=1e-9)
    assert own.link is own.metrics["delay_margin_ms"] is None


def test_a_steady_acceleration_gives_the_closed_form_climb():
    flown = quadlab.fly(Tune(), controller=lambda *_: (0, 0, 1), duration=3, motor_lag_ms=0, delay_ms=0).frame
    _, expected = signal.step(([1], [1, 0.1, 0]), T=flown.time)
    assert flown.z.to_numpy() == approx(1 + expected, abs=1e-3)


@pytest.mark.parametrize("controller", ["pid", "mpc"])
def test_a_function_that_draws_the_arenas_circle_is_flown_like_it(controller):
    circle = LAB.params.build({"path": "circle"}).trajectory
    own = quadlab.fly(Tune(), lambda t: circle.reference(np.array([t]))[0, 0], controller, duration=10).frame
    built_in = quadlab.run("arena", path="circle", controller=controller).frame
    until = own.time < 7.5  # After that the MPC looks past the end, where a function is not called.
    assert own[until][["x", "y", "z"]].to_numpy() == approx(built_in[until][["x", "y", "z"]].to_numpy(), abs=5e-3)


def test_a_jump_in_a_path_is_a_step_and_no_burst_of_speed():
    seen = []
    quadlab.fly(Tune(), lambda t: (t > 1, 0, 2), lambda t, _, target: seen.append(target.velocity) or (0, 0, 0), 2)
    assert not np.any(seen)


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ({"path": lambda t: (0, 0, math.sqrt(2 - t))}, r"path raised ValueError at t = 2\.004 s"),
        ({"path": lambda t: (0, 1)}, r"path returned \(0, 1\) at t = 0\.000 s"),
        ({"controller": lambda t, *_: (0, 0, math.nan if t > 1.499 else 0)}, r"returned .*nan. at t = 1\.500 s"),
        ({"controller": lambda t, *_: (0, 0, 1 / (t < 2.999))}, r"controller raised ZeroDivisionError at t = 3\.000"),
        ({"controller": lambda t, state, target: None}, r"controller returned None at t = 0\.000 s"),
    ],
)
def test_a_fault_in_a_users_function_is_reported_with_its_time(functions, message):
    with pytest.raises(InputError, match=message):
        quadlab.fly(Tune(), **functions)


def test_the_target_stops_at_each_waypoint_at_its_time():
    result = quadlab.run("arena", path="waypoints", waypoints="6:0:3:2,3:2:0:2", duration=9)
    at = result.frame.set_index(result.frame.time.round(3))[["target_x", "target_y", "target_z"]]
    expected = [[0, 0, 1], [1, 0, 1.5], [2, 0, 2], [0, 3, 2], [0, 3, 2]]
    assert at.loc[[0, 1.5, 3, 6, 9]].to_numpy() == approx(np.array(expected))
    assert result.metrics["final_error"] < 0.1
    assert result.link.endswith("path=waypoints&waypoints=3:2:0:2,6:0:3:2&duration=9")


@pytest.mark.parametrize("lab", ["arena", "sim-to-real"])
def test_the_frame_of_worlds_agrees_with_their_count(lab):
    result = quadlab.run(lab, worlds=40, **({"range_wind": (0, 4)} if lab == "arena" else {}))
    assert (len(result.worlds), result.worlds.index[0]) == (40, 1)
    assert 0 < result.worlds.good.sum() == result.metrics["good_worlds"] < 40
    assert quadlab.run(lab).worlds is quadlab.run(lab).controllers is None


def test_the_frame_of_controllers_holds_each_ones_own_flight():
    compared = quadlab.run("arena", compare=True).controllers
    assert compared.rms_error.to_dict() == {
        name: quadlab.run("arena", controller=name).metrics["rms_error"] for name in ("pid", "lqr", "mpc")
    }


@pytest.mark.parametrize("to", ["json", "betaflight"])
def test_a_barely_stable_rate_loop_cannot_hide_the_unstable_angle_loop_around_it(command, tmp_path, to):
    line = f"export --vehicle freestyle-5in --set roll_kp=497 --set roll_kd=0.36 --set angle_kp=9 --to {to}".split()
    assert "unstable" in command(*line)[2]
    (tmp_path / "forced").write_text(command(*line, "--force")[1])
    assert not quadlab.import_settings(tmp_path / "forced", "freestyle-5in").stable


@pytest.mark.slow
def test_every_verdict_on_stability_agrees_with_the_flight():
    """The flight starts a micrometre from its target, so it stays linear unless it is unstable."""
    nudge = {"start_z": 20, "target_z": 20, "target_x": 1e-6, "target_y": 1e-6, "duration": 20}
    random, verdicts = np.random.default_rng(0), []
    for vehicle, firmware in [
        ("freestyle-5in", "betaflight"),
        ("research-x500", "px4"),
        ("research-x500", "ardupilot"),
    ] * 30:
        usual = Tune(vehicle, firmware=firmware)
        factors = dict(
            zip(("roll_kp", "roll_ki", "roll_kd", "angle_kp"), 10 ** random.uniform(-0.7, 1, 4), strict=True)
        )
        tune = usual.replace(**{name: usual.gains[name] * factor for name, factor in factors.items()})
        frame = quadlab.fly(tune, **nudge).frame
        swings = [part.max() for part in np.array_split(np.hypot(frame.roll_rate, frame.pitch_rate).to_numpy(), 4)]
        grows = max(swings) > 1 or swings[3] > max(2 * swings[1], 1e-6)  # degrees a second
        if grows or swings[3] < max(swings[1] / 2, 1e-8):  # One that does neither is too near the edge to tell.
            verdicts.append(tune.stable)
            assert tune.stable != grows, tune.settings
        # Betaflight is given no position gains, so there only an inner loop can be blamed.
        if grows and (firmware != "betaflight" or not tune.margins.keys() >= {"position_x", "position_y"}):
            with pytest.raises(InputError, match="unstable"):
                quadlab.export(tune.replace(**tune.gains), firmware)
    assert min(verdicts.count(True), verdicts.count(False)) >= 20
    assert len(verdicts) >= 85


def test_a_run_takes_a_kit_as_its_vehicle_and_a_flight_takes_a_preset():
    kit = quadlab.build_kit("research-x500", payload_g=300)
    realistic = quadlab.run("arena", "realistic", vehicle=kit, altitude_kp=6)
    assert (realistic.params["vehicle"], realistic.params["noise"]) == (kit.vehicle, 1)
    assert quadlab.fly(Tune(kit, altitude_kp=6), preset="realistic").metrics == realistic.metrics
