"""A flight's signals on one even grid of time, with the stretches that are fit to measure on."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadlab.base.numeric import Array
from quadlab.logs.flight import MOST_SAMPLES, TERM_UNIT, Signal, Signals

SLOWEST_KEPT_HZ = 400  # A faster log is averaged down to between this and twice this.
GAP_STEPS = 2.5  # Samples this many of their usual steps apart have a gap between them.
LIFTING = 0.5  # of the usual throttle: the craft has left the ground once it has had this much
IDLE = 0.1  # of full throttle
SETTLING_S = 1.0  # after take-off, and before landing
IMPACT_RAD_S, IMPACT_S, AROUND_IMPACT_S = np.radians(250), 0.05, 0.5
GYRO_LIMIT_RAD_S = np.radians(1900)
STILL_RAD_S = np.radians(3)
THROTTLE_STEP = 0.1  # The filters and TPA are taken at throttles this far apart.
MOTOR_AT_THE_TOP = 0.995  # of its range


class Track(NamedTuple):
    """Arrays have a row for each axis."""

    rate_hz: float
    rates: NDArray[np.float32]
    output: NDArray[np.float32]
    setpoint: NDArray[np.float32]
    sticks: NDArray[np.float32]
    throttle: NDArray[np.float32]  # a single row, as `time` is
    time: Array
    usable: NDArray[np.bool_]
    feedback: NDArray[np.float32] | None = None  # the logged P and D terms together, in mixer output
    acceleration: NDArray[np.float32] | None = None

    @property
    def usable_s(self) -> float:
        return np.count_nonzero(self.usable) / self.rate_hz

    def during(self, spans: Iterable[tuple[float, float]]) -> "Track":
        """The same, but usable only between these pairs of times."""
        inside = np.zeros(len(self.time), bool)
        for span in spans:
            inside[slice(*np.searchsorted(self.time, span))] = True
        return self._replace(usable=self.usable & inside)

    def logged_windows(self, signal: Signal, length: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Usable windows of a signal at its own rate, half overlapping: their starts, and their middles here."""
        starts = np.arange(0, len(signal.time) - length, length // 2)
        begins, ends = signal.time[starts], signal.time[starts + length]
        first, last = (np.searchsorted(self.time, one).clip(max=len(self.time) - 1) for one in (begins, ends))
        is_whole = (ends - begins) * signal.rate_hz < 1.04 * length + GAP_STEPS
        sound = self.usable[first] & self.usable[last] & is_whole & (ends <= self.time[-1])
        return starts[sound], (first + last)[sound] // 2

    def window_starts(self, length: int) -> NDArray[np.intp]:
        """Where windows of this many samples start, a quarter of it apart, if all that they hold is usable."""
        long = [(first, last) for first, last in runs(self.usable) if last - first >= length]
        return np.concatenate([np.empty(0, int), *(np.arange(a, b - length + 1, max(1, length // 4)) for a, b in long)])


def runs(flags: NDArray[np.bool_]) -> list[list[int]]:
    """Where each stretch of set flags starts, and the place after its end."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


def even_track(signals: Signals, logged_hz: float) -> Track:
    rate_hz = logged_hz / max(1, int(logged_hz / SLOWEST_KEPT_HZ))
    first, last = (signals.rates.time[end] for end in (0, -1))
    lifted = signals.throttle.time[signals.throttle.values[0] > IDLE]
    first = max(first, lifted[0] - 1) if len(lifted) else first
    time = first + np.arange(max(1, min(int((last - first) * rate_hz), MOST_SAMPLES)), dtype=float) / rate_hz
    rates, output, setpoint, sticks, (throttle,) = (_resampled(one, time, rate_hz) for one in signals[:5] if one)

    def share(flags: Any, seconds: float) -> Any:
        """How much of the time around each sample a flag is set."""
        half = max(1, round(seconds * rate_hz / 2))
        sums = np.pad(np.cumsum(flags, dtype=float), (half + 1, 0))
        sums = np.pad(sums, (0, half), "edge")
        return (sums[2 * half + 1 :] - sums[: -2 * half - 1]) / (2 * half + 1)

    powered = throttle[throttle > IDLE]
    lifting = np.flatnonzero(share(throttle, 0.5) > max(IDLE, LIFTING * np.median(powered) if len(powered) else 0))
    grounded = np.ones(len(time), bool)
    if len(lifting):
        grounded[lifting[0] + 1 : lifting[-1]] = False
    grounded |= share((throttle < IDLE) & (np.abs(rates).max(axis=0) < STILL_RAD_S), 1.0) > 0.9
    if signals.landed:
        latest = np.maximum(np.searchsorted(signals.landed.time, time, "right") - 1, 0)
        grounded |= signals.landed.values[0, latest] > 0
    hit = share(np.abs(setpoint - rates).max(axis=0) > IMPACT_RAD_S, IMPACT_S) > 0.999
    hit |= np.abs(rates).max(axis=0) > GYRO_LIMIT_RAD_S
    spoilt = (share(grounded, 2 * SETTLING_S) > 0) | (share(hit, 2 * AROUND_IMPACT_S) > 0)
    for signal in (signals.rates, signals.output):
        spoilt |= _in_gaps(signal, time)
    logged = signals.terms and signals.terms.feedback
    feedback = None if logged is None else TERM_UNIT * _resampled(signals.rates._replace(values=logged), time, rate_hz)
    acceleration = _resampled(signals.acceleration, time, rate_hz) if signals.acceleration else None
    return Track(rate_hz, rates, output, setpoint, sticks, throttle, time, ~spoilt, feedback, acceleration)


def _resampled(signal: Signal, time: Array, rate_hz: float) -> NDArray[np.float32]:
    """Blocks of a faster signal are averaged first, so that motor noise does not fold down onto the response."""
    block = max(1, min(round(signal.rate_hz / rate_hz), len(signal.time)))
    count = len(signal.time) // block * block

    def averaged(row: Any) -> Any:
        return row[:count].reshape(-1, block).mean(axis=1)

    times, resampled = averaged(signal.time), np.zeros((len(signal.values), len(time)), np.float32)
    for row, values in zip(resampled, signal.values if count else (), strict=False):
        row[:] = np.interp(time, times, averaged(values))
    return resampled


def _in_gaps(signal: Signal, time: Array) -> NDArray[np.bool_]:
    gaps = np.flatnonzero(np.diff(signal.time) * signal.rate_hz > GAP_STEPS)
    opened = np.zeros(len(time) + 1, int)
    np.add.at(opened, np.maximum(np.searchsorted(time, signal.time[gaps]) - 1, 0), 1)
    np.add.at(opened, np.minimum(np.searchsorted(time, signal.time[gaps + 1]) + 1, len(time)), -1)
    return (np.cumsum(opened)[:-1] > 0) | (time < signal.time[0]) | (time > signal.time[-1])


def stepped(throttles: Array) -> Array:
    """Each throttle (0 to 1) at the nearest step above zero, so that windows can share one response of the filters."""
    return np.maximum(np.round(throttles / THROTTLE_STEP), 1) * THROTTLE_STEP
