"""How a firmware's numbers answer in time: to a flick of the stick, and to a step of the wanted angle.

Both come from the same frequency responses as the margins.
"""

import math
from typing import NamedTuple

import numpy as np

from quadlab.analysis.margins import Response
from quadlab.analysis.plant import Plant
from quadlab.base.numeric import Array
from quadlab.firmware.convert import Conversion
from quadlab.firmware.loops import attitude_loops, plants_of, rate_pid
from quadlab.firmware.releases.release import FirmwareGains

POINTS = 3000
FLICK_DEG_S, FLICK_S = 200.0, 0.05  # The stick asks for this rate, and takes this long to get there.
STICK_WATCHED_S = 1.5
STEP_ROLL_OFF_HZ = 40.0
RELAX_DEG_S = 40.0  # I-term relax shuts the integrator once the wanted rate runs this far ahead of its low-pass.
_RELAX_ROUNDS = 30


class StickResponse(NamedTuple):
    time: Array  # s
    stick: Array  # the rate that the stick asks for, °/s
    rate: Array  # the craft's, °/s

    @property
    def overshoot_pct(self) -> float:
        return max(0.0, 100 * (float(self.rate.max()) / FLICK_DEG_S - 1))

    @property
    def delay_s(self) -> float:
        """How long after the stick the craft reaches half of the rate, or at most the time that is watched."""
        return float(np.interp(FLICK_DEG_S / 2, np.maximum.accumulate(self.rate), self.time)) - FLICK_S / 2


def stick_response(conversion: Conversion, numbers: FirmwareGains, axis: str) -> StickResponse | None:
    """A flick in acro mode, with feedforward, I-term relax and the acceleration limit. None if the loop is unstable."""
    plant, path = plants_of(conversion, points=POINTS)[axis], conversion.release.stick_path(conversion.setup, axis)
    loop = attitude_loops(plant, conversion, numbers, axis).nested[0]
    if not loop.margins.stable:
        return None
    dt = plant.flight_controller.dt
    time = np.arange(round(STICK_WATCHED_S / dt), dtype=np.float64) * dt
    stick = FLICK_DEG_S * np.minimum(time / FLICK_S, 1)
    wanted = np.minimum(stick, min(math.degrees(path.most_acceleration), 1e9) * time)
    to_rate = plant.motors[axis] * plant.integrals[0] / (1 + loop.open_loop)
    by_wanted, by_command = (
        _impulse(plant, one)[: len(time)] for one in (loop.forward * _unfiltered(plant, axis) * to_rate, to_rate)
    )
    feedforward = path.per_rate * wanted + path.per_acceleration * np.diff(wanted, append=wanted[-1]) / dt
    rate = linear = _convolved(by_wanted, wanted) + _convolved(by_command, conversion.authority(axis) * feedforward)
    if path.relax_hz:
        # What the relax keeps from the integrator is taken off the command. It depends on the rate, so iterate.
        ahead = wanted - _convolved(
            np.diff(-np.exp(-math.tau * path.relax_hz * np.append(time, time[-1] + dt))), wanted
        )
        withheld, ki = np.minimum(np.abs(ahead) / RELAX_DEG_S, 1), rate_pid(conversion, numbers, axis)[1]
        for _ in range(_RELAX_ROUNDS):
            error = withheld * (wanted - rate)
            rate = linear - _convolved(by_command, ki * dt * (np.cumsum(error) - error))
    return StickResponse(time, stick, rate)


def half_step_s(conversion: Conversion, numbers: FirmwareGains, axis: str) -> float | None:
    """When the gyro has made half of a step in the setpoint, as a log's step response shows it. None if unstable."""
    plant, path = plants_of(conversion, points=POINTS)[axis], conversion.release.stick_path(conversion.setup, axis)
    loop = attitude_loops(plant, conversion, numbers, axis).nested[0]
    if not loop.margins.stable:
        return None
    feedforward = conversion.authority(axis) * (path.per_rate + path.per_acceleration * plant.s)
    to_gyro = plant.gyro * plant.motors[axis] * plant.integrals[0] / (1 + loop.open_loop)
    closed = (loop.forward * _unfiltered(plant, axis) + feedforward) * to_gyro
    impulse, dt = _impulse(plant, closed * step_roll_off(plant.omega / math.tau)), plant.flight_controller.dt
    before = round(0.05 / dt)  # The roll-off spreads the response to both sides.
    rising = np.maximum.accumulate(np.cumsum(np.roll(impulse, before)) - np.roll(impulse, before) / 2)
    return (float(np.interp(0.5, rising, np.arange(len(rising)))) - before) * dt


def step_roll_off(hz: Array) -> Array:
    """A log's step response is cut off at STEP_ROLL_OFF_HZ, since sticks move too little above that."""
    return 1 / (1 + (hz / STEP_ROLL_OFF_HZ) ** 8)


def _unfiltered(plant: Plant, axis: str) -> Response | float:
    """Betaflight's filter on the wanted rate belongs to its angle mode. ArduPilot's is always there."""
    return 1 if plant.flight_controller.d_on_error or axis == "yaw" else 1 / plant.setpoint


def angle_step(conversion: Conversion, numbers: FirmwareGains, axis: str) -> tuple[Array, Array] | None:
    """Time, and the angle after a unit step of the wanted one, from feedback alone. None if a loop is unstable."""
    plant = plants_of(conversion, points=POINTS)[axis]
    loop = attitude_loops(plant, conversion, numbers, axis)
    if not loop.margins.stable:
        return None
    angle = np.cumsum(_impulse(plant, loop.closed * plant.integrals[1]))
    return np.arange(len(angle), dtype=np.float64) * plant.flight_controller.dt, angle


def _impulse(plant: Plant, response: Response) -> Array:
    dt = plant.flight_controller.dt
    samples = 2 ** math.ceil(math.log2(16 / dt))  # long enough for the slow tail of an I term not to wrap around
    return np.fft.irfft(np.interp(math.tau * np.fft.rfftfreq(samples, dt), plant.omega, response))


def _convolved(impulse: Array, signal: Array) -> Array:
    size = 2 ** math.ceil(math.log2(2 * len(signal)))
    return np.fft.irfft(np.fft.rfft(impulse, size) * np.fft.rfft(signal, size))[: len(signal)]
