"""The altitude lab's loop, exactly as it is sampled: a held thrust, a summed integral and a finite difference."""

import math
from typing import Any

from quadlab.analysis.domains import Domain, Frequencies
from quadlab.analysis.margins import OpenLoop, frequencies, loop
from quadlab.labs.altitude.params import DRAG, AltitudeParams


def height_loop(params: AltitudeParams) -> OpenLoop:
    """The open loop's response, up to nearly half the sampling rate."""
    omega = frequencies(0.9 * math.pi * params.rate_hz, 900)
    return loop("Altitude", omega, open_loop(params, Frequencies(omega)))


def open_loop(params: AltitudeParams, domain: Domain) -> Any:
    """The loop opened at the thrust command, with the mass at the end of the flight."""
    period, mass = 1 / params.rate_hz, params.final_mass
    step = domain.difference(period)  # z − 1

    def held(pole: float) -> Any:
        """1 / (s·(s + pole)), with its input held over each period."""
        lost = -math.expm1(-pole * period)  # the share of its speed that the craft loses in one period
        coast = lost / pole  # m travelled in one period, per m/s at its start
        return ((period - coast) + coast * lost / (step + lost)) / (pole * step)

    plant = held(DRAG / mass)
    if lag := params.motor_lag_s:  # Partial fractions part the lag from the drag.
        plant = (plant - held(1 / lag)) / (1 - lag * DRAG / mass)
    controller = params.kp + params.ki * period / step + params.kd * step / ((step + 1) * period)
    return controller * plant / mass
