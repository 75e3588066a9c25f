"""What windows of a flight show at each frequency: the plant's response, and the step response."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadlab.base.numeric import Array, Complex
from quadlab.firmware.responses import STEP_ROLL_OFF_HZ, step_roll_off
from quadlab.logs.track import Track, runs

WINDOWS_AT_ONCE = 256
OVERLAP_VARIANCE = 1.9  # A sum over Hann windows that overlap by three quarters varies this much more than over others.
# A sweep keeps this share of its power at one frequency, for so many windows, while that frequency moves so far.
NARROW, FEWEST_SWEPT, LEAST_SWEPT_RATIO = 0.8, 12, 3.0


def window_s(firmware: str) -> float:
    """The length of a window. Craft on PX4 and ArduPilot are larger and slower."""
    return 1.0 if firmware == "betaflight" else 2.0


def transformed(values: Any, starts: Any, length: int, bins: slice) -> Complex:
    """The spectrum of each Hann window of a signal, as a row."""
    hann, rows = np.hanning(length + 1)[:-1], [np.empty((0, length // 2 + 1), complex)[:, bins]]
    for first in range(0, len(starts), WINDOWS_AT_ONCE):
        windows = np.lib.stride_tricks.sliding_window_view(values, length)[starts[first : first + WINDOWS_AT_ONCE]]
        rows.append(np.fft.rfft(hann * windows)[:, bins].copy())
    return np.concatenate(rows)


def hann_density(length: int, rate_hz: float) -> float:
    """From the squared size of such a spectrum to power per hertz."""
    return 2 / (rate_hz * 3 * length / 8)


def densities(values: Any, starts: Any, length: int, rate_hz: float) -> tuple[Array, NDArray[np.float32]]:
    """The frequencies, and each window's power per hertz."""
    hz: Any = np.fft.rfftfreq(length, 1 / rate_hz)
    some = np.array_split(starts, 1 + len(starts) // WINDOWS_AT_ONCE)
    rows = [(np.abs(transformed(values, one, length, slice(None))) ** 2).astype(np.float32) for one in some]
    return hz, np.float32(hann_density(length, rate_hz)) * np.concatenate(rows)


def differenced(values: Any) -> Array:
    return np.diff(values.astype(float), prepend=values[0])


class Spectra(NamedTuple):
    """A row for each window, and a column for each frequency. Each signal is differenced once."""

    hz: Array
    starts: NDArray[np.intp]  # on the track
    sticks: Complex
    setpoint: Complex
    output: Complex
    rates: Complex
    is_sweep: bool = False  # `sticks` then holds the sweep alone.


def spectra_of(
    track: Track, signals: Iterable[Any], length_s: float, highest_hz: float, most_windows: int = 10**9
) -> Spectra:
    """`signals` are on the track's grid: the sticks, the setpoint, the output and the rates."""
    length = round(length_s * track.rate_hz)
    hz: Any = np.fft.rfftfreq(length, 1 / track.rate_hz)
    bins = slice(*np.searchsorted(hz, [0.99 * 2 / length_s, 1.01 * highest_hz]))
    starts = track.window_starts(length + 2) + 2
    starts = starts[:: 1 + len(starts) // most_windows]
    sticks, wanted, outputs, answers = (transformed(differenced(one), starts, length, bins) for one in signals)
    return Spectra(hz[bins], starts, sticks, wanted, outputs, answers)


def plant_spectra(track: Track, axis: int, output: Any, length_s: float, highest_hz: float) -> Spectra:
    """The plant integrates, so the rate is differenced once more, or its slow part would leak over all."""
    signals = (track.sticks[axis], track.setpoint[axis], output, differenced(track.rates[axis]))
    spectra = spectra_of(track, signals, length_s, highest_hz)
    return spectra._replace(rates=spectra.rates / -np.expm1(-2j * np.pi * spectra.hz / track.rate_hz))


def swept(spectra: Spectra) -> Spectra | None:
    """The same with a sweep as the instrument, if the sticks or the setpoint hold one.

    A chirp that is added to the setpoint of a self-levelling craft shares it with feedback. But at each moment the
    sweep is at one frequency, where it outweighs that, so only those frequencies are kept.
    """
    hz = spectra.hz
    for source in (spectra.sticks, spectra.setpoint) if len(spectra.starts) > FEWEST_SWEPT else ():
        power = np.abs(source) ** 2
        peaks = hz[power.argmax(axis=1)][:, None]
        ridge = np.abs(hz - peaks) <= hz[0] + 0.2 * peaks
        is_narrow = (power * ridge).sum(axis=1) > NARROW * power.sum(axis=1)
        steps, is_swept = np.diff(np.log(peaks[:, 0])), np.zeros(len(peaks), bool)
        for sign in (1, -1):
            goes_on = is_narrow[1:] & is_narrow[:-1] & (sign * steps >= 0) & (np.abs(steps) < 0.5)
            for first, last in runs(goes_on):
                if last - first >= FEWEST_SWEPT and sign * steps[first:last].sum() > np.log(LEAST_SWEPT_RATIO):
                    is_swept[first : last + 1] = True
        if is_swept.any():
            sticks = np.where(ridge & is_swept[:, None], source, 0)
            return spectra._replace(sticks=sticks, is_sweep=True)
    return None


class StepResponse(NamedTuple):
    time: Array  # s
    response: Array  # the rate, as a share of a step in its setpoint

    @property
    def half_time_s(self) -> float | None:
        """When the rate has made half of the step, if it does."""
        rising = np.maximum.accumulate(self.response)
        return float(np.interp(0.5, rising, self.time)) if rising[-1] > 0.5 else None

    @property
    def overshoot_pct(self) -> float:
        return max(0.0, 100 * (float(self.response.max()) - 1))


def step_response(track: Track, axis: int, length_s: float) -> StepResponse | None:
    """From the setpoint to the gyro, with all that the firmware did in between, its feedforward too."""
    length = round(2 * length_s * track.rate_hz)
    if not len(starts := track.window_starts(length + 1) + 1):
        return None
    hz: Any = np.fft.rfftfreq(length, 1 / track.rate_hz)
    bins = slice(int(np.searchsorted(hz, 1.5 * STEP_ROLL_OFF_HZ)))
    sticks, wanted, rates = (
        transformed(differenced(one[axis]), starts, length, bins) for one in (track.sticks, track.setpoint, track.rates)
    )
    # A few violent moves would otherwise outweigh all the rest, and those saturate the motors.
    power = (np.abs(wanted) ** 2).sum(axis=1, keepdims=True)
    instrument = sticks.conj() / (power + power.mean() + 1e-30)
    asked, answered = (instrument * wanted).sum(axis=0), (instrument * rates).sum(axis=0)
    chance = OVERLAP_VARIANCE * (np.abs(instrument * rates) ** 2).sum(axis=0)
    # Where the sticks hardly moved, the ratio is only noise, and it fades to zero.
    closed = answered * asked.conj() / (np.abs(asked) ** 2 + chance * (hz[bins] > 2 / length_s) + 1e-30)
    impulse = np.fft.irfft(closed * step_roll_off(hz[bins]), length)
    before, after = round(0.05 * length_s * track.rate_hz), round(0.35 * length_s * track.rate_hz)
    sums = np.cumsum(np.roll(impulse, before)) - np.roll(impulse, before) / 2
    return StepResponse(np.arange(after + 1, dtype=float) / track.rate_hz, sums[before : before + after + 1])
