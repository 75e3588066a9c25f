"""Finds all of the cascade's gains, one loop at a time from the inside out."""

from collections.abc import Callable
from typing import NamedTuple

from quadlab.base import progress
from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Gains, significant
from quadlab.tuning.defaults import default_gains
from quadlab.tuning.problems import STYLES, Problems, Stock, cascade_as_pid, rate_pid, robustness_specs
from quadlab.tuning.search import Point, Problem, search

Watcher = Callable[[str, Problem, Point], None]

LOOPS = {
    "yaw": "Yaw rate",  # first, because it is the likeliest to need another attempt
    "heading": "Heading",
    "roll": "Roll rate",
    "pitch": "Pitch rate",
    "angle": "Angle",
    "position": "Position",
    "altitude": "Altitude",
}


class TunerResult(NamedTuple):
    gains: Gains | None  # None if some loop cannot keep its limits
    held_by: dict[str, list[str]]  # by loop: the limits that stop its gains from going higher
    failure: str = ""


def _problem(problems: Problems, loop: str, inner: Gains) -> Problem:
    if loop in AXES:
        return problems.rate(loop, default_gains(problems.config.vehicle))
    if loop in ("angle", "heading"):
        return problems.angle(f"{loop}_kp", AXES[:2] if loop == "angle" else AXES[2:], inner)
    return problems.position(inner) if loop == "position" else problems.altitude()


def _with_point(gains: Gains, loop: str, point: Point) -> Gains:
    if loop in ("angle", "heading"):
        return gains._replace(**{f"{loop}_kp": significant(point[0])})
    return gains.with_pid(loop, *map(significant, rate_pid(point) if loop in AXES else cascade_as_pid(point)))


def tune(config: ControllerConfig, stock: Stock, style: str, watch: Watcher | None = None) -> TunerResult:
    """Find all the gains. Those in `config` play no part. `watch` is shown each loop's problem and the answer found."""
    for robustness in robustness_specs(config.vehicle):
        found = _tune(Problems(config, stock, STYLES[style], robustness), watch)
        if found.gains:
            break
    return found


def _tune(problems: Problems, watch: Watcher | None) -> TunerResult:
    gains = Gains()
    held_by: dict[str, list[str]] = {}
    for done, (loop, label) in enumerate(LOOPS.items()):
        progress.report(done / len(LOOPS), f"Tuning the {label.lower()} loop")
        problem = _problem(problems, loop, gains)
        point, allowed = search(problem)
        if not allowed:
            conflict = "; ".join(problem.tight(point, below=1e-3))
            return TunerResult(
                None, held_by, f"found no {label.lower()} gains that keep these limits together: {conflict}"
            )
        if watch:
            watch(loop, problem, point)
        gains, held_by[loop] = _with_point(gains, loop, point), problem.tight(point)
    return TunerResult(gains, held_by)
