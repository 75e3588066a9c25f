"""Finds all of the cascade's gains: each axis's rate and angle gains together, and then the loops around them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from quadlab.analysis.cascade import Cascade, close_cascade
from quadlab.base import progress
from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Gains, significant
from quadlab.tuning.defaults import angle_name
from quadlab.tuning.problems import (
    ATTEMPTS,
    LAST_RESORT,
    OUTER_ATTEMPTS,
    STYLES,
    Attempt,
    Problems,
    Stock,
    cascade_as_pid,
)
from quadlab.tuning.search import Point, Problem, nearest, search

Watcher = Callable[[Problem, Point], None]

LOOPS = {
    "roll": "Roll rate",
    "pitch": "Pitch rate",
    "angle": "Angle",
    "yaw": "Yaw rate",
    "heading": "Heading",
    "position": "Position",
    "altitude": "Altitude",
}
AS_GOOD = 0.8  # Gains that leave more than this share of the stock tune's squared error are not worth a change.
STOCK_IS_AS_GOOD = "stock is as good"


class TunerResult(NamedTuple):
    gains: Gains | None  # None if some loop cannot keep even the last resort's limits
    held_by: dict[str, list[str]]  # by loop: the limits that stop its gains from going higher
    eased: tuple[str, ...] = ()  # the loops whose gains only come as near to the limits as any can
    noisy: bool = False  # Roll and pitch pass on more noise than their style allows, since the craft is so slow.
    failure: str = ""
    measured: tuple[str, ...] | None = None  # the axes that a log measured, if these gains are a step from its tune

    @property
    def kept_stock(self) -> list[str]:
        return [loop for loop in LOOPS if self.held_by.get(loop) == [STOCK_IS_AS_GOOD]]


class NoGainsError(Exception):
    """Its message names the loop, and the limits that conflict."""


def tune(config: ControllerConfig, stock: Stock, style: str, watch: Watcher | None = None) -> TunerResult:
    """Find all the gains. Those in `config` play no part. `watch` is shown each problem and the answer found."""
    return Tuner(Problems(config, stock, STYLES[style]), watch).run()


class Tuner:
    attempts: Sequence[Attempt] = ATTEMPTS
    as_good = STOCK_IS_AS_GOOD

    def __init__(self, problems: Problems, watch: Watcher | None = None) -> None:
        self.problems, self.watch, self.gains = problems, watch, Gains()
        self.held_by: dict[str, list[str]] = {}
        self.eased: set[str] = set()

    def run(self) -> TunerResult:
        # Yaw goes first, since roll and pitch get the noise that it leaves.
        steps = {"yaw": self.yaw, "roll and pitch": self.tilt, "position": self.position, "altitude": self.altitude}
        try:
            for done, (name, step) in enumerate(steps.items()):
                progress.report(done / len(steps), f"Tuning {name}")
                step()
        except NoGainsError as error:
            return TunerResult(None, self.held_by, failure=str(error))
        held_by = {loop: self.held_by[loop] for loop in LOOPS}
        return TunerResult(self.gains, held_by, tuple(loop for loop in LOOPS if loop in self.eased), self.is_noisy())

    def yaw(self) -> None:
        self._attitude("yaw", self.attempts)
        self._prefer_stock(AXES[2:], "heading")

    def tilt(self) -> None:
        """Roll and pitch share one angle gain. The axis that wants less decides it, and the other is tuned again."""
        angles, held_by, attempts = {}, {}, {}
        left = self.attempts
        for axis in ("pitch", "roll"):
            left = attempts[axis] = left[left.index(self._attitude(axis, left)) :]
            angles[axis], held_by[axis] = self.gains.angle_kp, self.held_by["angle"]
        lower, higher = sorted(angles, key=angles.__getitem__)
        if angles[higher] > 1.005 * angles[lower]:
            self._attitude(higher, attempts[higher], angles[lower])
        self.gains, self.held_by["angle"] = self.gains._replace(angle_kp=angles[lower]), held_by[lower]
        self._prefer_stock(AXES[:2], "angle")

    def is_noisy(self) -> bool:
        problems = self.problems
        most = {axis: 1.02 * max(problems.style.noise, 1) * problems.stock.noise[axis] for axis in AXES[:2]}
        return any(problems.nominal.gyro_noise(axis, self.gains.pid(axis)) > most[axis] for axis in most)

    def position(self) -> None:
        self._outer("position", lambda attempt: self.problems.position(attempt, self.gains))

    def altitude(self) -> None:
        self._outer("altitude", self.problems.altitude)

    def _outer(self, loop: str, problem_of: Callable[[Attempt], Problem]) -> None:
        point, _ = self._solve([loop], problem_of, OUTER_ATTEMPTS)
        self.gains = self.gains.with_pid(loop, *map(significant, cascade_as_pid(point)))
        self._check(loop)

    def _attitude(self, axis: str, attempts: Sequence[Attempt], angle: float | None = None) -> Attempt:
        loops = [axis] if angle else [axis, angle_name(axis).removesuffix("_kp")]
        point, attempt = self._solve(loops, lambda one: self.problems.attitude(axis, one, self.gains, angle), attempts)
        pid, angle = self.problems.attitude_gains(axis, (*point, angle) if angle else point)
        self.gains = self.gains.with_pid(axis, *map(significant, pid))._replace(
            **{angle_name(axis): significant(angle)}
        )
        self._check(axis)
        return attempt

    def _solve(
        self, loops: list[str], problem_of: Callable[[Attempt], Problem], attempts: Sequence[Attempt]
    ) -> tuple[Point, Attempt]:
        """The answer to the first attempt that has one, or else the gains that come nearest to the last."""
        for attempt in attempts:
            problem = problem_of(attempt)
            point, allowed = search(problem)
            if allowed:
                self._note(loops, problem, point)
                return point, attempt
        point = nearest(problem, point)
        self.held_by |= {loop: problem.tight(point, below=1e-3) for loop in loops}
        self.eased |= {*loops}
        return point, attempt

    def _note(self, loops: list[str], problem: Problem, point: Point) -> None:
        if self.watch:
            self.watch(problem, point)
        self.held_by |= {loop: problem.tight(point) for loop in loops}
        self.eased -= {*loops}

    def _check(self, loop: str) -> None:
        """Gains that miss the limits are given only if they still fly with some margin."""
        gains, plant = self.gains, self.problems.nominal
        cascades: list[Cascade] = []
        for axis in AXES[:2] if loop == "position" else [loop]:
            inner = [gains.pid(axis), *([] if axis == "altitude" else [getattr(gains, angle_name(axis))])]
            cascades += close_cascade(plant, axis, *inner, *([gains.pid(loop)] if loop == "position" else [])).nested
        if not all(one.margins.meets(*LAST_RESORT) for one in cascades):
            conflict = "; ".join(self.held_by[loop])
            raise NoGainsError(f"found no {LOOPS[loop].lower()} gains that keep these limits together: {conflict}")

    def _prefer_stock(self, axes: tuple[str, ...], outer: str) -> None:
        """Go back to the stock gains where they keep the limits and the new ones are not clearly better."""
        problems, stock, name = self.problems, self.problems.stock.gains, f"{outer}_kp"
        if not problems.stock.is_real or problems.style.noise < 1:  # There is no stock tune, or it is too noisy.
            return

        def stock_will_do(axis: str, angle: float) -> bool:
            return problems.allows(axis, stock.pid(axis), angle)

        def gain(axis: str, angle: float) -> float:
            """The new gains' squared error over that of the stock rate gains with this angle gain."""
            new = problems.attitude_error(axis, self.gains.pid(axis), getattr(self.gains, name))
            return new / problems.attitude_error(axis, stock.pid(axis), angle)

        angle = getattr(stock, name)
        shares = [gain(axis, angle) for axis in axes]
        if all(stock_will_do(axis, angle) for axis in axes) and (min(shares) > AS_GOOD or max(shares) > 1):
            kept = [*axes, outer]
        else:
            angle = getattr(self.gains, name)
            kept = [axis for axis in axes if stock_will_do(axis, angle) and gain(axis, angle) > AS_GOOD]
        names = [one for one in Gains._fields if one.partition("_")[0] in kept]
        self.gains = self.gains._replace(**{one: significant(getattr(stock, one), 6) for one in names})
        self.held_by |= {loop: [self.as_good] for loop in kept}
        self.eased -= {*kept}
