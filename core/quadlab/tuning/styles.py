"""The tuner's three styles."""

from typing import NamedTuple


class Style(NamedTuple):
    phase_deg: float
    gain_db: float
    noise: float  # multiples of the stock tune's
    rate: float  # the most rate P and D, in multiples of the stock tune's
    angle: float  # the most angle gain, likewise
    full_effort_m: float  # the position error at which P alone may ask for all the tilt or thrust there is
    in_hand: tuple[float, float] = (1.0, 1.0)  # times the degrees and dB that attitude keeps with two errors


STYLES = {
    "smooth": Style(50.0, 9.0, 0.85, 1.0, 1.5, 1.3, (1.8, 1.8)),
    "balanced": Style(45.0, 6.0, 1.0, 1.2, 2.0, 1.0),
    "sharp": Style(45.0, 6.0, 1.5, 1.45, 2.5, 0.9, (1.0, 0.2)),
}
USUAL_STYLE, QUIET_STYLE, NOISY_STYLE = "balanced", "smooth", "sharp"
MEASURED_NOISE = 1.25  # the most that a step may leave of a measured craft's, once its motors come down cool
COMPLAINTS = {  # what a pilot may find wrong, by the style that answers it
    "smooth": "Hot motors",
    "balanced": "Wobble, or nothing",
    "sharp": "Feels soft",
}


def for_a_measured_craft(style: Style, motors_cool: bool) -> Style:
    """No log shows heat, so more noise than was flown takes the pilot's word."""
    return style._replace(noise=min(style.noise, MEASURED_NOISE if motors_cool else 1.0))
