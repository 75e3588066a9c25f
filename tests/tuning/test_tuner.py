import json
from dataclasses import replace
from functools import cache
from random import Random

import control
import numpy as np
import pytest
from pytest import approx

import quadlab
from quadlab.analysis.cascade import close_cascade
from quadlab.analysis.hover import analyse
from quadlab.analysis.plant import Plant
from quadlab.craft.designs import VEHICLE_NAMES
from quadlab.firmware.codes import Code
from quadlab.labs.arena import LAB
from quadlab.model.flight_controller import FlightController
from quadlab.model.gains import AXES
from quadlab.model.names import Group
from quadlab.model.vehicle import ARENA
from quadlab.tuning.bounds import Bound
from quadlab.tuning.problems import Problems
from quadlab.tuning.search import Problem, search
from quadlab.tuning.styles import STYLES
from quadlab.tuning.tuner import tune
from quadlab.workflow.gains_file import read_gains
from quadlab.workflow.tuning import stock_for, tune_for
from tests.flown import FLOWN, tuned_numbers
from tests.support import open_page


def tuned(style="balanced", **settings):
    return LAB.params.build(settings | tune_for(LAB.params.build(settings), style).gains._asdict())


def has_clamp(export):
    return any(one.code is Code.CLAMPED for one in export.findings)


def motor_noise(vehicle, gains):
    """Each axis's noise, as thrust at one motor."""
    plant, arms = Plant(vehicle), zip(AXES, vehicle.inertia_kg_m2, vehicle.levers_m, strict=True)
    return [plant.gyro_noise(axis, gains.pid(axis)) * inertia / (4 * lever) for axis, inertia, lever in arms]


def test_the_search_finds_a_known_optimum_and_names_what_holds_it():
    limits = [("ellipse", lambda p: 1 - p[0] ** 2 - (p[1] / 3) ** 2), ("far away", lambda p: 50 - p[0])]
    problem = Problem([Bound(0.01, 100), Bound(0.01, 100)], lambda p: 1 / (p[0] * p[1]), limits)
    point, allowed = search(problem)
    assert allowed
    assert point == approx((0.5**0.5, 3 * 0.5**0.5), rel=0.01)
    assert problem.tight(point) == ["ellipse"]


CASES = [{"vehicle": name} for name in VEHICLE_NAMES] + [{"vehicle": "research-x500", "firmware": "ardupilot"}]


@pytest.mark.parametrize("settings", CASES, ids=lambda case: "-".join(case.values()))
@pytest.mark.slow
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
    status, out, _ = command(
        "export", "--vehicle", settings["vehicle"], "--gains", tmp_path / "gains.json", "--to", firmware
    )
    assert status == 0
    tune = quadlab.Tune.load(tmp_path / "gains.json")
    assert out == (export := quadlab.export(tune, firmware)).text
    assert not has_clamp(export)


def test_the_search_does_not_stop_where_a_first_step_meets_unstable_gains():
    """Roll and pitch have the same plant here, so their physical gains must agree."""
    vehicle = "custom:mass_kg=0.7;wheelbase_mm=236;prop_diameter_in=5;max_thrust_per_motor_n=18.07"
    gains = tuned(vehicle=vehicle, firmware="ardupilot", first_flight=True).gains
    assert gains.pid("roll") == approx(gains.pid("pitch"), rel=0.03)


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
    assert LAB.params.build(read_gains(out)) == replace(tuned(), tuned="balanced", asked="none")
    assert all(json.loads(out)["tuner"]["held_by"][loop] for loop in Group)
    assert "gyro noise at the motors" in command("tune", "--vehicle", "arena")[1]


def test_limits_that_cannot_be_met_are_named_and_no_gains_come_back(command):
    slow = ["--for", "ardupilot", "--set", "filters=gyro:butter:0.5"]
    status, out, err = command("tune", "--vehicle", "research-x500", *slow, "--json")
    assert (status, out) == (2, "")
    assert "phase margin" in err or "firmware's" in err


def test_the_button_sets_the_gains_pins_the_old_flight_and_can_be_undone():
    def click(label):
        app.session_state["_arena_section"] = "Tuner and robustness"
        next(one for one in app.button if one.label == label).click().run()

    app = open_page("arena", {"_arena_section": "Tuner and robustness"}, altitude_kp="3")
    click("Tune all gains")
    assert app.slider(key="altitude_kp").value == tuned().altitude_kp
    assert "pin" in app.query_params
    click("Undo")
    assert app.slider(key="altitude_kp").value == 3


@pytest.mark.parametrize(
    ("vehicle", "firmware"), [("arena", "betaflight"), ("arena", "px4"), ("crazyflie-2x", "betaflight")]
)
def test_a_vehicle_with_no_firmware_of_its_own_is_tuned_within_range(vehicle, firmware):
    assert not has_clamp(quadlab.export(quadlab.tune(vehicle), firmware))


