"""The one place where the cascade is closed and judged: for the arena, the defaults, the tuner, export and import.

Each loop is opened with the loops inside it closed and those outside it open.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quadlab.analysis.margins import Margins, OpenLoop, Response, Status
from quadlab.analysis.plant import Plant
from quadlab.model.gains import Pid
from quadlab.model.names import CASCADES, Loop

BARELY_STABLE = 0.25  # A loop that comes this near to −1 has a resonance that may be narrower than the grid.

# A rate or outer loop's PID, an angle loop's Kp, or any other outer controller as a function that gives its open loop.
Feedback = Pid | float | Callable[["Cascade"], Response]


def close_cascade(plant: Plant, axis: str, *feedback: Feedback) -> "Cascade":
    """Close an axis's loops from the inside out, as many of those in CASCADES as are given feedback."""
    cascade = Cascade(plant, axis)
    for one in feedback:
        cascade = cascade.around(one)
    return cascade


@dataclass(frozen=True, eq=False)
class Cascade:
    """An axis's outermost loop so far, and those inside it."""

    plant: Plant
    axis: str
    inner: tuple["Cascade", ...] = ()  # from the inside out, starting with the bare axis
    open_loop: Any = None
    forward: Any = None  # what this loop asks of the one inside it, or of the motors, per unit of its setpoint
    holds: bool = True  # False for a rate loop with neither P nor I, since D alone holds no rate

    def around(self, feedback: Feedback) -> "Cascade":
        """This cascade with the next loop closed around it."""
        plant, axis, inner = self.plant, self.axis, (*self.inner, self)
        if callable(feedback):
            return Cascade(plant, axis, inner, feedback(self))
        if not isinstance(feedback, tuple):
            return Cascade(plant, axis, inner, feedback * self.closed * plant.integrals[1], feedback)
        if axis == "altitude" or self.inner:
            return Cascade(plant, axis, inner, self.through(*plant.outer_controller(feedback)))
        on_setpoint, on_gyro = plant.rate_controller(axis, feedback)
        motors = plant.motors[axis]
        return Cascade(plant, axis, inner, on_gyro * motors * plant.integrals[0], on_setpoint, any(feedback[:2]))

    def through(self, on_position: Response, on_velocity: Response | float) -> Response:
        """The open loop of an outer controller that asks for this acceleration per metre and per m/s."""
        if self.axis == "altitude":
            return self.plant.through_thrust(on_position, on_velocity)
        return self.plant.through_tilt(self.closed, on_position, on_velocity)

    @cached_property
    def closed(self) -> Response:
        """True angular acceleration per unit of this loop's setpoint."""
        inside = self.inner[-1].closed if len(self.inner) > 1 else self.plant.motors[self.axis]
        return self.forward * inside / (1 + self.open_loop)

    @property
    def nested(self) -> tuple["Cascade", ...]:
        """Every closed loop, from the inside out."""
        return (*self.inner, self)[1:]

    @cached_property
    def margins(self) -> Margins:
        """The status and margins of the outermost loop."""
        inside = self.inner[1:]
        if inside and not (inside[-1].margins.stable and inside[0].margins.status is Status.STABLE):
            return Margins(Status.AROUND_UNSTABLE)
        if not self.holds:
            return Margins(Status.NO_FEEDBACK)
        found = self.plant.margins(self.open_loop)
        # Around a barely stable loop, a resonance can fall between grid points. At the motors there is none.
        if found.stable and any(one.is_barely_stable for one in inside) and not self.at_motors.stable:
            return self.at_motors
        return found

    @cached_property
    def is_barely_stable(self) -> bool:
        return bool(np.abs(1 + self.open_loop).min() < BARELY_STABLE)

    @cached_property
    def at_motors(self) -> Margins:
        """The margins of all the loops, opened together at the motors."""
        if len(self.nested) == 1:
            return self.margins
        return self.plant.margins(np.prod([1 + one.open_loop for one in self.nested], axis=0) - 1)

    @property
    def squared_error(self) -> float:
        """The integral of the squared angle or position after a unit step of acceleration, by Parseval's theorem.

        The outermost loop must be one of angle or position. That of position takes the attitude loops as they are.
        """
        is_attitude = self.axis != "altitude" and len(self.nested) <= 2
        difference = math.prod(1 + one.open_loop for one in (self.nested if is_attitude else [self]))
        return float(self.plant.step_weights @ np.abs(difference) ** -2)

    @property
    def loops(self) -> dict[Loop, OpenLoop]:
        return {
            name: OpenLoop(name.label, self.plant.omega, one.open_loop, one.margins)
            for name, one in zip(CASCADES[self.axis], self.nested, strict=False)
        }
