"""Noise and findings, and the steps that answer a pilot's complaint. Each step is then flown on the true craft."""

import json
import math
import re

import numpy as np
import pytest
from pytest import approx
from scipy import signal

import quadlab
from quadlab.craft.codec import find_vehicle
from tests.logs import writers
from tests.logs.flights import good_log, settings_in, upload
from tests.logs.plant import LIFTER, RACER, betaflight_pid, fly, true_margins
from tests.support import SAMPLES, go_to, open_page, press, words

FLOWN = {"p_roll": 45, "i_roll": 80, "d_min_roll": 30, "p_pitch": 47, "i_pitch": 84, "d_min_pitch": 34, "p_yaw": 45}
FLOWN |= {"i_yaw": 80, "d_roll": 40, "d_pitch": 46, "dterm_lpf1_static_hz": 70}
LOOP_HZ = 4000
QUICK = RACER._replace(delay_steps=1, lag_s=0.028)  # Noise holds its D back, and not the gain margin.


def with_a_rotor_line(hz, every, settings=None, size_deg_s=6):
    """A flight whose gyro also has one tone, which a 4 kHz loop passes on to the motors. Also its RMS there, in %."""
    settings, flown = FLOWN | (settings or {}), fly(RACER, gusts=0.5)
    columns, time = writers.blackbox_columns(flown, every, 10), flown.time[::every]
    k = 1 / (1 + LOOP_HZ / (2 * np.pi * settings["dterm_lpf1_static_hz"]))
    derivative = signal.freqz([k * LOOP_HZ, -k * LOOP_HZ], [1, k - 1], [hz], fs=LOOP_HZ)[1][0]
    tone, powers = math.radians(size_deg_s) * np.exp(2j * np.pi * hz * time), []
    for axis, name in enumerate(("roll", "pitch")):
        kp, _, kd = betaflight_pid(settings[f"p_{name}"], 0, settings[f"d_min_{name}"])
        p, d = -(kp * tone).real, -(kd * derivative * tone).real
        for group, added in (("gyroADC", 10 * np.degrees(tone.real)), ("axisP", 1000 * p), ("axisD", 1000 * d)):
            columns[group][axis] += np.round(added).astype(int)
        columns["motor"] += np.round(1999 * np.outer([[-1, -1, 1, 1], [1, -1, 1, -1]][axis], p + d)).astype(int)
        powers.append(np.mean((p + d) ** 2))
    columns["motor"] = columns["motor"].clip(48, 2047)
    return writers.blackbox_of(columns, {"blackbox_high_resolution": "1"}), 100 * math.sqrt(sum(powers))


def white_noise_pct(settings):
    """That of the test's own craft above 70 Hz: 0.01 rad/s a sample at 1 kHz, through P and D."""
    k = 1 / (1 + 1000 / (2 * np.pi * settings["dterm_lpf1_static_hz"]))
    derivative = signal.freqz([1000 * k, -1000 * k], [1, k - 1], np.arange(70, 500), fs=1000)[1]
    pids = (
        betaflight_pid(settings[f"p_{axis}"], 0, settings.get(f"d_min_{axis}", 0)) for axis in ("roll", "pitch", "yaw")
    )
    return math.sqrt(sum(np.sum(np.abs(kp + kd * derivative) ** 2) for kp, _, kd in pids) / 500)


def test_motor_noise_is_the_rms_above_70_hz_and_the_gyro_predicts_it(log_file):
    log = quadlab.read_log(log_file(writers.blackbox(fly(RACER), every=1)))
    assert log.motor_noise_pct == approx(white_noise_pct(FLOWN), rel=0.06)
    # The header says 4 kHz, where D passes a fifth more at the top than in the test's 1 kHz loop.
    assert [one["predicted_noise_pct"] / one["motor_noise_pct"] for one in log.axes.values()] == approx(
        [1.1, 1.1, 1], abs=0.1
    )
    assert quadlab.read_log(log_file("px4")).motor_noise_pct is None


@pytest.mark.parametrize(("hz", "every"), [(180, 1), (330, 1), (330, 2), (720, 1)])
def test_a_rotor_line_is_found_at_its_true_frequency_even_if_it_has_folded_down(log_file, hz, every):
    data, true_pct = with_a_rotor_line(hz, every)
    log = quadlab.read_log(log_file(data))
    assert log.motor_noise_pct == approx(math.hypot(true_pct, white_noise_pct(FLOWN)), rel=0.06)
    assert log.axes["roll"]["predicted_noise_pct"] == approx(log.axes["roll"]["motor_noise_pct"], rel=0.06)
    assert np.argmax(find_vehicle(log.vehicle).flown.noise.tones[0]) == int(2 * math.log2(hz / 70))


