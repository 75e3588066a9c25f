"""How accurate the rigid body's RK4 is, measured on a free tumble."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from quadlab.model.vehicle import ARENA
from quadlab.sim.rigid_body import Body, Load, State
from quadlab.sim.tumble import coast

SPIN = (3.0, 10.0, 2.0)  # rad/s: mostly about the middle axis, around which a body keeps flipping
TUMBLE_S = 30.0


class Accuracy(NamedTuple):
    order: float  # Halving the step divides the error by 2 to this power.
    energy_drift_pct: float


@cache
def measure_accuracy() -> Accuracy:
    def tumble(rate_hz: float, duration_s: float) -> State:
        start = State((0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0), SPIN)
        free = Load(0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))
        return coast(start, Body(1.0, ARENA.inertia_kg_m2, 0.0), free, 1 / rate_hz, round(rate_hz * duration_s))

    rate_hz = ARENA.flight_controller.rate_hz
    coarse, medium, fine = (np.array(tumble(rate_hz * factor, 2.0).attitude) for factor in (0.5, 1, 2))
    order = math.log2(np.linalg.norm(coarse - medium) / np.linalg.norm(medium - fine))
    before, after = (np.dot(ARENA.inertia_kg_m2, np.square(rates)) for rates in (SPIN, tumble(rate_hz, TUMBLE_S).rates))
    return Accuracy(order, float(100 * abs(after / before - 1)))
