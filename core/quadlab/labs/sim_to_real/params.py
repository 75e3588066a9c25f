"""The sim-to-real lab's parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from quadlab.base.params import Params, integer, number, span
from quadlab.sim.planar import PlanarGains, Reality

HEIGHT_BW = 3.0  # rad/s
MOST_WORLDS = 1000  # about two seconds of work

Range = tuple[float, float]


class PlanarWorld(NamedTuple):
    """The parameters that describe one world, under their public names."""

    motor_lag_ms: float
    delay_ms: float
    noise: float
    mass_error_pct: float
    gust: float
    weather: int

    @property
    def reality(self) -> Reality:
        heaviness = 1 + self.mass_error_pct / 100
        return Reality(self.motor_lag_ms / 1000, self.delay_ms / 1000, self.noise, heaviness, gust=self.gust)


EFFECTS = PlanarWorld._fields[:-1]
RANGES = tuple(f"range_{effect}" for effect in EFFECTS)

# What an effect and its range have in common.
_LAG: dict[str, Any] = {"low": 0, "high": 200, "unit": "ms", "slider": (0, 100), "step": 1}
_DELAY: dict[str, Any] = {"low": 0, "high": 100, "unit": "ms", "slider": (0, 50), "step": 0.5}
_NOISE: dict[str, Any] = {"low": 0, "high": 10, "unit": "×", "slider": (0, 4), "step": 0.1}
_MASS: dict[str, Any] = {"low": -50, "high": 50, "unit": "%", "step": 1}
_GUST: dict[str, Any] = {"low": 0, "high": 5, "unit": "N", "slider": (0, 2), "step": 0.05}
_DRAWN = "Each random world draws its value evenly from this range."


@dataclass(frozen=True, kw_only=True)
class SimToRealParams(Params):
    outer_bw: float = number(
        3, 0.1, 10, "Position ωo", "How fast the outer loop is.", unit="rad/s", slider=(0.5, 5), step=0.1
    )
    inner_bw: float = number(
        35, 1, 100, "Tilt ωi", "How fast the inner loop is.", unit="rad/s", slider=(4, 50), step=0.5
    )
    inner_damping: float = number(
        0.7, 0.1, 3, "Tilt damping ζi", "At 1, the tilt just does not overshoot.", slider=(0.2, 1.5), step=0.05
    )
    motor_lag_ms: float = number(0, label="Motor lag", help="The time constant of each rotor's thrust.", **_LAG)
    delay_ms: float = number(0, label="Delay", help="How old each measurement is when it is used.", **_DELAY)
    noise: float = number(0, label="Noise", help="1× is σ = 2 cm, 5 cm/s, 0.5° and 2°/s.", **_NOISE)
    mass_error_pct: float = number(
        0, label="Mass error", help="How far the true mass and inertia are above what the controller assumes.", **_MASS
    )
    gust: float = number(0, label="Gusts", help="The size (σ) of a random side force that changes in 1 s.", **_GUST)
    worlds: int = integer(
        0, 0, MOST_WORLDS, "Random worlds", "How many to fly with these gains; 0 is none.", slider=(0, 200), step=10
    )
    range_motor_lag_ms: Range = span((10, 50), label="Motor lag range", help=_DRAWN, **_LAG)
    range_delay_ms: Range = span((0, 20), label="Delay range", help=_DRAWN, **_DELAY)
    range_noise: Range = span((0.5, 2), label="Noise range", help=_DRAWN, **_NOISE)
    range_mass_error_pct: Range = span((-20, 20), label="Mass error range", help=_DRAWN, **_MASS)
    range_gust: Range = span((0, 0.4), label="Gust range", help=_DRAWN, **_GUST)
    weather: int = integer(
        0, 0, MOST_WORLDS, "Weather", "Meet the noise and gusts of the random world with this number.", slider=(0, 20)
    )
    seed: int = integer(1, 0, 2**32 - 1, "Seed", "Chooses the worlds, the noise and the gusts.", slider=(0, 100))

    def idle(self) -> Mapping[str, str]:
        # The map draws the ranges of lag and delay, and a visited world came from the ranges.
        idle = {} if self.worlds or self.weather else dict.fromkeys(RANGES[2:], "without random worlds")
        if not (self.noise or self.gust):
            idle |= dict.fromkeys(["weather"] if self.worlds else ["weather", "seed"], "without noise or gusts")
        return idle

    @property
    def tune(self) -> PlanarGains:
        return PlanarGains(self.outer_bw, HEIGHT_BW, self.inner_bw, self.inner_damping)

    @property
    def world(self) -> PlanarWorld:
        return PlanarWorld(*(getattr(self, name) for name in PlanarWorld._fields))

    @property
    def ranges(self) -> tuple[Range, ...]:
        """The range of each effect, in the order of EFFECTS."""
        return tuple(getattr(self, name) for name in RANGES)
