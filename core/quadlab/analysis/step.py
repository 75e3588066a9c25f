"""What a step response is judged by."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

SETTLING_BAND = 0.05  # of the step


def overshoot_pct(signal: Array, start: float, target: float) -> float | None:
    """How far the signal passes its target, as a percentage of the step. None if there is no step."""
    if abs(target - start) < 0.01:
        return None
    return max(0.0, float(np.max((signal - target) / (target - start)))) * 100


def settling_time(time: Array, error: Array, band: float) -> float | None:
    """When |error| comes within the band for good.

    None unless it stays there for the last tenth of the run, since a swing also passes through the band.
    """
    outside = np.flatnonzero(np.abs(error) > band)
    if not outside.size:
        return float(time[0])
    if time[outside[-1]] >= time[-1] - 0.1 * (time[-1] - time[0]):
        return None
    return float(time[outside[-1] + 1])
