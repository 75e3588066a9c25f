"""From a log to a tune, by the command, the library and the pages."""

import io
import json
import re
from urllib.parse import parse_qsl

import control
import numpy as np
import pytest
from pytest import approx

import quadlab
from quadlab.analysis.plant import Plant
from quadlab.base.cache import CACHES, parts_of
from quadlab.craft.codec import find_vehicle, read_craft, vehicle_text
from quadlab.craft.craft import Craft
from quadlab.craft.main_figures import SIZES, editable, with_main_figures
from quadlab.craft.own import PROVENANCE
from quadlab.firmware.board import Board
from quadlab.firmware.files.reading import read_settings
from quadlab.model.gains import AXES
from quadlab.reports.flights import simulated_file
from quadlab.tuning.bounds import STEP
from tests.logs import writers
from tests.logs.flights import good_log, upload
from tests.logs.plant import RACER, fly
from tests.support import SAMPLES, go_to, open_page, press

SIZED = {"mass_kg": 0.7, "wheelbase_mm": 230}
RATE_GAINS = [f"{axis}_k{term}" for axis in AXES for term in "pid"]


@pytest.mark.parametrize("firmware", ["betaflight", "px4", "ardupilot"])
@pytest.mark.parametrize(("style", "most_noise"), [("balanced", 1.0), ("sharp", 1.25)])
def test_a_tune_is_a_bounded_step_from_the_flown_one_and_no_noisier(log_file, firmware, style, most_noise):
    vehicle = quadlab.read_log(log_file(firmware)).vehicle
    flown, tuned = quadlab.Tune(vehicle).gains, quadlab.tune(vehicle, style, motors_cool=True)
    assert tuned.gains != flown
    for name in (*RATE_GAINS, "angle_kp"):
        assert 0.995 * STEP[0] * flown[name] <= tuned.gains[name] <= 1.005 * STEP[1] * flown[name], name
    plant = Plant(find_vehicle(vehicle))
    for axis in AXES[:2]:
        before, after = (
            plant.gyro_noise(axis, tuple(gains[f"{axis}_k{term}"] for term in "pid")) for gains in (flown, tuned.gains)
        )
        assert after <= 1.01 * most_noise * before
    assert any("another log" in warning for warning in tuned.warnings)


def test_the_exported_numbers_keep_their_margin_on_the_true_craft(command, log_file, tmp_path):
    status, out, _ = command(
        "export", "--log", log_file("betaflight"), "--to", "betaflight", "--undo", tmp_path / "undo.txt"
    )
    assert (status, "for Betaflight 4.5" in out) == (0, True)
    numbers = dict(line[4:].split(" = ") for line in out.splitlines() if line.startswith("set "))
    flown = {"p_roll": "45", "i_roll": "80", "d_min_roll": "30", "d_roll": "40"}
    kp, ki, kd = (
        np.degrees(scale) / 1000 * int((flown | numbers)[f"{term}_roll"])
        for term, scale in zip(("p", "i", "d_min"), (0.032029, 0.244381, 0.000529), strict=True)
    )
    s = 1j * np.geomspace(1, 600, 900)
    loop = (kp + ki / s + kd * s / (1 + s / (2 * np.pi * 70))) * RACER.response(0, s.imag / (2 * np.pi))
    assert control.stability_margins(control.frd(loop, s.imag))[1] > 42
    undone = dict(
        line[4:].split(" = ") for line in (tmp_path / "undo.txt").read_text().splitlines() if line.startswith("set ")
    )
    assert (
        {name: undone[name] for name in flown if name in undone}
        == {name: flown[name] for name in flown if name in numbers}
        != {}
    )