def test_a_tune_for_another_firmware_is_found_anew_and_gains_of_the_users_own_are_refused():
    tune = quadlab.tune("whoop-75")
    export = quadlab.export(tune, "ardupilot")
    assert export.text == quadlab.export(quadlab.tune("whoop-75", firmware="ardupilot"), "ardupilot").text
    assert Code.FOUND_ANEW in [one.code for one in export.findings]
    with pytest.raises(quadlab.InputError, match="unstable in hover"):
        quadlab.export(quadlab.Tune("whoop-75", **tune.gains), "ardupilot")


def test_the_cost_is_the_squared_attitude_error_of_a_simulated_knock():
    vehicle = replace(ARENA, flight_controller=FlightController(rate_hz=8000, delay_s=0))
    s, time = control.tf("s"), np.linspace(0, 8, 8001)
    rate = (40 + 60 / s) / (1 + 0.03 * s)
    angle = control.step_response(control.minreal(1 / (s * s + rate * (s + 6)), verbose=False), time).outputs
    found = close_cascade(Plant(vehicle), "roll", (40, 60, 0), 6.0).squared_error
    assert found == approx(np.trapezoid(angle**2, time), rel=0.01)


@cache
def first_flight(craft):
    return tuned_numbers(craft)


@pytest.mark.parametrize("craft", [one for one in FLOWN if one.prop_in <= 24], ids=lambda craft: craft.name)
def test_a_flown_craft_gets_no_less_than_the_stock_angle_gain(craft):
    assert first_flight(craft)["roll_angle"] >= 4.5


def test_rate_p_is_within_a_factor_of_2_of_the_flown_one_on_four_craft_of_five():
    assert sum(0.5 <= first_flight(craft)["roll_p"] / craft.flown_p <= 2 for craft in FLOWN) >= 4


@pytest.mark.parametrize(
    ("kg", "mm", "inches", "firmware"),
    [(16, 1200, 30, "ardupilot"), (35, 1800, 43, "px4"), (100, 3000, 63, "ardupilot")],
)
@pytest.mark.slow
def test_a_heavy_craft_gets_a_tune_that_exports_and_flies(kg, mm, inches, firmware):
    tune = quadlab.tune(f"custom:mass_kg={kg};wheelbase_mm={mm};prop_diameter_in={inches}", firmware=firmware)
    assert not has_clamp(quadlab.export(tune, firmware))
    assert not quadlab.run("arena", **tune.settings, target_x=0.5, target_y=0).metrics["crashed"]


def test_stock_is_kept_where_it_is_as_good_and_the_tuner_says_so(command):
    _, saved, said = command("tune", "--vehicle", "freestyle-5in", "--json")
    assert "Keep stock for roll rate, pitch rate and yaw rate" in said
    text = quadlab.export(quadlab.Tune(**read_gains(saved)), "betaflight").text
    assert text.endswith("# There is nothing to load. Keep stock.\n")
    assert all(line.startswith("#") for line in text.splitlines())


@pytest.mark.parametrize("seed", range(4))
def test_where_stock_keeps_the_limits_the_tune_is_no_worse(seed):
    random = Random(seed)
    for _ in range(50):
        inches = random.uniform(8, 30)
        vehicle = f"custom:mass_kg={inches**2 / random.uniform(40, 90):.2f};wheelbase_mm={48 * inches:.0f}"
        config = LAB.params.build({"vehicle": vehicle, "firmware": random.choice(["px4", "ardupilot"])}).config
        stock = stock_for(config.vehicle)
        problems = Problems(config, stock, STYLES["balanced"])
        if all(problems.allows(axis, stock.gains.pid(axis), stock.gains.angle_kp) for axis in AXES[:2]):
            break
    else:
        pytest.fail("stock kept the limits on no craft")
    found = tune(config, stock, "balanced").gains
    for axis in AXES[:2]:
        ours, theirs = (problems.attitude_error(axis, one.pid(axis), one.angle_kp) for one in (found, stock.gains))
        assert ours <= 1.001 * theirs


@pytest.mark.parametrize("settings", CASES, ids=lambda case: "-".join(case.values()))
@pytest.mark.slow
def test_the_smooth_tune_is_good_in_as_many_worlds_as_the_default_gains(settings):
    smooth, default = (
        LAB.run(one | {"worlds": 200, "seed": 5}).metrics["good_worlds"]
        for one in (tuned("smooth", **settings).settings(), settings)
    )
    assert smooth >= default


def test_the_x500s_default_gains_bring_it_within_5_cm():
    assert quadlab.run("arena", vehicle="research-x500").metrics["final_error"] < 0.05


@pytest.mark.parametrize(("vehicle", "i_over_p"), [("whoop-75", 13.56), ("research-x500", 0.2 / 0.15)])
def test_default_and_tuned_gains_keep_the_stock_proportion_of_i_to_p(vehicle, i_over_p):
    for params in (LAB.params.build({"vehicle": vehicle}), tuned(vehicle=vehicle)):
        assert params.roll_ki / params.roll_kp == approx(i_over_p, rel=0.01)
