"""The altitude lab's loop, exactly as it is sampled: a held thrust, a summed integral and a finite difference."""

import math

import numpy as np

from quadlab.analysis.margins import Loop, frequencies, loop
from quadlab.sim.control import Pid


def height_loop(gains: Pid, mass: float, drag: float, rate_hz: float) -> Loop:
    """The altitude lab's open loop.

    Opened at the thrust command, up to nearly half the sampling rate. `mass` is in kg and `drag` in N·s/m.
    """
    period, omega = 1 / rate_hz, frequencies(0.9 * math.pi * rate_hz, 900)
    step = np.expm1(1j * omega * period)  # z − 1
    lost = -math.expm1(-drag / mass * period)  # the share of its speed that the craft loses in one period
    coast = lost * mass / drag  # m travelled in one period, per m/s at its start
    plant = ((period - coast) + coast * lost / (step + lost)) / (drag * step)
    controller = gains.kp + gains.ki * period / step + gains.kd * step / ((step + 1) * period)
    return loop("Altitude", omega, controller * plant)
