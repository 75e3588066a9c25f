"""What a flight is asked to do, what it knows, and what it meets on the way."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadlab.base.numeric import Array
from quadlab.flight.trajectories import Trajectory
from quadlab.model.config import THRUST_MIN_G
from quadlab.model.frame import Triple
from quadlab.sim import GRAVITY
from quadlab.sim.setup import GUST, HAS_GPS, JUDGED, TARGET_ACCELERATION, TARGET_RATES

GUST_S = 0.5
GPS_DROPOUT_S = 10.0
RECOVERY_S = 3.0  # from the start of a gust
TRIP_S, TRIP_SPEED = 4.0, 3.0  # s and m/s: a craft that is sent somewhere has this long, and its way at this speed
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class MotorFailure(NamedTuple):
    time: float  # s
    motor: int  # counted from 1


@dataclass(frozen=True, kw_only=True)
class Mission:
    trajectory: Trajectory
    start: Triple = (0.0, 0.0, 1.0)  # m: where the craft hovers at first
    heading_rad: float = 0.0
    go_to: tuple[tuple[float, ...], ...] = ()  # (t, x, y, z), in order of time: the target jumps there, and stays
    gust_times: tuple[float, ...] = ()
    gust_n: float = 0.0
    failure: MotorFailure | None = None
    failure_is_told: bool = False  # The controller then mixes for the motors that are left.
    has_feedforward: bool = False  # The PID cascade is told the path's acceleration and jerk.
    has_estimator: bool = False  # The controller sees only an estimate of the state.
    gps_dropouts: tuple[float, ...] = ()  # when each starts
    duration_s: float = 10.0

    def reference(self, time: Array, known_at: Array | None = None) -> Array:
        """The target, as `Trajectory.reference` gives it. One who looks ahead knows of no jump after `known_at`."""
        found = self.trajectory.reference(time)
        for start, *place in self.go_to:
            found[(time if known_at is None else known_at) >= start - 1e-9] = (place, *np.zeros((3, 3)))
        return found

    def trips(self) -> list[tuple[float, float]]:
        """When each jump of the target comes, and when the craft should have followed it."""
        starts = np.array([start for start, *_ in self.go_to])
        before = self.reference(starts, starts - 1e-6)[:, 0] if self.go_to else starts
        return [
            (start, start + TRIP_S + math.dist(place, left) / TRIP_SPEED)
            for (start, *place), left in zip(self.go_to, before, strict=True)
        ]

    def gusts(self) -> list[tuple[float, float]]:
        """When each gust starts, and where it blows to (rad). The first is toward +y, and each later one a new way."""
        return [(start, math.pi / 2 + count * _GOLDEN_ANGLE) for count, start in enumerate(self.gust_times)]

    def gust(self, time: Array) -> Array:
        """The thrown gusts' force in x and y, N."""
        force = np.zeros((len(time), 2))
        for start, direction in self.gusts():
            first, last = np.searchsorted(time, [start - 1e-9, start + GUST_S - 1e-9])
            force[first:last] += (self.gust_n * math.cos(direction), self.gust_n * math.sin(direction))
        return force

    def judged(self, time: Array) -> NDArray[np.bool_]:
        """When the craft should be near its target: in the second half, once it has had time to recover from an upset.

        If those leave no such time, the end is judged: otherwise any flight at all would pass.
        """
        judged = time >= self.duration_s / 2
        for start in (*self.gust_times, *(self.failure or ())[:1]):
            judged &= (time - start < 0) | (time - start >= RECOVERY_S)
        for start, due in self.trips():
            judged &= (time < start - 1e-9) | (time >= due)
        for start in self.gps_dropouts if self.has_estimator else ():  # The estimate jumps when the GPS comes back.
            judged &= (time < start + GPS_DROPOUT_S) | (time >= start + GPS_DROPOUT_S + 2 * RECOVERY_S)
        judged[-1] |= not judged.any()
        return judged

    def plan(self, time: Array) -> Array:
        """The rows that the kernel reads, in the columns that `sim/setup.py` names."""
        reference = self.reference(time)
        plan = np.empty((len(time), TARGET_RATES + 3 if self.has_feedforward else TARGET_ACCELERATION))
        plan[:, :GUST] = reference[:, :2].reshape(len(time), GUST)
        plan[:, GUST:JUDGED], plan[:, JUDGED], plan[:, HAS_GPS] = self.gust(time), self.judged(time), 1.0
        for start in self.gps_dropouts:
            plan[(time >= start) & (time < start + GPS_DROPOUT_S), HAS_GPS] = 0.0
        if self.has_feedforward:
            thrust = reference[:, 2] + (0.0, 0.0, GRAVITY)
            # The rates at which the thrust turns. Near free fall it has no direction, and they would grow without end.
            squared = np.maximum(np.sum(thrust**2, axis=1, keepdims=True), (THRUST_MIN_G * GRAVITY) ** 2)
            plan[:, TARGET_ACCELERATION:TARGET_RATES] = reference[:, 2]
            plan[:, TARGET_RATES:] = np.cross(thrust, reference[:, 3]) / squared
        return plan