def test_an_axis_that_was_not_measured_keeps_its_model_its_doubt_and_its_gains(log_file):
    log = quadlab.read_log(log_file(writers.blackbox(fly(RACER, taps=(1, 0, 0)))))
    assert [axis["usable"] for axis in log.axes.values()] == [True, False, False]
    vehicle, parts = find_vehicle(log.vehicle), find_vehicle("freestyle-5in")
    assert vehicle.inertia_kg_m2[1:] == approx(parts.inertia_kg_m2[1:], rel=1e-3)
    assert vehicle.uncertainty == parts.uncertainty
    flown, tuned = quadlab.Tune(log.vehicle).gains, quadlab.tune(log.vehicle).gains
    assert {name for name in (*RATE_GAINS, "angle_kp") if tuned[name] != approx(flown[name])} <= set(RATE_GAINS[:3])


def test_the_vehicle_saves_lives_in_a_link_and_flies(command, log_file, tmp_path):
    status, out, _ = command("log", log_file("betaflight"), "--json", "--save-vehicle", tmp_path / "mine.json")
    found = json.loads(out)
    assert (status, found) == (0, quadlab.read_log(log_file("betaflight")).as_json())
    tune = quadlab.Tune(tmp_path / "mine.json")
    linked = dict(parse_qsl(quadlab.Tune(found["vehicle"]).link.partition("?")[2]))["vehicle"]
    assert (linked, find_vehicle(linked)) == (found["vehicle"], find_vehicle(tune.vehicle))
    low, high = find_vehicle(tune.vehicle).uncertainty.inertia
    assert 0.8 < low < 1 < high < 1.25
    assert not quadlab.fly(tune).metrics["crashed"]


@pytest.mark.parametrize("firmware", ["betaflight", "px4"])
@pytest.mark.parametrize("change", [{"wheelbase_mm": 1.1}, {"mass_kg": 0.7}, {"max_thrust_per_motor_n": 0.6}])
@pytest.mark.parametrize("is_from_a_file", [False, True])
def test_correcting_a_measured_crafts_size_keeps_its_response(log_file, firmware, change, is_from_a_file):
    text = quadlab.read_log(log_file(firmware)).vehicle
    own = read_craft(text).figures()
    craft = Craft(own) if is_from_a_file else read_craft(text)
    typed = {name: getattr(own, name) * change.get(name, 1) for name in SIZES}
    hidden = (*PROVENANCE, *craft.measured_figures)
    in_the_arena = {name: value for name, value in editable(craft).given().items() if name not in hidden} | typed
    assert own.cells == 0
    for changed in (with_main_figures(craft, typed, SIZES), craft.with_design(editable(craft).edited(in_the_arena))):
        assert changed.vehicle.flown == find_vehicle(text).flown
        assert {name: getattr(changed.figures(), name) for name in SIZES} == approx(typed, rel=1e-3)
        for axis in AXES:
            before, after = (quadlab.Tune(one).margins[axis] for one in (text, vehicle_text(changed)))
            assert after["crossover_hz"] == approx(before["crossover_hz"], rel=0.02)
            assert after["phase_margin_deg"] == approx(before["phase_margin_deg"], abs=1)


def test_a_measured_kit_keeps_its_parts_and_battery_and_a_stand_in_lends_neither(log_file, tmp_path):
    kit = quadlab.build_kit("freestyle-5in", payload_g=50, name="Mine")
    log = quadlab.read_log(log_file("betaflight"), vehicle=kit)
    log.save_vehicle(tmp_path / "mine.json")
    for craft in (read_craft(log.vehicle), read_craft(quadlab.Tune(tmp_path / "mine.json").vehicle)):
        assert (craft.vehicle.name, craft.vehicle.battery, craft.known) == ("Mine", (6, "lipo"), "measured on all axes")
        assert craft.kit == read_craft(kit.vehicle).kit
    unnamed = read_craft(quadlab.read_log(log_file("betaflight")).vehicle)
    assert (unnamed.kit, unnamed.vehicle.battery) == (None, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("measured:roll=800", "needs its flown_settings"),
        ("measured:roll=1;flown_settings=betaflight/4.5/4.5.1", "turns too unlike"),
        ("measured:rol=800;flown_settings=betaflight/4.5/4.5.1", "did you mean roll"),
        ("measured:flown_settings=px4/1.16/1.16.0;design=measured:roll=1", "unknown vehicle"),
    ],
)
def test_a_measured_text_that_is_no_craft_is_refused_with_the_reason(text, cause):
    with pytest.raises(quadlab.InputError, match=cause):
        quadlab.Tune(text)


