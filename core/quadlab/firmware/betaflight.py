"""Betaflight's names, scales, filters and mixer. docs/firmware.md gives the sources."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from quadlab.firmware.release import (
    FirmwareSettings,
    MotorDrive,
    Release,
    Setting,
    clamp,
    cutoff,
    low_pass,
    rate_scales,
)
from quadlab.model.flight_controller import Chain, FlightController
from quadlab.model.gains import AXES

GYRO_HZ = 8000.0  # assumed: a file does not say which gyro the board has
DELAY_S = 0.001375  # assumed: 1.5 ms with the half step of a 4 kHz loop. It stands for the notch filters and the ESC.

# The PID works in degrees, and its sum is divided by 1000 on the way to the mixer.
_P, _I, _D = (math.degrees(scale) / 1000 for scale in (0.032029, 0.244381, 0.000529))
_STOCK = {"p": (45, 47, 45), "i": (80, 84, 80), "resting": (30, 34, 0), "peak": (40, 46, 0)}
_KINDS = {"PT1": "pt1", "BIQUAD": "butter", "PT2": "pt2", "PT3": "pt3"}

Curve = Callable[[float, float], float]  # mixer output and thrust_linear/100 → motor command


def _squared_boost(output: float, amount: float) -> float:
    return output * (1 + amount * (1 - output) ** 2)


def _series_boost(output: float, amount: float) -> float:
    return output * (1 + amount * (1 - output) * (1 + amount * (1 - 2 * output)))


def _speed(curve: Curve, idle_name: str, setup: FirmwareSettings, throttle: float) -> float:
    idle = setup[idle_name] / 10_000
    limit = max(setup["motor_output_limit"] / 100, idle + 0.01)
    return idle + (limit - idle) * curve(throttle, setup["thrust_linear"] / 100)


def _drive(speed_at: Callable[[FirmwareSettings, float], float], setup: FirmwareSettings, speed: float) -> MotorDrive:
    throttles = np.linspace(0, 1, 101).tolist()
    throttle = float(np.interp(speed, np.maximum.accumulate([speed_at(setup, one) for one in throttles]), throttles))
    slope = (speed_at(setup, throttle + 1e-6) - speed_at(setup, throttle - 1e-6)) / 2e-6
    knee = clamp((setup["tpa_breakpoint"] - 1000) / 1000, 0, 0.99)
    tpa = max(1 - setup["tpa_rate"] / 100 * max(0.0, throttle - knee) / (1 - knee), 0.01)
    return MotorDrive(throttle, max(slope, 0.01), (1.0 if setup["tpa_mode"] == "D" else tpa, 1.0, tpa))


def _chain(setup: FirmwareSettings, place: str, throttle: float) -> Chain:
    low, high, expo = (setup[f"{place}_lpf1_dyn_{end}"] for end in ("min_hz", "max_hz", "expo"))
    if not low:
        first = setup[f"{place}_lpf1_static_hz"]
    elif expo:
        first = low + (high - low) * (throttle + expo / 10 * throttle * (1 - throttle))
    else:
        first = max(low, high * 1.5 * throttle * (1 - throttle * throttle / 3))
    first_kind, second_kind = (_KINDS[setup[f"{place}_lpf{number}_type"]] for number in (1, 2))
    return low_pass(first_kind, first) + low_pass(second_kind, setup[f"{place}_lpf2_static_hz"])


def _flight_controller(angle_filter_hz: float, setup: FirmwareSettings, throttle: float, axis: str) -> FlightController:
    return FlightController(
        rate_hz=GYRO_HZ / setup["pid_process_denom"],
        delay_s=DELAY_S,
        gyro=_chain(setup, "gyro", throttle),
        dterm=_chain(setup, "dterm", throttle),
        setpoint=low_pass("pt3", angle_filter_hz),
        output_hz=(0.0, 0.0, float(cutoff(setup["yaw_lowpass_hz"]))),
        output_on_p_only=True,
    )


def _cautions(setup: FirmwareSettings) -> list[str]:
    found = []
    if setup["use_integrated_yaw"] == "ON":
        found.append("use_integrated_yaw is ON, which the model does not cover: ignore every yaw figure.")
    if setup.get("mixer", "QUADX") not in ("QUADX", "QUADX1234"):
        found.append("The mixer is not QUADX, and the conversion holds for a quad X only.")
    return found


def _filter_settings(place: str, first_hz: int, second_hz: int) -> tuple[Setting, ...]:
    return (
        *(Setting(f"{place}_lpf{number}_type", "PT1", words=tuple(_KINDS)) for number in (1, 2)),
        Setting(f"{place}_lpf1_static_hz", first_hz, 0, 1000),
        Setting(f"{place}_lpf1_dyn_min_hz", first_hz, 0, 1000),
        Setting(f"{place}_lpf1_dyn_max_hz", 2 * first_hz, 0, 1000),
        Setting(f"{place}_lpf1_dyn_expo", 5, 0, 10),
        Setting(f"{place}_lpf2_static_hz", second_hz, 0, 1000),
    )


_OTHERS = (
    *_filter_settings("gyro", 250, 500),
    *_filter_settings("dterm", 75, 150),
    Setting("yaw_lowpass_hz", 100, 0, 500),
    Setting("pid_process_denom", 2, 1, 16),  # Its default depends on the board.
    Setting("motor_output_limit", 100, 1, 100),
    Setting("thrust_linear", 0, 0, 150),
    Setting("tpa_mode", "D", words=("PD", "D", "PDS")),
    Setting("tpa_rate", 65, 0, 100),
    Setting("tpa_breakpoint", 1350, 750, 2250),
    Setting("use_integrated_yaw", "OFF", words=("OFF", "ON")),
    Setting("simplified_pids_mode", "RPY", words=("OFF", "RP", "RPY")),
)
_LEFT_OUT = (
    "Heading: Betaflight flies yaw by rate, and has no such gain.",
    "Position and altitude: Betaflight has them only from 2025.12, on scales that change between versions.",
    "Feedforward, filters, rates and limits: they stay as you have them.",
)


def _release(
    version: str, second_d: str, angle: str, angle_filter_hz: float, idle: str, curve: Curve, *reads: str
) -> Release:
    """The table of one Betaflight version.

    `second_d` is d_min where d_roll is the peak D, and d_max where d_roll is the resting D.
    """
    d, other_d = ("peak", "resting") if second_d == "d_min" else ("resting", "peak")
    rates = {
        f"{axis}_{term}": Setting(f"{term}_{axis}", _STOCK[row][index], 0, 250)
        for index, axis in enumerate(AXES)
        for term, row in (("p", "p"), ("i", "i"), ("d", d))
    }
    second = {axis: Setting(f"{second_d}_{axis}", _STOCK[other_d][i], 0, 250) for i, axis in enumerate(AXES)}
    speed = partial(_speed, curve, idle)
    return Release(
        firmware="betaflight",
        version=version,
        reads=reads,
        gains=rates | dict.fromkeys(("roll_angle", "pitch_angle"), Setting(angle, 50, 0, 200)),
        others=(*second.values(), Setting(idle, 550, 0, 2000), *_OTHERS),
        scales=rate_scales((_P, _I, _D), (_P, 2.5 * _I, _D)),
        angle_scale=0.1,
        whole_numbers=True,
        resting={f"{axis}_d": setting.name for axis, setting in second.items() if second_d == "d_min"},
        # The sliders would overwrite typed gains, and a second D of 0 keeps D constant.
        pinned={"simplified_pids_mode": "OFF", **{setting.name: 0 for setting in second.values()}},
        thrust_settings=(idle, "motor_output_limit", "thrust_linear"),
        speed=speed,
        drive=partial(_drive, speed),
        flight_controller=partial(_flight_controller, angle_filter_hz),
        cautions=_cautions,
        left_out=_LEFT_OUT,
    )


RELEASES = (
    replace(
        _release("4.3", "d_min", "angle_level_strength", 250, "dshot_idle_value", _squared_boost),
        in_rate_profile=("tpa_",),
    ),
    _release("4.4", "d_min", "angle_level_strength", 250, "dshot_idle_value", _squared_boost),
    _release("4.5", "d_min", "angle_p_gain", 50, "dshot_idle_value", _squared_boost),
    _release("2025.12", "d_max", "angle_p_gain", 50, "motor_idle", _squared_boost, "4.6"),
    _release("2026.6", "d_max", "angle_p_gain", 50, "motor_idle", _series_boost),
)
