"""The next tune of a craft that has been flown and measured: one bounded step from the flown gains."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Gains, significant
from quadlab.model.vehicle import Span
from quadlab.tuning.defaults import angle_name
from quadlab.tuning.problems import FIRMWARE_RANGE, STYLES, Attempt, Problems, Stock
from quadlab.tuning.tuner import Tuner, TunerResult

STEP: Span = (0.7, 1.25)  # The gains stay within these multiples of the flown ones. Down is the safer way.
ONE_STEP = "the size of one step"
NOT_MEASURED = "not measured, so kept as flown"
FLOWN_IS_AS_GOOD = "the flown gains are as good"


def retune(
    config: ControllerConfig, stock: Stock, style: str, flown: Mapping[str, float], measured: Collection[str]
) -> TunerResult:
    """`stock` holds the flown gains and their noise. `flown` has those of them that the firmware has."""
    ranges = dict(stock.ranges)
    for name in flown.keys() & ranges.keys():
        low, high = (min(max(share * flown[name], ranges[name][0], 1e-9), ranges[name][1]) for share in STEP)
        ranges[name] = min(low, high / 1.05), high
    problems = Problems(config, replace(stock, ranges=ranges, usual_yaw_p=1.0), STYLES[style])
    found = _Retuner(problems, flown, measured).run()
    held_by = {
        loop: [ONE_STEP if one == FIRMWARE_RANGE else one.replace("stock", "flown") for one in why]
        for loop, why in found.held_by.items()
    }
    return found._replace(held_by=held_by, measured=tuple(measured))


class _Retuner(Tuner):
    attempts = (Attempt(True, False), Attempt(False, False))  # None has room for more noise than was flown.
    as_good = FLOWN_IS_AS_GOOD

    def __init__(self, problems: Problems, flown: Mapping[str, float], measured: Collection[str]) -> None:
        super().__init__(problems)
        self.flown, self.measured = flown, measured

    def yaw(self) -> None:
        gains = self.problems.stock.gains
        if "yaw" in self.measured and gains.heading_kp and not gains.yaw_kd:  # The tuner has no yaw D to offer.
            super().yaw()
        else:
            self._keep("yaw", "heading")

    def tilt(self) -> None:
        gains = self.problems.stock.gains
        measured = [axis for axis in AXES[:2] if axis in self.measured and gains.angle_kp]
        if len(measured) == 2:
            super().tilt()
            return
        self._keep("roll", "pitch", "angle")
        for axis in measured:  # The angle gain serves the other axis too, so it stays.
            self._attitude(axis, self.attempts, getattr(gains, angle_name(axis)))
            self._keep("angle")

    def position(self) -> None:
        if "position_kp" in self.flown:
            self._keep("position")
        else:
            super().position()

    def altitude(self) -> None:
        if "altitude_kp" in self.flown:
            self._keep("altitude")
        else:
            super().altitude()

    def _keep(self, *loops: str) -> None:
        names = [name for name in Gains._fields if name.partition("_")[0] in loops]
        self.gains = self.gains._replace(
            **{name: significant(getattr(self.problems.stock.gains, name), 6) for name in names}
        )
        self.held_by |= {loop: [NOT_MEASURED] for loop in loops}

    def _check(self, loop: str) -> None:
        """A step toward the limits is worth having even where one step cannot reach them."""