def test_the_smooth_step_takes_15_per_cent_off_the_true_noise_and_is_undone(command, log_file, tmp_path):
    data, before_pct = with_a_rotor_line(260, 1, size_deg_s=4)
    undo = tmp_path / "undo.txt"
    _, out, _ = command("export", "--log", log_file(data), "--to", "betaflight", "--style", "smooth", "--undo", undo)
    new, old = settings_in(out), settings_in(undo.read_text())
    assert (new.pop("simplified_pids_mode"), new.pop("simplified_dterm_filter")) == ("OFF", "OFF")
    assert old == {"simplified_pids_mode": "RPY", "simplified_dterm_filter": "ON"} | {name: FLOWN[name] for name in new}
    assert all(0.7 * FLOWN[name] <= value < FLOWN[name] for name, value in new.items())
    assert 60 <= new["dterm_lpf1_static_hz"] < 70
    before = math.hypot(before_pct, white_noise_pct(FLOWN))
    after = math.hypot(with_a_rotor_line(260, 1, new, 4)[1], white_noise_pct(FLOWN | new))
    assert after < 0.85 * before
    promised = re.search(r"(\d+) % less motor noise", out)
    assert int(promised[1]) == approx(100 * (1 - after / before), abs=3)
    pid = betaflight_pid(*((FLOWN | new)[f"{term}_roll"] for term in ("p", "i", "d_min")))
    assert true_margins(RACER, pid=pid)[0] > true_margins(RACER)[0]


def test_a_slow_log_gets_no_advice_on_filters(log_file):
    vehicle = quadlab.read_log(log_file(writers.blackbox(fly(RACER), every=4))).vehicle
    written = settings_in(quadlab.export(quadlab.tune(vehicle, "smooth"), "betaflight").text)
    assert ("d_min_roll" in written, any("lpf" in name for name in written)) == (True, False)


def test_no_cut_off_is_written_into_a_profile_that_is_only_guessed(command, log_file, tmp_path):
    whole = (SAMPLES / "betaflight-diff-all.txt").read_text()
    (diff := tmp_path / "diff.txt").write_text(whole[: whole.index("# restore original profile")])
    _, out, err = command(
        "export", "--log", log_file("betaflight"), "--to", "betaflight", "--style", "smooth", "--current", diff
    )
    assert (settings_in(out), "which profile is active" in err) == ({}, True)


def test_a_smooth_step_that_cannot_get_there_says_so(log_file):
    data = writers.blackbox(fly(RACER, taps=(0, 0, 1)), header={"dterm_lpf1_static_hz": "60"})
    export = quadlab.export(quadlab.tune(quadlab.read_log(log_file(data)).vehicle, "smooth"), "betaflight")
    assert ("still_noisy", "warn") in [(one.code, one.level) for one in export.findings]


def test_sharp_adds_noise_only_for_cool_motors_and_a_quarter_at_most(command, log_file):
    path = log_file(writers.blackbox(fly(QUICK)))

    def share(*flags):
        _, out, err = command("export", "--log", path, "--to", "betaflight", "--style", "sharp", *flags)
        return white_noise_pct(FLOWN | settings_in(out)) / white_noise_pct(FLOWN), "come down cool" in err

    (warm, asks), (cool, asks_again) = share(), share("--motors-cool")
    assert (warm <= 1.01, 1.03 < cool <= 1.25, asks, asks_again) == (True, True, True, False)


@pytest.mark.parametrize("style", ["smooth", "balanced"])
def test_tune_export_and_the_pages_give_the_same_numbers_and_margins(command, log_file, tmp_path, style):
    path = log_file("betaflight")
    out = command("export", "--log", path, "--to", "betaflight", "--style", style)[1]
    table = re.findall(r"^  (\w+) +\w+ +(\w+)$", command("tune", "--log", path, "--style", style)[1], re.M)
    assert {name: str(value) for name, value in settings_in(out).items()} == dict(table) != {}
    (gains := tmp_path / "gains.json").write_text(command("tune", "--log", path, "--style", style, "--json")[1])
    assert command("export", "--log", path, "--gains", gains, "--to", "betaflight")[1] == out
    log, tune = quadlab.read_log(path), json.loads(gains.read_text())
    margins = re.search(
        r"should be (\d+), (\d+) and (\d+), against (\d+), (\d+) and (\d+) now", re.sub(r"\n#   | deg", "", out)
    ).groups()
    stated = [*(tune["margins"][axis] for axis in log.axes), *(axis["margins"] for axis in log.axes.values())]
    assert [*map(int, margins)] == [round(one["phase_margin_deg"]) for one in stated]
    page = open_page("log", upload(good_log("betaflight")))
    page.button_group(key="_log_complaint").set_value(style).run()
    assert re.findall(r"`(\w+)` \w+ → \*\*(\w+)\*\*", " ".join(one.value for one in page.markdown)) == table
    assert settings_in(go_to(page, "export").code[0].value) == settings_in(out)


def test_a_pilot_who_finds_a_ringing_tune_soft_is_told_that_p_comes_down(log_file):
    export = quadlab.export(quadlab.tune(quadlab.read_log(log_file("betaflight")).vehicle, "sharp"), "betaflight")
    assert (settings_in(export.text)["p_roll"] < 45, "no_room" in [one.code for one in export.findings]) == (True, True)


