"""How far the propulsion model is from a thrust table, and the constants that bring it closest."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quadlab.base.cache import cached
from quadlab.kit.propulsion import GRAM_FORCE, RPM, Drive, Fit, Pair, Row, general_fit

_TOP_WEIGHT = 3.0
_FURTHEST = math.log(30)  # from the general model's constants


class Misses(NamedTuple):
    """Each is model ÷ measured. Rows under a tenth of the top thrust are left out: a stand reads them poorly."""

    top_thrust: float
    top_current: float
    power: list[float]  # for each row's thrust
    rpm: list[float]
    part_throttle_thrust: list[float]  # at each throttle up to 60 %

    def residuals(self) -> list[float]:
        """What a fit makes small. Part throttle is not in it, because each stand scales its throttle differently."""
        top = [_TOP_WEIGHT * math.log(max(miss, 1e-9)) for miss in (self.top_thrust, self.top_current)]
        return top + [math.log(miss) for miss in (*self.power, *self.rpm)]


def misses(pair: Pair, fit: Fit, rows: Sequence[Row]) -> Misses:
    drive, top = Drive(pair, fit), rows[-1]
    duty = (top.throttle_pct or 100) / 100
    top_speed = drive.speed_at(duty * top.voltage_v)
    kept = [(row, drive.speed_for(row.thrust_g * GRAM_FORCE)) for row in rows if row.thrust_g >= top.thrust_g / 10]
    return Misses(
        drive.thrust_n(top_speed) / GRAM_FORCE / top.thrust_g,
        duty * drive.current_a(top_speed) / top.current_a,
        [drive.power_w(speed) / (row.current_a * row.voltage_v) for row, speed in kept],
        [speed / RPM / row.rpm for row, speed in kept if row.rpm],
        [
            drive.thrust_n(drive.speed_at(row.throttle_pct / 100 * row.voltage_v)) / GRAM_FORCE / row.thrust_g
            for row, _ in kept
            if row.throttle_pct and row.throttle_pct <= 60
        ],
    )


@cached(megabytes=1)
def fit_table(pair: Pair, rows: tuple[Row, ...]) -> Fit:
    """A weak pull toward the general model settles what the table leaves open, such as CT when it has no rpm."""
    from scipy.optimize import least_squares  # slow to load, and only a visitor's own table needs it

    start = np.array(general_fit(pair))
    pull = np.array([0.01 if any(row.rpm for row in rows) else 0.3, 0.01, 0.01, 0.01])

    def scaled(logs: np.ndarray) -> Fit:
        return Fit._make((start * np.exp(logs)).tolist())

    def residuals(logs: np.ndarray) -> list[float]:
        return [*misses(pair, scaled(logs), rows).residuals(), *(pull * logs)]

    return scaled(least_squares(residuals, np.zeros(4), bounds=(-_FURTHEST, _FURTHEST), max_nfev=60).x)
