"""What a flight controller adds to a loop besides its gains: a rate, a delay and low-pass filters."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# First-order stages in each kind of filter. "butter" is a second-order Butterworth.
ORDERS = {"pt1": 1, "pt2": 2, "pt3": 3, "butter": 2}
MOST_FILTERS = 2  # in one chain
CUTOFF_RANGE_HZ = (0.1, 5000.0)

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


Chain = tuple[LowPass, ...]


@dataclass(frozen=True, kw_only=True)
class FlightController:
    rate_hz: float
    delay_s: float  # sensor to motor, apart from the filters and the half step that holding an output costs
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
        """All but the rate and the delay, as the text that `with_filters` reads."""
        chains = {"gyro": self.gyro, "dterm": self.dterm, "setpoint": self.setpoint}
        words = [f"{name}:{low.kind}:{low.hz:.5g}" for name, chain in chains.items() for low in chain]
        words += [f"{axis}:pt1:{hz:.5g}" for axis, hz in zip(_AXES, self.output_hz, strict=True) if hz]
        words += ["p-only"] * self.output_on_p_only + ["d-on-error"] * self.d_on_error
        return ",".join(words) or "none"

    def with_filters(self, text: str) -> "FlightController":
        """The same rate and delay with other filters, as in "gyro:pt1:250,dterm:butter:30,yaw:pt1:2"."""
        chains: dict[str, Any] = dict.fromkeys(("gyro", "dterm", "setpoint", *_AXES), ())
        words = [word.strip() for word in text.lower().split(",")]
        for word in words:
            if word not in ("none", "p-only", "d-on-error"):
                place, low_pass = _read_filter(word, list(chains))
                chains[place] += (low_pass,)
                if place in _AXES and (len(chains[place]) > 1 or low_pass.kind != "pt1"):
                    raise ValueError(f"{place} takes a single pt1 filter")
                if len(chains[place]) > MOST_FILTERS:
                    raise ValueError(f"{place} takes at most {MOST_FILTERS} filters")
        roll, pitch, yaw = (sum(low.hz for low in chains.pop(axis)) for axis in _AXES)
        return replace(
            self,
            **chains,
            output_hz=(roll, pitch, yaw),
            output_on_p_only="p-only" in words,
            d_on_error="d-on-error" in words,
        )


_AXES = ("roll", "pitch", "yaw")


def _read_filter(word: str, places: list[str]) -> tuple[str, LowPass]:
    try:
        place, kind, cutoff = word.split(":")
        hz = float(cutoff)
    except ValueError:
        raise ValueError("write each filter as place:kind:hertz, such as gyro:pt1:250") from None
    if place not in places or kind not in ORDERS:
        raise ValueError(f"a filter's place is one of {', '.join(places)}, and its kind one of {', '.join(ORDERS)}")
    if not CUTOFF_RANGE_HZ[0] <= hz <= CUTOFF_RANGE_HZ[1]:
        raise ValueError(f"a cutoff lies between {CUTOFF_RANGE_HZ[0]:g} and {CUTOFF_RANGE_HZ[1]:g} Hz")
    return place, LowPass(kind, hz)


def smoothing(hz: float, dt: float) -> float:
    """How far a first-order filter moves toward its input in one step. 0 Hz means no filter."""
    return dt / (dt + 1 / (math.tau * hz)) if hz else 1.0


def sections(chain: Chain, dt: float) -> list[Section]:
    """A chain as second-order sections. The flight runs these, and the margins are computed from the same ones."""
    found = [_butterworth(low.hz, dt) for low in chain if low.kind == "butter"]
    stages = [smoothing(low.pole_hz, dt) for low in chain if low.kind != "butter" for _ in range(ORDERS[low.kind])]
    for a, b in zip(stages[::2], [*stages[1::2], 1.0], strict=False):
        found.append((a * b, 0.0, 0.0, a + b - 2, (1 - a) * (1 - b)))
    return found


def response(chain: Chain, dt: float, z: NDArray[np.complex128]) -> NDArray[np.complex128]:
    total = np.ones_like(z)
    for b0, b1, b2, a1, a2 in sections(chain, dt):
        total = total * ((b0 * z + b1) * z + b2) / ((z + a1) * z + a2)
    return total


def _butterworth(hz: float, dt: float) -> Section:
    warped = math.tan(math.pi * min(hz * dt, 0.45))  # A cutoff must stay below half the sample rate.
    scale = 1 / (1 + math.sqrt(2) * warped + warped**2)
    gain = warped**2 * scale
    return gain, 2 * gain, gain, 2 * (warped**2 - 1) * scale, (1 - math.sqrt(2) * warped + warped**2) * scale
