import json

import pytest
from pytest import approx

import quadlab
from quadlab.analysis.hover import analyse
from quadlab.analysis.plant import Plant
from quadlab.labs.arena import LAB
from quadlab.model.gains import AXES
from quadlab.tuning.search import Problem, Unknown, search
from quadlab.tuning.tuner import LOOPS, tune
from quadlab.vehicles.registry import VEHICLE_NAMES
from quadlab.workflow.gains_file import read_gains
from quadlab.workflow.tuning import stock_for, tune_for
from tests.support import open_page


def tuned(style="balanced", **settings):
    return LAB.params.build(settings | tune_for(LAB.params.build(settings), style).gains._asdict())


def motor_noise(vehicle, gains):
    """Each axis's noise, as thrust at one motor."""
    plant, arms = Plant(vehicle), zip(AXES, vehicle.inertia_kg_m2, vehicle.levers_m, strict=True)
    return [plant.gyro_noise(axis, gains.pid(axis)) * inertia / (4 * lever) for axis, inertia, lever in arms]


def test_the_search_finds_a_known_optimum_and_names_what_holds_it():
    limits = {"ellipse": lambda p: 1 - p[0] ** 2 - (p[1] / 3) ** 2, "far away": lambda p: 50 - p[0]}
    problem = Problem([Unknown(0.01, 100), Unknown(0.01, 100)], lambda p: 1 / (p[0] * p[1]), limits)
    point, allowed = search(problem)
    assert allowed
    assert point == approx((0.5**0.5, 3 * 0.5**0.5), rel=0.01)
    assert problem.tight(point) == ["ellipse"]


CASES = [{"vehicle": name} for name in VEHICLE_NAMES] + [{"vehicle": "research-x500", "firmware": "ardupilot"}]


@pytest.mark.parametrize("settings", CASES, ids=lambda case: "-".join(case.values()))
def test_the_balanced_tune_keeps_every_limit_and_is_good_in_unseen_worlds(settings):
    params = tuned(**settings)
    config, vehicle = params.config, params.nominal_vehicle
    loops = analyse(config).loops
    assert len(loops) == 9
    assert all(loop.margins.meets(45, 6) for loop in loops.values())
    for change in ({"inertia": 0.5}, {"inertia": 1.5}, {"lag_s": 2 * vehicle.motor_lag_s}):
        assert not analyse(config, vehicle.world()._replace(**change)).unstable
    ours, stock = (
        sum(one**2 for one in motor_noise(vehicle, gains)) for gains in (params.gains, stock_for(vehicle).gains)
    )
    assert ours <= stock
    run = LAB.run(params.settings() | {"worlds": 1000, "seed": 77})
    assert run.metrics["good_worlds"] >= 950
    assert run.metrics["overshoot_pct"] <= 10


@pytest.mark.parametrize("settings", CASES[1:], ids=lambda case: "-".join(case.values()))
def test_it_exports_without_a_clamp(command, tmp_path, settings):
    firmware = LAB.params.build(settings).nominal_vehicle.firmware or "betaflight"
    _, saved, _ = command("tune", "--vehicle", settings["vehicle"], "--for", firmware, "--json")
    (tmp_path / "gains.json").write_text(saved)
    status, out, err = command(
        "export", "--vehicle", settings["vehicle"], "--gains", tmp_path / "gains.json", "--to", firmware
    )
    assert status == 0
    assert "clamp" not in (out + err).lower()


def test_styles_trade_margin_for_noise():
    smooth, balanced, sharp = (tuned(style, vehicle="freestyle-5in") for style in ("smooth", "balanced", "sharp"))
    assert all(loop.margins.meets(50, 9) for loop in analyse(smooth.config).loops.values())
    assert smooth.roll_kp < balanced.roll_kp < sharp.roll_kp
    vehicle = sharp.nominal_vehicle
    assert 1 < motor_noise(vehicle, sharp.gains)[0] / motor_noise(vehicle, stock_for(vehicle).gains)[0] <= 1.5


def test_it_is_deterministic_and_ignores_the_present_gains():
    config = LAB.params.build({"roll_kp": 3000}).config
    assert tune(config, stock_for(config.vehicle), "balanced").gains == tuned().gains


def test_the_command_prints_a_gains_file_or_a_table(command):
    _, out, _ = command("tune", "--vehicle", "arena", "--json")
    assert LAB.params.build(read_gains(out)) == tuned()
    assert all(json.loads(out)["tuner"]["held_by"][loop] for loop in LOOPS)
    assert "gyro noise at the motors" in command("tune", "--vehicle", "arena")[1]


def test_limits_that_cannot_be_met_are_named_and_no_gains_come_back(command):
    slow = ["--for", "ardupilot", "--set", "filters=gyro:butter:0.5"]
    status, out, err = command("tune", "--vehicle", "research-x500", *slow, "--json")
    assert (status, out) == (2, "")
    assert "phase margin" in err or "firmware's" in err


def test_the_button_sets_the_gains_pins_the_old_flight_and_can_be_undone():
    def click(label):
        app.session_state["_arena_section"] = "Tuner"
        next(one for one in app.button if one.label == label).click().run()

    app = open_page("arena", {"_arena_section": "Tuner"}, altitude_kp="3")
    click("Tune all gains")
    assert app.slider(key="altitude_kp").value == tuned().altitude_kp
    assert "pin" in app.query_params
    click("Undo")
    assert app.slider(key="altitude_kp").value == 3


@pytest.mark.parametrize(
    ("vehicle", "firmware"), [("arena", "betaflight"), ("arena", "px4"), ("crazyflie-2x", "betaflight")]
)
def test_a_vehicle_with_no_firmware_of_its_own_is_tuned_within_range(vehicle, firmware):
    assert "clamp" not in quadlab.export(quadlab.tune(vehicle), firmware).text.lower()


def test_a_tune_that_another_firmwares_filters_upset_is_refused_until_it_is_made_for_that_firmware():
    with pytest.raises(quadlab.InputError, match=r"unstable .* under PX4 .*heading"):
        quadlab.export(quadlab.tune("crazyflie-2x"), "px4")
    assert "clamp" not in quadlab.export(quadlab.tune("crazyflie-2x", firmware="px4"), "px4").text.lower()