def test_an_export_says_what_the_log_does_not_cover(command, log_file):
    path = log_file(writers.blackbox(fly(RACER, taps=(1, 1, 0))))
    _, out, _ = command("export", "--log", path, "--to", "px4")
    assert all(
        words in out for words in ("No log has measured yaw", "another firmware", "flight log, on roll and pitch")
    )


def test_a_saved_measured_vehicle_still_opens():
    vehicle = find_vehicle(quadlab.Tune(SAMPLES / "vehicle-v2-measured.json").vehicle)
    assert vehicle.flown.axes == AXES
    assert vehicle.flight_controller.gyro == ()  # the log's own filters


def test_a_firmware_too_old_to_export_for_is_measured_and_tuned(command, log_file):
    path = log_file(writers.blackbox(fly(RACER), header={"Firmware revision": "Betaflight 4.2.8 (x)"}))
    status, out, _ = command("tune", "--log", path)
    assert (status, bool(re.search(r"Betaflight 4.2.8 +Flown +Next\n +p_roll +45 +\d+\n", out))) == (0, True)
    assert "found anew" not in out
    status, _, err = command("export", "--log", path, "--to", "betaflight")
    assert (status, "4.2.8" in err) == (2, True)
    status, _, err = command("export", "--log", path, "--to", "betaflight", "--firmware-version", "4.5")
    assert (status, "flown on Betaflight 4.2.8" in err) == (0, True)


@pytest.mark.parametrize("version", ["4.4", "2026.6"])
def test_a_step_onto_another_version_starts_from_the_flown_resting_d_whatever_its_name(log_file, version):
    """Up to 4.5 `d_roll` is the peak D, here 48 over a resting 24. From 2025.12 it is the resting one."""
    path = log_file(writers.blackbox(fly(RACER), header={"d_min": "24,24,0", "rollPID": "45,80,48"}))
    export = quadlab.export(quadlab.tune(quadlab.read_log(path).vehicle), "betaflight", version, force=True)
    written = read_settings(export.text)
    assert STEP[0] * 24 <= written.numbers["roll_d"] <= STEP[1] * 24
    assert STEP[0] * 48 <= written.release.peaks(written.setup)["roll_d"] <= STEP[1] * 48


def test_an_unusable_log_is_a_result_but_nothing_to_tune_on(command, log_file, tmp_path):
    path = log_file(writers.blackbox(fly(RACER, duration_s=15)))
    status, out, err = command("log", path, "--save-vehicle", tmp_path / "none.json")
    assert (status, "Fly for a minute" in out, "No vehicle was saved" in err) == (0, True, True)
    status, _, err = command("tune", "--log", path)
    assert (status, "Fly for a minute" in err) == (2, True)


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [("--hover", "35", "0.05 to 0.9"), ("--recording", "x", "not a number"), ("--vehicle", "nope", "unknown vehicle")],
)
def test_a_bad_flag_is_named(command, log_file, flag, value, cause):
    status, _, err = command("log", log_file("betaflight"), flag, value)
    assert (status, cause in err) == (2, True)


