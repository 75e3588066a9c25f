"""What a flight controller adds to a loop besides its gains: a rate, a delay, low-pass filters and notches."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from quadlab.base.numeric import Complex

# First-order stages in each kind of filter. "butter" is a second-order Butterworth.
ORDERS = {"pt1": 1, "pt2": 2, "pt3": 3, "butter": 2}
MOST_FILTERS = 2  # low-passes in one chain, and as many notches
CUTOFF_RANGE_HZ = (0.1, 5000.0)
QUALITY_RANGE = (0.01, 1000.0)
MOST_TRACKING_S = 0.05

Section = tuple[float, float, float, float, float]  # b0, b1, b2, a1, a2


class LowPass(NamedTuple):
    kind: str
    hz: float  # where the whole filter is 3 dB down

    @property
    def pole_hz(self) -> float:
        """The corner of each equal stage."""
        return self.hz / math.sqrt(2 ** (1 / ORDERS[self.kind]) - 1)

    @property
    def delay_s(self) -> float:
        """How long it holds back a slow signal."""
        if self.kind == "butter":
            return math.sqrt(2) / (math.tau * self.hz)
        return ORDERS[self.kind] / (math.tau * self.pole_hz)

    @property
    def text(self) -> str:
        return f"{self.kind}:{self.hz:.5g}"


class Notch(NamedTuple):
    hz: float
    quality: float  # Q: the centre over the width between the 3 dB points

    @property
    def delay_s(self) -> float:
        """How long it holds back a signal well below its centre."""
        return 1 / (math.tau * self.hz * self.quality)

    @property
    def text(self) -> str:
        return f"notch:{self.hz:.5g}:{self.quality:.4g}"


Chain = tuple[LowPass | Notch, ...]


@dataclass(frozen=True, kw_only=True)
class FlightController:
    rate_hz: float
    delay_s: float  # sensor to motor, apart from the filters and the half step that holding an output costs
    # The part of `delay_s` that stands for notches which follow the rotors. Only their lag is modelled.
    tracking_s: float | None = None
    gyro: Chain = ()
    dterm: Chain = ()  # on D alone, after the gyro filters
    setpoint: Chain = ()  # on the roll and pitch rates that the angle loop asks for
    output_hz: tuple[float, float, float] = (0.0, 0.0, 0.0)  # first-order, on each rate loop's output; 0 is off
    output_on_p_only: bool = False
    d_on_error: bool = False

    @property
    def dt(self) -> float:
        return 1.0 / self.rate_hz

    @property
    def filters_text(self) -> str:
        """All but the rate and the hardware's delay, as the text that `with_filters` reads."""
        chains = {"gyro": self.gyro, "dterm": self.dterm, "setpoint": self.setpoint}
        words = [f"{name}:{one.text}" for name, chain in chains.items() for one in chain]
        if self.tracking_s is not None:
            words.append(f"{_TRACKING}{1000 * self.tracking_s:.3g}")
        words += [f"{axis}:pt1:{hz:.5g}" for axis, hz in zip(_AXES, self.output_hz, strict=True) if hz]
        words += ["p-only"] * self.output_on_p_only + ["d-on-error"] * self.d_on_error
        return ",".join(words) or "none"

    def with_tracking(self, delay_s: float) -> "FlightController":
        """The same hardware, with tracking notches that add up to this delay."""
        delay_s = float(f"{min(delay_s, MOST_TRACKING_S):.3g}")  # as `filters_text` holds it
        hardware_s = self.delay_s - (self.tracking_s or 0)
        return replace(self, delay_s=round(hardware_s + delay_s, 9), tracking_s=delay_s)

    def with_filters(self, text: str) -> "FlightController":
        """The same hardware with other filters, as in "gyro:pt1:250,gyro:notch:100:0.7,yaw:pt1:2".

        Tracking notches stay as they are, unless the text gives their delay, as in "notches:delay:1.5".
        """
        chains: dict[str, Any] = dict.fromkeys(("gyro", "dterm", "setpoint", *_AXES), ())
        words, changed = [word.strip() for word in text.lower().split(",")], self
        for word in words:
            if word.startswith(_TRACKING):
                ends = (0, 1000 * MOST_TRACKING_S)
                changed = self.with_tracking(_number(word.removeprefix(_TRACKING), "the delay in ms", ends) / 1000)
            elif word not in ("none", "p-only", "d-on-error"):
                place, new = _read_filter(word, list(chains))
                chains[place] += (new,)
                if place in _AXES and (len(chains[place]) > 1 or not new.text.startswith("pt1")):
                    raise ValueError(f"{place} takes a single pt1 filter")
                if sum(type(one) is type(new) for one in chains[place]) > MOST_FILTERS:
                    raise ValueError(f"{place} takes at most {MOST_FILTERS} filters, and as many notches")
        roll, pitch, yaw = (sum(low.hz for low in chains.pop(axis)) for axis in _AXES)
        return replace(
            changed,
            **chains,
            output_hz=(roll, pitch, yaw),
            output_on_p_only="p-only" in words,
            d_on_error="d-on-error" in words,
        )


