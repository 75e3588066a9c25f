"""The fusion lab's parameters."""

from collections.abc import Mapping
from dataclasses import dataclass

from quadlab.base.params import Params, after_the_end, integer, number, switch, times

LONGEST_S = 120
DROPOUT_S = 5.0


@dataclass(frozen=True, kw_only=True)
class FusionParams(Params):
    accel_bias: float = number(
        0.05,
        0,
        0.5,
        "Accel. bias",
        "The accelerometer's offset at turn-on. It drifts from there.",
        unit="m/s²",
        step=0.01,
    )
    accel_noise: float = number(
        0.2, 0, 3, "Accel. noise", "Standard deviation of each of its 1000 samples a second.", unit="m/s²", step=0.05
    )
    gps_noise: float = number(
        1.5, 0, 10, "GPS noise σ", "Standard deviation of a fix, on each axis.", unit="m", step=0.1
    )
    gps_rate_hz: float = number(5, 1, 20, "GPS rate", "Fixes a second.", unit="Hz", step=1)
    gps_latency_ms: float = number(100, 0, 1000, "GPS latency", "How old a fix is when it arrives.", unit="ms", step=10)
    compensate_latency: bool = switch(
        True, "Compensate latency", "Apply each fix at the time that it was taken, then predict on to now."
    )
    assumed_gps_noise: float = number(
        1.5, 0.2, 15, "Assumed σ", "The GPS noise that the filter is told. Lower trusts GPS more.", unit="m", log=True
    )
    dropout_at: tuple[float, ...] = times(
        LONGEST_S, "GPS cut at", f"No fix arrives for {DROPOUT_S:g} s from each time."
    )
    reset_at: tuple[float, ...] = times(
        LONGEST_S, "Reset at", "When dead reckoning starts again from the true position and velocity."
    )
    duration: float = number(60, 5, LONGEST_S, "Duration", "How long to fly.", unit="s", step=5)
    seed: int = integer(0, 0, 2**32 - 1, "Seed", "Picks the random noise.", slider=(0, 50))

    def idle(self) -> Mapping[str, str]:
        idle = after_the_end({"dropout_at": self.dropout_at, "reset_at": self.reset_at}, self.duration)
        return idle | ({} if self.gps_latency_ms else {"compensate_latency": "while the GPS latency is 0"})
