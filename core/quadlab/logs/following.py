"""Whether a rate loop's output followed the gains that its log gives.

The output is regressed on what P and D should have made. Feedforward and filters on the setpoint can spoil that, so it
is also tried with all that goes with the setpoint taken out. What is left then is the answer to gusts, which P and D
alone decide. That settles it, unless there are too few gusts to rise above the noise.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from quadlab.base.numeric import Complex, clamp
from quadlab.firmware.convert import Conversion
from quadlab.firmware.files.reading import ParsedConfig
from quadlab.firmware.loops import term_responses
from quadlab.logs.flight import Flight
from quadlab.logs.spectra import Spectra, spectra_of, window_s
from quadlab.logs.track import Track, stepped
from quadlab.model.gains import AXES
from quadlab.model.names import RATE_LOOPS
from quadlab.model.vehicle import Vehicle

FEWEST_WINDOWS, MOST_WINDOWS = 8, 600
BAND = 25  # times the inverse of a window's length: 25 Hz on Betaflight
HIGHEST_SHARE = 0.2  # of the log's rate
P_TOLERANCE, D_TOLERANCE, LEAST_EXPLAINED = 0.15, 0.22, 0.5
CONCLUSIVE = 0.95  # of the answer to gusts explained
LEAST_PART = 0.05  # A term with less than this share of the output's power is not judged.
COMPENSATION_RANGE = (0.8, 1.4)
OTHER_GAINS = {
    "betaflight": "Log the PID terms too, and fly without changing a gain or a profile.",
    "px4": "Other gains were flown, as during Autotune. Save the gains, and fly a new log on them.",
    "ardupilot": "Other gains were flown, as after AutoTune or under a slew limit. Save the gains, and fly a new log.",
}


class Following(NamedTuple):
    """The flown P and D, as multiples of the logged gains. One that is too small to judge is None."""

    p: float | None
    d: float | None
    explained: float  # the share of the output's power that they account for

    def is_within(self, scale: float, peak_ratio: float) -> bool:
        """Whether the gains were flown at this scale. Noise biases the shares, so they get room for what it hides."""
        room = max(self.explained, LEAST_EXPLAINED)
        pairs = ((self.p, 1 + P_TOLERANCE, 1.0), (self.d, 1 + D_TOLERANCE, peak_ratio))
        return self.explained > LEAST_EXPLAINED and all(
            room / most < share / scale < peak * most / room for share, most, peak in pairs if share is not None
        )


def output_scale(conversion: Conversion, axis: str) -> float:
    """One unit of a firmware's own output, as mixer output on each motor. A Blackbox log gives the latter."""
    return 1.0 if conversion.release.firmware == "betaflight" else conversion.release.scales[RATE_LOOPS[axis].slots[0]]


def check_gains(
    flight: Flight, settings: ParsedConfig, track: Track, conversion: Conversion, logged_hz: float
) -> tuple[float, dict[str, str]]:
    """The factor that voltage compensation has put on the output, and why an axis did not follow its gains."""
    release, setup = conversion.release, conversion.setup
    # Where the log lacks a gain there are no margins to doubt, and the plant does not depend on the gains.
    judged = [axis for axis in AXES if axis not in settings.unjudged]
    tried = {axis: _following(track, axis, conversion, logged_hz) for axis in judged}
    flown = {axis: estimates[0] for axis, estimates in tried.items() if estimates}
    shares = [share for one in flown.values() for share in (one.p, one.d) if share is not None]
    scale = (
        clamp(float(np.median(shares)), *COMPENSATION_RANGE) if shares and flight.compensation.scales_output else 1.0
    )
    reasons, resting, peaks = {}, release.numbers(setup), release.peaks(setup)
    for axis, one in flown.items():
        slot = RATE_LOOPS[axis].slots[2]
        peak_ratio = peaks[slot] / resting[slot] if resting[slot] and slot in peaks else 1.0
        if not any(estimate.is_within(scale, peak_ratio) for estimate in tried[axis]):
            terms = [f"{name} acts as {share:.1f} times" for name, share in (("P", one.p), ("D", one.d)) if share]
            seen = f": {' and '.join(terms)} its logged value" if terms and one.explained > LEAST_EXPLAINED else ""
            reasons[axis] = f"The output does not follow the logged gains{seen}. {OTHER_GAINS[flight.firmware]}"
    return scale, reasons | dict(flight.unfollowed)