_AXES = ("roll", "pitch", "yaw")
_TRACKING = "notches:delay:"
_FORM = "write each filter as place:kind:hertz, such as gyro:pt1:250, and a notch as place:notch:hertz:Q"


def _read_filter(word: str, places: list[str]) -> tuple[str, LowPass | Notch]:
    parts = word.split(":")
    if len(parts) != (4 if "notch" in parts else 3):
        raise ValueError(_FORM)
    place, kind, hz, *quality = parts
    kinds = [*ORDERS, "notch"]
    if place not in places or kind not in kinds:
        raise ValueError(f"a filter's place is one of {', '.join(places)}, and its kind one of {', '.join(kinds)}")
    cutoff = _number(hz, "a cutoff in Hz", CUTOFF_RANGE_HZ)
    return place, Notch(cutoff, _number(quality[0], "Q", QUALITY_RANGE)) if quality else LowPass(kind, cutoff)


def _number(text: str, what: str, ends: tuple[float, float]) -> float:
    try:
        value = float(text)
    except ValueError:
        raise ValueError(_FORM) from None
    if not ends[0] <= value <= ends[1]:
        raise ValueError(f"{what} lies between {ends[0]:g} and {ends[1]:g}")
    return value


def smoothing(hz: float, dt: float) -> float:
    """How far a first-order filter moves toward its input in one step. 0 Hz means no filter."""
    return dt / (dt + 1 / (math.tau * hz)) if hz else 1.0


def low_passes(chain: Chain) -> tuple[LowPass, ...]:
    return tuple(one for one in chain if isinstance(one, LowPass))


def sections(chain: Chain, dt: float) -> list[Section]:
    """A chain as second-order sections. The flight runs these, and the margins are computed from the same ones."""
    lows = low_passes(chain)
    found = [_butterworth(low.hz, dt) for low in lows if low.kind == "butter"]
    found += [_notch(one, dt) for one in chain if isinstance(one, Notch)]
    stages = [smoothing(low.pole_hz, dt) for low in lows if low.kind != "butter" for _ in range(ORDERS[low.kind])]
    for a, b in zip(stages[::2], [*stages[1::2], 1.0], strict=False):
        found.append((a * b, 0.0, 0.0, a + b - 2, (1 - a) * (1 - b)))
    return found


def response(chain: Chain, dt: float, z: Complex) -> Complex:
    total = z**0
    for b0, b1, b2, a1, a2 in sections(chain, dt):
        total = total * ((b0 * z + b1) * z + b2) / ((z + a1) * z + a2)
    return total


def _warped(hz: float, dt: float) -> float:
    return math.tan(math.pi * min(hz * dt, 0.45))  # A cutoff must stay below half the sample rate.


def _notch(notch: Notch, dt: float) -> Section:
    warped = _warped(notch.hz, dt)
    scale = 1 / (1 + warped / notch.quality + warped**2)
    gain, middle = (1 + warped**2) * scale, 2 * (warped**2 - 1) * scale
    return gain, middle, gain, middle, 2 * gain - 1


def _butterworth(hz: float, dt: float) -> Section:
    warped = _warped(hz, dt)
    scale = 1 / (1 + math.sqrt(2) * warped + warped**2)
    gain = warped**2 * scale
    return gain, 2 * gain, gain, 2 * (warped**2 - 1) * scale, (1 - math.sqrt(2) * warped + warped**2) * scale
