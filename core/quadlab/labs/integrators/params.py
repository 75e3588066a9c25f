"""The integrators lab's parameters."""

from collections.abc import Mapping
from dataclasses import dataclass

from quadlab.base.params import Params, choice, integer, number, switch

METHODS = {"explicit": "Explicit", "semi-implicit": "Semi-implicit", "rk4": "RK4"}


@dataclass(frozen=True, kw_only=True)
class IntegratorParams(Params):
    method: str = choice(
        "explicit", METHODS, "Method", "How a step is taken: explicit Euler, semi-implicit Euler or Runge–Kutta 4."
    )
    dt_ms: float = number(10, 0.5, 100, "Time step Δt", "How far each step jumps ahead.", unit="ms", step=0.5)
    periods: int = integer(10, 1, 20, "Periods", "How many swings to simulate. Each takes 1 s.")
    physics_ms: float = number(
        1, 0.01, 100, "Step cost", "Computer time for one physics step.", unit="ms", slider=(0.1, 10), step=0.1
    )
    render_ms: float = number(
        8, 0, 200, "Frame cost", "Computer time to render one frame.", unit="ms", slider=(0, 40), step=0.5
    )
    render_hz: float = number(60, 1, 240, "Frame rate", "Frames rendered per simulated second.", unit="Hz", step=1)
    headless: bool = switch(False, "Headless", "Run with no picture, so that rendering costs nothing.")

    def idle(self) -> Mapping[str, str]:
        return dict.fromkeys(("render_ms", "render_hz"), "on a headless run") if self.headless else {}

    @property
    def dt(self) -> float:
        """The time step in seconds."""
        return self.dt_ms / 1000