def test_the_page_measures_an_upload_and_keeps_none_of_it():
    page = open_page("log", {"_log_waiting": [("mine.bbl", file := io.BytesIO(good_log("betaflight")))]})
    assert "Measured on roll, pitch and yaw" in page.success[0].value
    assert not page.session_state["_log_waiting"]
    assert file.closed
    assert not page.query_params
    assert (
        parts_of([one.found.axes for one in page.session_state["_craft"].shelf[-1].log.flights.reports]).size < 200_000
    )
    assert not any(isinstance(part, bytes) for cache in CACHES for key in cache for part in key)
    page.text_input[0].set_value("1,3").run()
    assert "1.3 is outside" in page.warning[0].value.replace("\\", "")


def test_a_file_that_is_no_log_leaves_the_simulated_flight_in_place():
    page = open_page("log")
    press(page, "No log at hand? Try a simulated flight")
    page.session_state["_log_waiting"] = [("notes.txt", io.BytesIO(b"hello"))]
    page.run()
    assert "not a flight log" in page.error[0].value
    assert any("Simulated flight" in text.value for text in page.markdown)


def test_the_simulated_quads_file_says_not_to_fly_it_even_after_its_mass_is_changed(log_file):
    simulated = simulated_file().own.craft()
    saved = Craft(simulated.figures())
    for craft in (simulated, saved, *(with_main_figures(one, SIZED, SIZES) for one in (simulated, saved))):
        text = quadlab.export(quadlab.tune(vehicle_text(craft)), to="betaflight").text
        assert ("# WARNING: DO NOT FLY" in text, "from a flight log" in text) == (True, False)
    real = quadlab.read_log(log_file("betaflight")).vehicle
    assert "DO NOT FLY" not in quadlab.export(quadlab.tune(real), to="betaflight").text


def test_the_visitors_kit_outlasts_a_tune_on_the_simulated_flight():
    kit = "kit:start=long-range-7in;payload_g=50"
    page = go_to(open_page("arena", vehicle=kit), "log")
    press(page, "No log at hand? Try a simulated flight")
    assert "DO NOT FLY" in go_to(page, "export").code[0].value
    page.session_state["_log_waiting"] = [("mine.bbl", io.BytesIO(good_log("betaflight")))]
    like = go_to(page, "log").selectbox(key="_log_like")
    assert like.value == kit
    assert not any("Simulated" in label for label in like.options)


@pytest.mark.parametrize("is_opened", [True, False])
def test_export_steps_from_a_logs_settings_and_calls_them_yours_only_if_you_opened_it(log_file, is_opened):
    given = upload(good_log("betaflight")) if is_opened else {}
    page = go_to(open_page("log", given), "export", vehicle=str(quadlab.read_log(log_file("betaflight")).vehicle))
    text = " ".join(one.value for one in page.markdown).replace("\\", "")
    whose = (
        ("the settings of your log", "Your settings") if is_opened else ("the link's settings", "The link's settings")
    )
    assert all(words in text for words in (f"Betaflight 4.5.1**, with {whose[0]}", whose[1], "another log"))
    assert STEP[0] * 45 <= int(page.text_input(key="_number_roll_p").value) <= STEP[1] * 45
    assert ["puts back" in one.value for one in page.code] == [False, True][: 1 + is_opened]
    assert ("Previous values" in page.code[0].value) == is_opened


def test_a_measured_crafts_link_opens_with_the_response_that_it_holds():
    figures = "roll=1809;pitch=2158;yaw=587.4;lag_ms=27.49;delay_ms=2.16;lead_ms=49.41;inertia_range=0.91,1.1"
    text = f"measured:{figures};flown_settings=betaflight/4.3/4.3.0/p_roll:52;design=kit:start=micro-3in%3Bpayload_g=20"
    craft = read_craft(text)
    conversion = Board("betaflight").conversion(craft.vehicle)
    assert [conversion.authority(axis) for axis in AXES] == approx([1809, 2158, 587.4], rel=2e-3)
    assert (conversion.flight_controller().delay_s, craft.vehicle.motor_lag_s) == approx((0.00216, 0.02749))
    assert (vehicle_text(craft), craft.kit.payload_g, conversion.setup["p_roll"]) == (text, 20, 52)