def with_resting_d(settings: ParsedConfig, track: Track, like: Vehicle, logged_hz: float) -> ParsedConfig:
    """Where a header lacks the resting D, the one that flew is a far better guess than stock."""
    release, estimates = settings.release, {}
    for axis in AXES:
        slot = RATE_LOOPS[axis].slots[2]
        if (name := release.resting.get(slot)) in settings.unlogged and settings.numbers.get(slot):
            conversion = Conversion(release, settings.setup, like)
            for one in _following(track, axis, conversion, logged_hz)[:1]:
                estimates[str(name)] = int(
                    clamp(round((one.d or 1) * settings.numbers[slot]), 1, release.settings[str(name)].high)
                )
    return replace(settings, estimates=estimates) if estimates else settings


def _following(track: Track, axis: str, conversion: Conversion, logged_hz: float) -> list[Following]:
    """The estimates that count, the best first. There are none if there is too little flight to tell."""
    length_s = window_s(conversion.release.firmware)
    index, has_terms = AXES.index(axis), track.feedback is not None
    output = (track.output if track.feedback is None else track.feedback)[index]
    highest_hz = min(BAND / length_s, HIGHEST_SHARE * logged_hz)

    def spectra_with(signal: Any) -> Spectra:
        signals = (track.sticks[index], track.setpoint[index], signal, track.rates[index])
        return spectra_of(track, signals, length_s, highest_hz, MOST_WINDOWS)

    spectra = spectra_with(output)
    if len(spectra.starts) < FEWEST_WINDOWS:
        return []
    p, i, d = _responses(track, spectra, axis, conversion, length_s)
    damping = -d * spectra.rates
    if track.acceleration is not None:  # In a slow log, vibration that has folded down cannot be differentiated.
        logged = spectra_with(track.acceleration[index]).output
        damping = -conversion.release.numbers(conversion.setup)[RATE_LOOPS[axis].slots[2]] * logged
    error, setup = spectra.setpoint - spectra.rates, conversion.setup
    forward = 0 if has_terms else conversion.release.stick_path(setup, axis).per_rate / output_scale(conversion, axis)
    rows = np.array([spectra.output - forward * spectra.setpoint, (p if has_terms else p + i) * error, damping])
    # A few violent windows would otherwise decide, in which D is at its peak and the motors saturate.
    power = (np.abs(rows[1:]) ** 2).sum(axis=(0, 2))[:, None]
    weights = 1 / np.sqrt(power + power.mean() + 1e-30)
    rows, setpoint = weights * rows, weights * spectra.setpoint
    in_gusts = _regressed(_without(_without(rows, setpoint), _without(weights * spectra.sticks, setpoint)))
    both = sorted([in_gusts, _regressed(rows)], key=lambda one: -one.explained)
    return [in_gusts] if in_gusts.explained > CONCLUSIVE else both


def _regressed(rows: Complex) -> Following:
    """The rows are the output, and what P and D should have made."""
    flown, *terms = rows.reshape(3, -1).view(float)
    shares, powers = np.linalg.lstsq(np.transpose(terms), flown, rcond=1e-6)[0], np.square(terms).sum(axis=1)
    p, d = (
        float(one) if power > LEAST_PART * powers.sum() else None for one, power in zip(shares, powers, strict=True)
    )
    left = flown - shares @ terms
    return Following(p, d, 1 - float(left @ left / (flown @ flown + 1e-30)))


def _responses(track: Track, spectra: Spectra, axis: str, conversion: Conversion, length_s: float) -> Any:
    """P, I and D in each window. On Betaflight they follow the throttle."""
    if conversion.release.firmware != "betaflight":
        return np.array(term_responses(conversion, axis, spectra.hz)) / output_scale(conversion, axis)
    sums, length = np.cumsum(track.throttle, dtype=float), round(length_s * track.rate_hz) // 2
    means = (sums[spectra.starts + 3 * length // 2] - sums[spectra.starts + length // 2]) / length
    speeds, places = np.unique(stepped(means), return_inverse=True)
    found = np.array([term_responses(conversion.at_speed(speed), axis, spectra.hz) for speed in speeds.tolist()])
    return found[places].swapaxes(0, 1)


def _without(rows: Complex, cause: Complex) -> Complex:
    """At each frequency, what is left of the windows once all that goes with `cause` is taken out."""
    power = (np.abs(cause) ** 2).sum(axis=0)
    return rows - cause * (rows * cause.conj()).sum(axis=-2, keepdims=True) / (
        power + 1e-12 * (np.abs(rows) ** 2).mean() + 1e-30
    )
