"""PX4's names, scales, filters and mixer. docs/firmware.md gives the sources."""

import math

from quadlab.firmware.curves import curved_drive, curved_speed
from quadlab.firmware.release import (
    RATE_SLOTS,
    FirmwareSettings,
    Release,
    Setting,
    clamp,
    cutoff,
    low_pass,
    rate_scales,
)
from quadlab.model.flight_controller import FlightController
from quadlab.model.gains import AXES

DELAY_S = 0.002  # assumed
FASTEST_HZ = 2000.0

_GAINS = {
    "roll_p": Setting("MC_ROLLRATE_P", 0.15, 0.01, 0.5),
    "roll_i": Setting("MC_ROLLRATE_I", 0.2),
    "roll_d": Setting("MC_ROLLRATE_D", 0.003, 0, 0.01),
    "pitch_p": Setting("MC_PITCHRATE_P", 0.15, 0.01, 0.6),
    "pitch_i": Setting("MC_PITCHRATE_I", 0.2),
    "pitch_d": Setting("MC_PITCHRATE_D", 0.003),
    "yaw_p": Setting("MC_YAWRATE_P", 0.2, 0, 0.6),
    "yaw_i": Setting("MC_YAWRATE_I", 0.1),
    "yaw_d": Setting("MC_YAWRATE_D", 0.0),
    "roll_angle": Setting("MC_ROLL_P", 4.0, 0, 12),
    "pitch_angle": Setting("MC_PITCH_P", 4.0, 0, 12),
    "heading": Setting("MC_YAW_P", 2.8, 0, 5),
    "position_p": Setting("MPC_XY_P", 0.95, 0, 2),
    "position_vp": Setting("MPC_XY_VEL_P_ACC", 1.8, 1.2, 5),
    "position_vi": Setting("MPC_XY_VEL_I_ACC", 0.4, 0, 60),
    "position_vd": Setting("MPC_XY_VEL_D_ACC", 0.2, 0.1, 2),
    "altitude_p": Setting("MPC_Z_P", 1.0, 0.1, 1.5),
    "altitude_vp": Setting("MPC_Z_VEL_P_ACC", 4.0, 2, 15),
    "altitude_vi": Setting("MPC_Z_VEL_I_ACC", 2.0, 0.2, 3),
    "altitude_vd": Setting("MPC_Z_VEL_D_ACC", 0.0, 0, 2),
}
_K = {axis: f"MC_{axis.upper()}RATE_K" for axis in AXES}
_OTHERS = (
    *(Setting(name, 1.0) for name in _K.values()),
    Setting("THR_MDL_FAC", 0.0, 0, 1),
    Setting("IMU_GYRO_CUTOFF", 40.0),
    Setting("IMU_GYRO_RATEMAX", 400),
    Setting("CA_AIRFRAME", 0),
    Setting("CA_ROTOR_COUNT", 4),
)


def _flight_controller(setup: FirmwareSettings, throttle: float, axis: str) -> FlightController:
    return FlightController(
        rate_hz=float(clamp(setup["IMU_GYRO_RATEMAX"] or FASTEST_HZ, 50, FASTEST_HZ)),
        delay_s=DELAY_S,
        gyro=low_pass("butter", setup["IMU_GYRO_CUTOFF"]),
        dterm=low_pass("pt1", setup["IMU_DGYRO_CUTOFF"]),
        output_hz=(0.0, 0.0, cutoff(setup.get("MC_YAW_TQ_CUTOFF", 0.0))),
    )


def _cautions(setup: FirmwareSettings) -> list[str]:
    is_quad = (setup["CA_AIRFRAME"], setup["CA_ROTOR_COUNT"]) == (0, 4)
    return [] if is_quad else ["CA_AIRFRAME and CA_ROTOR_COUNT are not a quad's, and the conversion is for a quad X."]


def _release(version: str, angle: float, dterm_hz: float, yaw_hz: float | None, *reads: str) -> Release:
    yaw_filter = () if yaw_hz is None else (Setting("MC_YAW_TQ_CUTOFF", yaw_hz),)
    return Release(
        firmware="px4",
        version=version,
        reads=reads,
        gains=_GAINS | {slot: _GAINS[slot]._replace(stock=angle) for slot in ("roll_angle", "pitch_angle")},
        others=(*_OTHERS, Setting("IMU_DGYRO_CUTOFF", dterm_hz), *yaw_filter),
        scales=rate_scales((math.sqrt(0.5), math.sqrt(0.5), math.sqrt(0.5)), (1.0, 1.0, 1.0)),
        multipliers={slot: _K[slot.split("_")[0]] for slot in RATE_SLOTS},
        pinned=dict.fromkeys(_K.values(), 1.0),
        thrust_settings=("THR_MDL_FAC",),
        speed=lambda setup, throttle: curved_speed(setup["THR_MDL_FAC"], 0, 1, throttle),
        drive=lambda setup, speed: curved_drive(setup["THR_MDL_FAC"], 0, 1, speed),
        flight_controller=_flight_controller,
        cautions=_cautions,
        left_out=(
            "MPC_THR_HOVER: the model's hover throttle is only a rough guide, and PX4 estimates its own.",
            "Feedforward, filters, the thrust curve and limits: they stay as you have them.",
        ),
    )


RELEASES = (
    _release("1.14", 6.5, 30.0, None, "1.11", "1.12", "1.13"),
    _release("1.15", 6.5, 30.0, None),
    _release("1.16", 6.5, 20.0, 2.0),
    _release("1.17", 4.0, 20.0, 2.0),
)
