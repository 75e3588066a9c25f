"""What the altitude lab can predict without flying."""

import math
from typing import NamedTuple

import numpy as np

from quadlab.labs.altitude.params import DRAG, AltitudeParams
from quadlab.sim import GRAVITY
from quadlab.sim.noise import POSITION_NOISE


class Rest(NamedTuple):
    """Where the forces balance."""

    error: float | None  # m below the target
    why: str  # a sentence


def expected_rest(params: AltitudeParams, mass: float, stable: bool) -> Rest:
    weight = mass * GRAVITY
    missing = weight - params.feed_forward_n
    if params.thrust_max <= weight:
        return Rest(
            params.target, f"It weighs {weight:.1f} N and has only {params.thrust_max:g} N, so it ends on the ground."
        )
    if not params.ki and params.kp * params.target <= missing:
        most = params.feed_forward_n + params.kp * params.target
        return Rest(
            params.target, f"On the ground it asks for {most:.1f} N and weighs {weight:.1f} N, so it will rest there."
        )
    if not stable:
        return Rest(None, "It has no steady state.")
    if params.ki:
        return Rest(0.0, "Expect no steady error: the integral keeps changing until the error is zero.")
    if not missing:
        return Rest(0.0, "Expect no steady error: the feed-forward carries the whole weight.")
    gap = missing / params.kp
    return Rest(gap, f"Expect a steady error of {missing:.2f} N ÷ Kp = {gap:.3f} m: P needs an error to carry weight.")


def transient_s(params: AltitudeParams, mass: float) -> float:
    """How long a disturbance lasts: five time constants of the loop's slowest mode, which leave under 1 % of it."""
    lag = params.motor_lag_s
    coefficients = np.trim_zeros(
        np.round([lag * mass, mass + lag * DRAG, params.kd + DRAG, params.kp, params.ki], 12), "b"
    )
    decay = -float(np.roots(coefficients).real.max())  # 1/s
    return 5 / decay if decay > 1e-9 else math.inf


def expected_d_term_noise(params: AltitudeParams) -> float:
    """N. The difference of two independent readings has √2 times the noise of one."""
    return params.kd * POSITION_NOISE * params.noise * math.sqrt(2) * params.rate_hz