def test_the_complaint_outlasts_an_import_of_the_crafts_settings():
    page = open_page("log", upload(good_log("betaflight")))
    page.button_group(key="_log_complaint").set_value("smooth").run()
    go_to(page, "export").text_area(key="_import_paste").set_value((SAMPLES / "betaflight-diff-all.txt").read_text())
    press(page, "Import")
    assert page.selectbox(key="_export_source").value == "smooth"
    assert all(
        one in words(go_to(page, "log")) for one in ("less motor noise", "imported on Export", "settings differ")
    )


def test_the_arena_puts_lowered_cut_offs_back_for_another_style(log_file):
    vehicle = quadlab.read_log(log_file("betaflight")).vehicle
    smooth = quadlab.tune(vehicle, "smooth")
    again = quadlab.tune(vehicle, "balanced", filters=smooth.settings["filters"])
    assert ("dterm:pt1:70" in smooth.settings["filters"], again.settings) == (False, quadlab.tune(vehicle).settings)
    assert quadlab.tune(vehicle, "smooth", filters="dterm:pt1:40").settings["filters"] == "dterm:pt1:40"


def test_the_page_asks_whether_the_motors_are_cool_and_forgets_it_for_a_new_log():
    page = open_page("log", upload(writers.blackbox(fly(QUICK))))
    page.button_group(key="_log_complaint").set_value("sharp").run()
    assert "more motor noise" not in words(page)
    page.checkbox(key="_log_cool").check().run()
    assert "more motor noise" in words(page)
    page.session_state["_log_waiting"] = upload(writers.blackbox(fly(RACER, 1)), "next.bbl")["_log_waiting"]
    page.run().button_group(key="_log_complaint").set_value("sharp").run()
    assert not page.checkbox(key="_log_cool").value


def shaken(truth, hz, deg_s, lasts_s, **more):
    flown = fly(truth, **more)
    tone = (
        math.radians(deg_s) * math.sqrt(2) * np.sin(2 * np.pi * hz * flown.time) * (abs(flown.time - 21) < lasts_s / 2)
    )
    return flown._replace(rates=flown.rates + np.outer([0.6, 1, 0], tone))


@pytest.mark.parametrize("hz", [24, 47, 130])
def test_a_lasting_oscillation_is_found_once_with_its_axis_frequency_and_time(log_file, hz):
    (found,) = quadlab.read_log(
        log_file(writers.blackbox(shaken(RACER, hz, 25, 2, gusts=0.3, taps=(0.2, 0.2, 0.2))))
    ).findings
    assert (found["code"], found["level"], found["axis"]) == ("oscillation", "warn", "pitch")
    assert (found["frequency_hz"], found["time_s"], found["duration_s"]) == (
        approx(hz, abs=1),
        approx(20, abs=0.25),
        approx(2, abs=0.4),
    )
    assert f"{found['frequency_hz']:.0f} Hz" in found["text"]


def test_a_short_or_small_shake_and_one_in_a_slow_log_are_no_finding(log_file):
    quiet = {"gusts": 0.3, "taps": (0.2, 0.2, 0.2)}
    for data in (
        writers.blackbox(shaken(RACER, 47, 25, 0.5, **quiet)),
        writers.blackbox(shaken(RACER, 47, 3, 4, **quiet)),
        writers.ulog(shaken(LIFTER, 70, 25, 4), 8),
    ):
        assert not quadlab.read_log(log_file(data)).findings


def test_uneven_motors_and_saturation_are_shown_even_where_nothing_can_be_fitted(log_file):
    flown = fly(RACER, duration_s=15, taps=(0.1, 0.1, 0.1), gusts=0.2)
    throttle = np.where(abs(flown.time - 9) < 0.325, 1.0, flown.throttle)
    data = writers.blackbox(
        flown._replace(output=flown.output + np.outer([0, 0.12, 0], flown.throttle), throttle=throttle)
    )
    log = quadlab.read_log(log_file(data))
    assert (log.vehicle, [one["code"] for one in log.findings]) == (None, ["uneven_motors", "saturation"])
    assert ("12 % on pitch" in log.findings[0]["text"], log.findings[1]["time_s"]) == (True, approx(8.68, abs=0.02))
    assert float(re.search(r"([\d.]+) %", log.findings[1]["text"])[1]) == approx(100 * 0.65 / 13, abs=0.3)
    page = open_page("log", upload(data))
    assert all(text in words(page) for text in ("work unevenly", "Motor noise is", "| Roll | 45 | 80 | 30–40 |"))
    assert [tab.label for tab in page.tabs][:2] == ["Noise", "Time trace"]


def test_a_saved_vehicle_keeps_its_noise_and_its_axes_own_fits():
    flown = find_vehicle(quadlab.Tune(SAMPLES / "vehicle-v3-measured.json").vehicle).flown
    assert (flown.noise.logged_hz, flown.full_pack_gain, len(flown.fits)) == (500, 1.09, 3)


@pytest.mark.parametrize("figures", ["gyro_noise=500/1,2", "axis_fits=0,1,1,0/1,1,1,0/1,1,1,0", "gyro_noise=nan"])
def test_figures_that_no_log_gave_are_refused(figures):
    with pytest.raises(quadlab.InputError, match="not what `quadlab log` writes"):
        quadlab.Tune(f"measured:roll=1500;{figures};flown_settings=betaflight/4.5/4.5.1")
