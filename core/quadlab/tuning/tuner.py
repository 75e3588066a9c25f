"""Finds all of the cascade's gains: each axis's rate and angle gains together, and then the loops around them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from quadlab.analysis.cascade import close_cascade
from quadlab.base import progress
from quadlab.firmware.hazards import LEAST_IN_HOVER
from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Gains, significant
from quadlab.model.names import ANGLE_LOOPS, CASCADES, OUTER_GROUPS, RATE_LOOPS, Axis, Group
from quadlab.tuning.bounds import Bound
from quadlab.tuning.problems import (
    ATTEMPTS,
    OUTER_ATTEMPTS,
    Attempt,
    Problems,
    Stock,
    cascade_as_pid,
)
from quadlab.tuning.search import Point, Problem, nearest, search
from quadlab.tuning.styles import STYLES

Watcher = Callable[[Problem, Point], None]

AS_GOOD = 0.8  # Gains that leave more than this share of the stock tune's squared error are not worth a change.
STOCK_IS_AS_GOOD = "stock is as good"
_ANGLES = (Group.ANGLE, Group.HEADING)


class TunerResult(NamedTuple):
    nearest: Gains  # the best that was found, whether or not it will fly
    angles: dict[str, float]  # each axis's angle gain. Those of roll and pitch differ only on a craft that flies so.
    held_by: dict[Group, list[str]]  # the limits that stop each group's gains from going higher
    kept: tuple[Group, ...]  # those whose stock or flown gains are as good
    eased: tuple[Group, ...]  # those whose gains only come as near to the limits as any can
    failure: str  # names the first loop that cannot keep even the least margins, if there is one
    is_step: bool = False  # from the gains that the craft flies on
    cutoffs: Mapping[str, float] = {}  # those that a step lowers, by the firmware's names
    filters: str | None = None  # the same as the arena's parameter, if that has to change

    @property
    def gains(self) -> Gains | None:
        return None if self.failure else self.nearest


def tune(config: ControllerConfig, stock: Stock, style: str, watch: Watcher | None = None) -> TunerResult:
    """Find all the gains. Those in `config` play no part. `watch` is shown each problem and the answer found."""
    return Tuner(Problems(config, stock, STYLES[style]), watch).run()


class Tuner:
    attempts: Sequence[Attempt] = ATTEMPTS

    def __init__(self, problems: Problems, watch: Watcher | None = None) -> None:
        self.problems, self.watch, self.gains = problems, watch, Gains()
        self.angles: dict[str, float] = {}
        self.held_by: dict[Group, list[str]] = {}
        self.kept: set[Group] = set()
        self.eased: set[Group] = set()

    def run(self) -> TunerResult:
        # Yaw goes first, since roll and pitch get the noise that it leaves.
        steps = {"yaw": self.yaw, "roll and pitch": self.tilt, "position": self.position, "altitude": self.altitude}
        for done, (name, step) in enumerate(steps.items()):
            progress.report(done / len(steps), f"Tuning {name}")
            step()
        kept, eased = (tuple(group for group in Group if group in groups) for groups in (self.kept, self.eased))
        held_by = {group: self.held_by[group] for group in Group}
        return TunerResult(self.gains, self.angles, held_by, kept, eased, self.failure())

    def yaw(self) -> None:
        self._attitude(Axis.YAW, self.attempts)
        self._prefer_stock(AXES[2:], Group.HEADING)

    def tilt(self) -> None:
        """Roll and pitch share one angle gain. The axis that wants less decides it, and the other is tuned again."""
        held_by, met, left = {}, dict[Axis, Attempt](), self.attempts
        for axis in (Axis.PITCH, Axis.ROLL, Axis.PITCH):
            if (
                met.get(axis) != left[0]
            ):  # Pitch is tuned again if roll needed a later attempt, so that they feel alike.
                met[axis] = self._attitude(axis, left)
                left, held_by[axis] = left[left.index(met[axis]) :], self.held_by[Group.ANGLE]
        lower, higher = sorted(met, key=self.angles.__getitem__)
        if self.angles[higher] > 1.005 * self.angles[lower]:
            self._attitude(higher, left, self.angles[lower])
        self._set_angle(higher, self.angles[lower])
        self.held_by[Group.ANGLE] = held_by[lower]
        self._prefer_stock(AXES[:2], Group.ANGLE)

    def position(self) -> None:
        self._outer(Group.POSITION, lambda attempt: self.problems.position(attempt, self.gains))

    def altitude(self) -> None:
        self._outer(Group.ALTITUDE, self.problems.altitude)

    def failure(self) -> str:
        """Gains that miss the limits are given only if all are stable, and attitude is fit to export."""
        for loops in CASCADES.values():
            feedback = [
                self.gains.pid(one.group) if one.group not in _ANGLES else self.angles[loops[0]] for one in loops
            ]
            for loop, closed in close_cascade(self.problems.nominal, loops[0], *feedback).loops.items():
                if not (closed.margins.stable if loop.group in OUTER_GROUPS else closed.margins.meets(*LEAST_IN_HOVER)):
                    conflict = "; ".join(self.held_by[loop.group])
                    return f"found no {loop.group.label.lower()} gains that keep these limits together: {conflict}"
        return ""

    def _outer(self, group: Group, problem_of: Callable[[Attempt], Problem]) -> None:
        point, _ = self._solve([group], problem_of, OUTER_ATTEMPTS)
        self.gains = self.gains.with_pid(group, *map(significant, cascade_as_pid(point)))

    def _attitude(self, axis: str, attempts: Sequence[Attempt], angle: float | None = None) -> Attempt:
        """Tune an axis's rate gains, and its angle gain unless that is given."""
        loops = RATE_LOOPS[axis], ANGLE_LOOPS[axis]
        groups = [loop.group for loop in loops[: 1 if angle else 2]]
        point, attempt = self._solve(groups, lambda one: self.problems.attitude(axis, one, self.gains, angle), attempts)
        pid, found = self.problems.attitude_gains(axis, (*point, angle) if angle else point)
        ranges = (self.problems.stock.ranges[slot] for loop in loops for slot in loop.slots)
        kp, ki, kd, found = map(_rounded, (*pid, found), ranges)
        self.gains = self.gains.with_pid(axis, kp, ki, kd)
        self._set_angle(axis, angle or found)
        return attempt

    def _set_angle(self, axis: str, gain: float) -> None:
        """Where roll and pitch differ, `Gains` has the lower of the two."""
        self.angles[axis], group = gain, ANGLE_LOOPS[axis].group
        least = min(self.angles[one] for one in self.angles if ANGLE_LOOPS[one].group is group)
        self.gains = self.gains._replace(**{group.gains[0]: least})

    def _solve(
        self, groups: list[Group], problem_of: Callable[[Attempt], Problem], attempts: Sequence[Attempt]
    ) -> tuple[Point, Attempt]:
        """The answer to the first attempt that has one, or else the gains that come nearest to the last."""
        for attempt in attempts:
            problem = problem_of(attempt)
            point, allowed = search(problem)
            if allowed:
                if self.watch:
                    self.watch(problem, point)
                self.held_by |= {group: problem.tight(point) for group in groups}
                self.eased -= {*groups}
                return point, attempt
        point = nearest(problem, point)
        self.held_by |= {group: problem.tight(point, below=1e-3) for group in groups}
        self.eased |= {*groups}
        return point, attempt

    def _prefer_stock(self, axes: tuple[str, ...], outer: Group) -> None:
        """Go back to the stock gains where they keep the limits and the new ones are not clearly better."""
        problems, stock = self.problems, self.problems.stock
        if not stock.is_real or problems.style.noise < 1:  # There is no stock tune, or it is too noisy.
            return

        def stock_will_do(axis: str, angle: float) -> bool:
            return problems.allows(axis, stock.gains.pid(axis), angle)

        def gain(axis: str, angle: float) -> float:
            """The new gains' squared error over that of the stock rate gains with this angle gain."""
            new = problems.attitude_error(axis, self.gains.pid(axis), self.angles[axis])
            return new / problems.attitude_error(axis, stock.gains.pid(axis), angle)

        angle = stock.angles[axes[0]]
        shares = [gain(axis, angle) for axis in axes]
        if all(stock_will_do(axis, angle) for axis in axes) and (min(shares) > AS_GOOD or max(shares) > 1):
            kept = [*map(Group, axes), outer]
            for axis in axes:
                self._set_angle(axis, significant(angle, 6))
        else:
            angle = self.angles[axes[0]]
            kept = [Group(axis) for axis in axes if stock_will_do(axis, angle) and gain(axis, angle) > AS_GOOD]
        self._keep(kept, STOCK_IS_AS_GOOD)
        self.kept |= {*kept}
        for axis in (one for one in axes if one in kept):
            self.gains = self.gains.with_pid(
                axis, *(significant(one, 6) for one in problems.quiet_stock(axis, self.gains))
            )

    def _keep(self, groups: list[Group], why: str) -> None:
        gains = self.problems.stock.gains.of(*(group for group in groups if group not in _ANGLES))
        self.gains = self.gains._replace(**{name: significant(gain, 6) for name, gain in gains.items()})
        self.held_by |= {group: [why] for group in groups}
        self.eased -= {*groups}


def _rounded(gain: float, bound: Bound) -> float:
    """To three digits, unless it is on a bound, which should export as that very number."""
    ends = [end for end in (bound.low, bound.high) if math.isclose(gain, end, rel_tol=0.005)]
    return significant(ends[-1] if ends else bound.hold(significant(gain)), 6)
