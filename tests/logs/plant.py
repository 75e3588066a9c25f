"""A known craft under a PID, flown step by step. It shares no code with the package."""

import math
from functools import cache
from typing import NamedTuple

import control
import numpy as np
from scipy import signal


class Truth(NamedTuple):
    gains: tuple  # G of roll, pitch and yaw, per unit of the firmware's output
    lag_s: float
    delay_steps: int
    lead_s: float  # of yaw
    pids: tuple  # output per rad/s, per rad, and per rad/s²
    rate_hz: int
    angle_kp: float = 0.0  # With one, the stick asks for an angle.
    hover: float = 0.3

    @property
    def delay_s(self):
        """With the half step that holding the output costs."""
        return (self.delay_steps + 0.5) / self.rate_hz

    def response(self, axis, hz):
        s = 2j * np.pi * hz
        lead = 1 + self.lead_s * s * (axis == 2)
        return self.gains[axis] * lead * np.exp(-s * self.delay_s) / (s * (self.lag_s * s + 1))


def betaflight_pid(p, i, d):
    return tuple(math.degrees(one) / 1000 for one in (0.032029 * p, 0.244381 * i, 0.000529 * d))


RACER = Truth(
    (1700, 1400, 300),
    0.02,
    4,
    0.06,
    (betaflight_pid(45, 80, 30), betaflight_pid(47, 84, 34), betaflight_pid(45, 200, 0)),
    1000,
)
LIFTER = Truth((150, 140, 25), 0.04, 5, 0.2, ((0.15, 0.2, 0.003), (0.15, 0.2, 0.003), (0.3, 0.1, 0.0)), 400, 5.0, 0.45)


class Flown(NamedTuple):
    """Arrays have a row for each axis."""

    time: np.ndarray
    rates: np.ndarray  # rad/s
    output: np.ndarray
    setpoint: np.ndarray  # rad/s
    wanted_angle: np.ndarray
    throttle: np.ndarray
    p: np.ndarray  # the P and D terms in the output
    d: np.ndarray


def sweep_of(truth, time, axis):
    each_s = (time[-1] - 8) / 3
    since = time - 4 - axis * each_s
    wave = signal.chirp(since.clip(0, each_s), 0.5, each_s, truth.rate_hz / 12, "log", phi=-90)
    return wave * ((since > 0) & (since < each_s))


@cache
def fly(truth, seed=0, duration_s=60, taps=(1, 1, 1), gusts=1.0, sweep=None):
    """On the ground for two seconds at each end. In between, each axis gets random taps times its `taps`.

    With a `sweep` of "setpoint" or "output", a chirp is added there on each axis in turn.
    """
    rng, dt, count = np.random.default_rng(seed), 1 / truth.rate_hz, round((duration_s + 4) * truth.rate_hz)
    time, rows = np.arange(count) * dt, []
    airborne = (time > 2) & (time < duration_s + 2)
    throttle = np.where(airborne, truth.hover * (1 + 0.25 * np.sin(0.5 * time) * (not truth.angle_kp)), 0.06)

    def smooth(values, hz):
        return signal.lfilter(*signal.butter(2, hz, fs=truth.rate_hz), values)

    for axis in range(3):
        holds = (rng.uniform(0.08, 0.4, count) * truth.rate_hz * (2 if truth.angle_kp else 1)).astype(int)[
            : count // 20
        ]
        stick = smooth(np.repeat(rng.uniform(-1, 1, len(holds)), holds)[:count] * airborne * taps[axis], 25)
        stick *= (0.12 if truth.angle_kp else 1.5) * (0.4 if axis == 2 else 1)
        chirp = sweep_of(truth, time, axis) if sweep else np.zeros(count)
        gust = smooth(rng.normal(0, gusts * (0.08 if truth.angle_kp else 0.12), count), 15) * airborne
        lead = truth.lead_s * (axis == 2)
        (moves,), poles, _ = signal.cont2discrete(
            (np.trim_zeros([truth.gains[axis] * lead, truth.gains[axis]], "f"), [truth.lag_s, 1, 0]), dt
        )
        (kp, ki, kd), share = truth.pids[axis], dt / (dt + 1 / (2 * np.pi * (30 if truth.angle_kp else 70)))
        boost = (
            np.sqrt(signal.lfilter([dt / 0.03], [1, dt / 0.03 - 1], throttle) / truth.hover)
            if axis < 2 and not truth.angle_kp
            else np.ones(count)
        )
        queue, pushes, rates = [0.0] * truth.delay_steps, [0.0, 0.0], [0.0, 0.0]
        angle = integral = slope = seen = 0.0
        moves, poles, row = moves.tolist(), poles.tolist(), []
        for added, wanted, push, noise, more in zip(
            chirp.tolist(),
            stick.tolist(),
            gust.tolist(),
            rng.normal(0, 0.01, count).tolist(),
            boost.tolist(),
            strict=True,
        ):
            rate = moves[1] * pushes[0] + moves[2] * pushes[1] - poles[1] * rates[0] - poles[2] * rates[1]
            slope, seen, angle = slope + share * ((rate + noise - seen) / dt - slope), rate + noise, angle + rate * dt
            setpoint = truth.angle_kp * (wanted - angle) if truth.angle_kp else wanted
            setpoint += added * (sweep == "setpoint")
            integral += (setpoint - seen) * dt
            output = kp * (setpoint - seen) + ki * integral - kd * slope + 0.1 * added * (sweep == "output")
            queue.append(output * more)
            pushes, rates = [queue.pop(0) + push, pushes[0]], [rate, rates[0]]
            row.append((seen, output, setpoint, wanted, kp * (setpoint - seen), -kd * slope))
        rows.append(np.transpose(row))
    *signals, p, d = np.swapaxes(rows, 0, 1)
    return Flown(time, *signals, throttle, p, d)


def scaled(truth, p=1.0, d=1.0, gain=1.0):
    """The same craft with P and I, D, or its own gain multiplied."""
    pids = tuple((p * kp, p * ki, d * kd) for kp, ki, kd in truth.pids)
    return truth._replace(pids=pids, gains=tuple(gain * one for one in truth.gains))


def true_margins(truth, axis=0, pid=None):
    """The phase margin in degrees and the gain margin in dB, by python-control."""
    (kp, ki, kd), s = pid or truth.pids[axis], 1j * np.geomspace(1, 900, 900)
    controller = kp + ki / s + kd * s / (1 + s / (2 * np.pi * (30 if truth.angle_kp else 70)))
    loop = controller * truth.response(axis, s.imag / (2 * np.pi))
    gain, phase, *_ = control.stability_margins(control.frd(loop, s.imag))
    return phase, 20 * math.log10(gain)
