"""What a flight is asked to do, and the gusts that it meets on the way."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quadlab.model.vehicle import Triple

Array = NDArray[np.float64]

GUST_S = 0.5
RECOVERY_S = 3.0  # from the start of a gust
RUN_UP_S = 2.0  # A moving target takes this long to reach its speed and height.
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@dataclass(frozen=True, kw_only=True)
class Mission:
    start_z: float = 1.0
    target: Triple = (2.0, 2.0, 3.0)
    heading_rad: float = 0.0
    path: str = "step"
    path_size_m: float = 2.0
    lap_s: float = 8.0
    gust_times: tuple[float, ...] = ()
    gust_n: float = 0.0
    duration_s: float = 10.0

    def reference(self, time: Array) -> Array:
        """The target's position, velocity and acceleration: shape (time, derivative, axis).

        A moving path starts where the craft does, and eases up to speed and to the target's height.
        """
        found = np.zeros((len(time), 3, 3))
        if self.path == "step":
            found[:, 0] = self.target
            return found
        pace, run_up = math.tau / self.lap_s, np.minimum(time / RUN_UP_S, 1.0)
        ease, ease_rate = run_up**2 * (3 - 2 * run_up), 6 * run_up * (1 - run_up) / RUN_UP_S
        ease_bend = (time < RUN_UP_S) * 6 * (1 - 2 * run_up) / RUN_UP_S**2
        found[:, :, 2] = (self.target[2] - self.start_z) * np.transpose([ease, ease_rate, ease_bend])
        found[:, 0, 2] += self.start_z
        angle = pace * (RUN_UP_S * (run_up**3 - run_up**4 / 2) + np.maximum(time - RUN_UP_S, 0.0))
        rate, spin_up = pace * ease, pace * ease_rate
        sin, cos = np.sin(angle), np.cos(angle)
        sideways = (1 - cos, sin, cos) if self.path == "circle" else (sin * cos, cos**2 - sin**2, -4 * sin * cos)
        for axis, (shape, slope, bend) in enumerate([(sin, cos, -sin), sideways]):
            found[:, :, axis] = self.path_size_m * np.transpose([shape, slope * rate, bend * rate**2 + slope * spin_up])
        return found

    def gust(self, time: Array) -> Array:
        """The thrown gusts' force in x and y, N. The first blows toward +y, and each later one from a new side."""
        force = np.zeros((len(time), 2))
        for count, start in enumerate(self.gust_times):
            direction = math.pi / 2 + count * _GOLDEN_ANGLE
            first, last = np.searchsorted(time, [start - 1e-9, start + GUST_S - 1e-9])
            force[first:last] += (self.gust_n * math.cos(direction), self.gust_n * math.sin(direction))
        return force

    def judged(self, time: Array) -> NDArray[np.bool_]:
        """When the craft should be near its target: in the second half, once it has had time to recover from a gust.

        If the gusts leave no such time, the end is judged: otherwise any flight at all would pass.
        """
        judged = time >= self.duration_s / 2
        for start in self.gust_times:
            judged &= (time - start < 0) | (time - start >= RECOVERY_S)
        judged[-1] |= not judged.any()
        return judged

    def plan(self, time: Array) -> Array:
        """The rows that the kernel reads: target position, target velocity, gust, and whether it is judged."""
        return np.column_stack([self.reference(time)[:, :2].reshape(-1, 6), self.gust(time), self.judged(time)])
