"""ArduPilot Copter's names, scales, filters and mixer. docs/firmware.md gives the sources."""

from quadlab.firmware.curves import curved_drive, curved_speed
from quadlab.firmware.release import FirmwareSettings, Release, Setting, clamp, cutoff, low_pass, rate_scales
from quadlab.model.flight_controller import FlightController

DELAY_S = 0.002  # assumed

_RATE = {"roll": "ATC_RAT_RLL", "pitch": "ATC_RAT_PIT", "yaw": "ATC_RAT_YAW"}
_CURVE = ("MOT_THST_EXPO", "MOT_SPIN_MIN", "MOT_SPIN_MAX")
_X_FRAMES = (1, 3, 12, 13, 14, 18)  # FRAME_TYPE: X, H, and X with other motor orders or directions
_ATTITUDE = {
    "roll_p": Setting("ATC_RAT_RLL_P", 0.135, 0.01, 0.5),
    "roll_i": Setting("ATC_RAT_RLL_I", 0.135, 0.01, 2),
    "roll_d": Setting("ATC_RAT_RLL_D", 0.0036, 0, 0.05),
    "pitch_p": Setting("ATC_RAT_PIT_P", 0.135, 0.01, 0.5),
    "pitch_i": Setting("ATC_RAT_PIT_I", 0.135, 0.01, 2),
    "pitch_d": Setting("ATC_RAT_PIT_D", 0.0036, 0, 0.05),
    "yaw_p": Setting("ATC_RAT_YAW_P", 0.18, 0.1, 2.5),
    "yaw_i": Setting("ATC_RAT_YAW_I", 0.018, 0.01, 1),
    "yaw_d": Setting("ATC_RAT_YAW_D", 0.0, 0, 0.02),
    "roll_angle": Setting("ATC_ANG_RLL_P", 4.5, 3, 12),
    "pitch_angle": Setting("ATC_ANG_PIT_P", 4.5, 3, 12),
    "heading": Setting("ATC_ANG_YAW_P", 4.5, 3, 12),
}
_POSITION_4_6 = {
    "position_p": Setting("PSC_POSXY_P", 1.0, 0.5, 2),
    "position_vp": Setting("PSC_VELXY_P", 2.0, 0.1, 6),
    "position_vi": Setting("PSC_VELXY_I", 1.0, 0.02, 1),
    "position_vd": Setting("PSC_VELXY_D", 0.25, 0, 1),
    "altitude_p": Setting("PSC_POSZ_P", 1.0, 1, 3),
    "altitude_vp": Setting("PSC_VELZ_P", 5.0, 1, 8),
    "altitude_vi": Setting("PSC_VELZ_I", 0.0, 0, 1),
    "altitude_vd": Setting("PSC_VELZ_D", 0.0, 0, 1),
}
_POSITION_4_7 = {
    "position_p": Setting("PSC_NE_POS_P", 1.0, 0.5, 4),
    "position_vp": Setting("PSC_NE_VEL_P", 2.0, 0.1, 10),
    "position_vi": Setting("PSC_NE_VEL_I", 1.0, 0.1, 10),
    "position_vd": Setting("PSC_NE_VEL_D", 0.25, 0, 1),
    "altitude_p": Setting("PSC_D_POS_P", 1.0, 0.5, 4),
    "altitude_vp": Setting("PSC_D_VEL_P", 5.0, 1, 10),
    "altitude_vi": Setting("PSC_D_VEL_I", 0.0, 0, 10),
    "altitude_vd": Setting("PSC_D_VEL_D", 0.0, 0, 2),
}
_OTHERS = (
    *(Setting(f"{prefix}_{name}", 20.0) for prefix in _RATE.values() for name in ("FLTT", "FLTD")),
    *(Setting(f"{prefix}_FLTE", 2.5 if axis == "yaw" else 0.0) for axis, prefix in _RATE.items()),
    Setting("INS_GYRO_FILTER", 20.0),
    Setting("SCHED_LOOP_RATE", 400, 50, 8000),
    Setting("MOT_THST_EXPO", 0.65, -1, 1),
    Setting("MOT_SPIN_MIN", 0.15, 0, 0.5),
    Setting("MOT_SPIN_MAX", 0.95, 0.51, 1),
    Setting("FRAME_CLASS", 1),
    Setting("FRAME_TYPE", 1),
)


def _curve(setup: FirmwareSettings) -> tuple[float, float, float]:
    factor, lowest, highest = (setup[name] for name in _CURVE)
    return factor, lowest, highest


def _flight_controller(setup: FirmwareSettings, throttle: float, axis: str) -> FlightController:
    roll, pitch, yaw = (cutoff(setup[f"{prefix}_FLTE"]) for prefix in _RATE.values())
    return FlightController(
        rate_hz=float(clamp(setup["SCHED_LOOP_RATE"], 50, 8000)),
        delay_s=DELAY_S,
        gyro=low_pass("butter", setup["INS_GYRO_FILTER"]),
        dterm=low_pass("pt1", setup[f"{_RATE[axis]}_FLTD"]),
        setpoint=low_pass("pt1", setup[f"{_RATE[axis]}_FLTT"]),
        output_hz=(roll, pitch, yaw),  # A filter on the error acts on all three terms, like one on their sum.
        d_on_error=True,
    )


def _cautions(setup: FirmwareSettings) -> list[str]:
    is_quad_x = setup["FRAME_CLASS"] == 1 and setup["FRAME_TYPE"] in _X_FRAMES
    return [] if is_quad_x else ["FRAME_CLASS and FRAME_TYPE are not a quad X's, and the conversion is for that only."]


def _release(version: str, position: dict[str, Setting], inner: str, limits: str, *reads: str) -> Release:
    return Release(
        firmware="ardupilot",
        version=version,
        reads=reads,
        gains=_ATTITUDE | position,
        others=_OTHERS,
        telltales=(f"{inner}_P", f"{inner}_I", *(f"{limits}_{axis}_MAX" for axis in "RPY")),
        scales=rate_scales((0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
        velocity_error_hz=5.0,
        velocity_d_on_error=True,
        thrust_settings=_CURVE,
        speed=lambda setup, throttle: curved_speed(*_curve(setup), throttle),
        drive=lambda setup, speed: curved_drive(*_curve(setup), speed),
        flight_controller=_flight_controller,
        cautions=_cautions,
        left_out=(
            f"{inner}_P and _I, the loop inside altitude: the model has none, and takes it to be well tuned.",
            "MOT_THST_HOVER: the model's hover throttle is only a rough guide, and ArduPilot learns its own.",
            "Feedforward, filters, the thrust curve and limits: they stay as you have them.",
        ),
    )


RELEASES = (
    _release("4.6", _POSITION_4_6, "PSC_ACCZ", "ATC_ACCEL", "4.0", "4.1", "4.2", "4.3", "4.4", "4.5"),
    _release("4.7", _POSITION_4_7, "PSC_D_ACC", "ATC_ACC"),
)
