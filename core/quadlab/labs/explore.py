"""Maps and curves of a metric around the present settings, and the parameters that move it most."""

import math
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadlab.base.cache import cached, is_cached
from quadlab.base.numeric import Array
from quadlab.base.params import Choice, InputError, Number, Param, Params, Settings, Switch
from quadlab.base.result import Metric
from quadlab.base.sliders import slider_range
from quadlab.labs import find_lab
from quadlab.labs.goal import Goal, goal_text
from quadlab.labs.lab import Lab, Trouble
from quadlab.labs.sweep import Sweep, measure
from quadlab.model.gains import significant

MAP_SIDES = (3, 5, 9, 17, 33)  # Each holds the points of the one before, so none is run twice.
CURVE_SIDES = (*MAP_SIDES, 65, 129)
LONGEST_LEVEL_S = 6.0  # of processor time. A finer level that would take longer is left out.
WORK_SHARE = 0.2  # of the most that a sweep may do, for a whole map or ranking
NUDGE = 0.2  # of a parameter's value
NUDGE_FROM_ZERO = 0.1  # of its slider
_PICKS_A_WORLD = ("worlds", "world", "weather")


class Axis(NamedTuple):
    """A parameter over the range of its slider. A choice or a switch has its options at 0, 1, 2 and so on."""

    name: str
    title: str
    low: float
    high: float
    log: bool = False
    whole: bool = False
    options: tuple[tuple[Any, str], ...] = ()  # each value with its label

    def places(self, count: int) -> list[float]:
        """Up to this many evenly spread places along the axis, each with few digits."""
        if self.options:
            return list(range(len(self.options)))
        spread = (np.geomspace if self.log else np.linspace)(self.low, self.high, count)
        return sorted({self.value_at(place) for place in spread.tolist()})

    def value_at(self, place: float) -> Any:
        place = min(max(place, self.low), self.high)
        if self.options:
            return self.options[round(place)][0]
        return round(place) if self.whole else min(max(significant(round(place, 9), 3), self.low), self.high)

    def place_of(self, value: Any) -> float:
        return [option for option, _ in self.options].index(value) if self.options else value


def mappable(metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """The metrics that a map can show."""
    return {name: metric for name, metric in metrics.items() if metric.kind != "other"}


def explorable(params: Params | type[Params]) -> dict[str, Param]:
    """The parameters that can be an axis."""
    declared = params.declared().items()
    return {
        name: param
        for name, param in declared
        if isinstance(param, Number | Choice | Switch) and name not in (*_PICKS_A_WORLD, "compare")
    }


def axis_of(params: Params, name: str) -> Axis:
    param = params.declared()[name]
    if isinstance(param, Number):
        low, high, _ = slider_range(
            param, getattr(params, name), params.defaults(vars(params))[name], params.reaches().get(name)
        )
        return Axis(name, param.title, low, high, param.log, param.whole)
    options = tuple(param.options.items()) if isinstance(param, Choice) else ((False, "off"), (True, "on"))
    return Axis(name, param.title, 0, len(options) - 1, options=options)


class Explored(NamedTuple):
    """Metrics over one or two axes. Arrays have a row for each place of the second axis, and NaN for no value."""

    axes: tuple[Axis, ...]
    places: tuple[list[float], ...]
    values: dict[str, Array]
    seconds: float  # of processor time, for each of the points that this level added

    def region(self, trouble: Trouble) -> NDArray[np.bool_]:
        return self.values[trouble.metric] == trouble.value

    def void(self, troubles: Sequence[Trouble]) -> NDArray[np.bool_]:
        """Where a flight's numbers mean nothing."""
        nowhere = np.zeros(next(iter(self.values.values())).shape, bool)
        return np.any([nowhere, *(self.region(one) for one in troubles if one.voids)], axis=0)

    def lacks(self, metric: str, troubles: Sequence[Trouble]) -> bool:
        """Whether the metric has no value at some point that no trouble accounts for."""
        return bool((np.isnan(self.values[metric]) & ~self.void(troubles)).any())

    def as_sweep(self, lab: Lab, goal: Goal = ()) -> Sweep:
        """A row for each point. A goal adds a column that names it, and says where it is met."""
        grids = zip(self.axes, np.meshgrid(*self.places), strict=True)
        columns = {axis.name: [axis.value_at(place) for place in grid.ravel().tolist()] for axis, grid in grids}
        cells = {name: values.ravel().tolist() for name, values in self.values.items()}
        for name, values in cells.items():
            plain = bool if lab.metrics[name].kind == "flag" else float
            columns[name] = [None if math.isnan(one) else plain(one) for one in values]
        if goal:
            columns[f"goal met: {goal_text(goal, lab.metrics)}"] = self.meets(goal, lab.troubles).ravel().tolist()
        return Sweep(columns, [])

    def meets(self, goal: Goal, troubles: Sequence[Trouble]) -> NDArray[np.bool_]:
        tests: list[Any] = [~self.void(troubles), *(limit.is_met(self.values) for limit in goal)]
        return np.all(tests, axis=0)


def trouble_of(lab: Lab, metrics: Mapping[str, Any]) -> Trouble | None:
    """What makes a run's numbers meaningless, if anything does."""
    return next((one for one in lab.troubles if one.voids and metrics[one.metric] == one.value), None)


def meets_goal(lab: Lab, goal: Goal, metrics: Mapping[str, Any]) -> bool:
    """Whether a run meets every limit, and neither crashed nor was unstable."""
    return not trouble_of(lab, metrics) and all(limit.is_met(metrics) for limit in goal)


def levels(lab: Lab, settings: Settings, axes: tuple[Axis, ...], metrics: Sequence[str]) -> Iterator["Level"]:
    """The map from coarse to fine. Work each level out before asking for the next.

    Raises InputError if even the coarsest is too much work.
    """
    swept = [axis.name for axis in axes]
    fixed = tuple(
        sorted((name, value) for name, value in _without_worlds(settings, metrics).items() if name not in swept)
    )
    wanted = tuple(sorted({*metrics, *(trouble.metric for trouble in lab.troubles)}))
    level, most_points = None, _most_points(lab, dict(fixed), axes)
    for side in MAP_SIDES if len(axes) > 1 else CURVE_SIDES:
        expected_s, count = 0.0, math.prod(len(axis.places(side)) for axis in axes)
        if count > most_points and not level:
            raise _too_much("Even a coarse map", count, most_points)
        if level:
            coarse = level.work_out()
            added = count - math.prod(map(len, coarse.places))
            expected_s = added * coarse.seconds
            if not added or count > most_points or expected_s > LONGEST_LEVEL_S:
                return
        yield (level := Level((lab.name, fixed, axes, wanted, side), side, expected_s))


def _most_points(lab: Lab, settings: Settings, axes: Sequence[Axis] = ()) -> int:
    """How many runs one map or ranking may make. An axis may raise their cost, as a longer duration does."""
    points = [
        {**settings, **{axis.name: axis.value_at(place) for axis, place in zip(axes, point, strict=True)}}
        for point in product(*(axis.places(MAP_SIDES[0]) for axis in axes))
    ]
    works = [lab.work(params) for point in points if (params := _built(lab, point))]
    return int(WORK_SHARE * lab.most_work / statistics.fmean(works or [1]))


def _too_much(what: str, count: int, most: int) -> InputError:
    return InputError(
        f"{what} takes {count} runs, and the site can afford {most} of these. Use fewer worlds, or a shorter flight"
    )


def _built(lab: Lab, point: Settings) -> Params | None:
    try:
        return lab.params.build(point)
    except InputError:
        return None


class Level(NamedTuple):
    """One resolution of a map, still to be worked out."""

    arguments: tuple[Any, ...]
    side: int
    expected_s: float

    def work_out(self) -> Explored:
        return _explored(*self.arguments)

    @property
    def is_known(self) -> bool:
        return is_cached(_explored, *self.arguments)


@cached(megabytes=4)
def _explored(
    lab_name: str, fixed: tuple[tuple[str, Any], ...], axes: tuple[Axis, ...], metrics: tuple[str, ...], side: int
) -> Explored:
    places = tuple(axis.places(side) for axis in axes)
    grid = [point[::-1] for point in product(*places[::-1])]
    known: dict[tuple[float, ...], Any] = {}
    if side > MAP_SIDES[0]:
        coarse = _explored(lab_name, fixed, axes, metrics, (side + 1) // 2)
        rows = np.transpose([coarse.values[name].ravel() for name in metrics])
        known = dict(zip((point[::-1] for point in product(*coarse.places[::-1])), rows, strict=True))
    new = [point for point in grid if point not in known]
    points = [
        dict(fixed) | {axis.name: axis.value_at(at) for axis, at in zip(axes, point, strict=True)} for point in new
    ]
    began = time.thread_time()
    found = _measured(find_lab(lab_name), points, metrics)
    seconds = (time.thread_time() - began) / max(1, len(new))
    known |= {point: [one.get(name) for name in metrics] for point, one in zip(new, found, strict=True)}
    table = np.array([known[point] for point in grid], float).T.reshape(len(metrics), -1, len(places[0]))
    # The first level also pays for loading and compiling, which says nothing of the next.
    return Explored(axes, places, dict(zip(metrics, table, strict=True)), seconds / (4 if side == MAP_SIDES[0] else 1))


def _measured(lab: Lab, points: Sequence[Settings], metrics: Sequence[str]) -> list[dict[str, Any]]:
    """The metrics at each point, and none at a point whose settings do not go together."""
    usable = [index for index, point in enumerate(points) if _built(lab, point)]
    columns = measure(lab, (points[index] for index in usable), len(usable), metrics)
    found = dict(zip(usable, zip(*columns.values(), strict=True), strict=True))
    return [dict(zip(columns, found.get(index, ()), strict=False)) for index in range(len(points))]


def _without_worlds(settings: Settings, metrics: Sequence[str]) -> dict[str, Any]:
    """Settings without those that add flights whose metrics are not wanted."""
    unwanted = ("compare",) if "good_worlds" in metrics else ("compare", "worlds")
    return {name: value for name, value in settings.items() if name not in unwanted}


class Nudge(NamedTuple):
    """What a metric does when one parameter is moved to a value."""

    value: float
    change: float | None  # None if the metric loses its value there
    trouble: str = ""


class Effect(NamedTuple):
    name: str
    lower: Nudge | None
    higher: Nudge | None

    @property
    def size(self) -> float:
        changes = (nudge.change for nudge in (self.lower, self.higher) if nudge)
        return max((math.inf if change is None else abs(change) for change in changes), default=0.0)


def what_matters(lab: Lab, settings: Settings, metric: str) -> list[Effect]:
    """The parameters that move a metric, the strongest first. Each is moved alone, down and up by a fifth.

    One that is at zero is moved by a tenth of its slider. The list is empty if the metric has no value as it is.
    Raises InputError if that is too much work.
    """
    return _what_matters(lab.name, tuple(sorted(_without_worlds(settings, [metric]).items())), metric)


@cached(megabytes=0.5)
def _what_matters(lab_name: str, pairs: tuple[tuple[str, Any], ...], metric: str) -> list[Effect]:
    lab, settings = find_lab(lab_name), dict(pairs)
    params = lab.params.build(settings)
    idle = params.idle()
    moves = [
        (name, side, value)
        for name, param in explorable(params).items()
        if isinstance(param, Number) and name not in idle and name != "seed"
        for side, value in enumerate(_nudged(params, param))
        if value != getattr(params, name)
    ]
    if len(moves) >= (most := _most_points(lab, settings)):
        raise _too_much("The ranking", len(moves) + 1, most)
    wanted = [metric, *(trouble.metric for trouble in lab.troubles if trouble.metric != metric)]
    here, *moved = _measured(lab, [settings, *(settings | {name: value} for name, _, value in moves)], wanted)
    if here[metric] is None:
        return []
    sides: dict[str, list[Nudge | None]] = {name: [None, None] for name, _, _ in moves}
    for (name, side, value), there in zip(moves, moved, strict=True):
        if there:
            trouble = None if trouble_of(lab, here) else trouble_of(lab, there)
            change = None if trouble or there[metric] is None else float(there[metric]) - here[metric]
            sides[name][side] = Nudge(value, change, trouble.label if trouble else "")
    effects = (Effect(name, *both) for name, both in sides.items())
    return sorted((effect for effect in effects if effect.size > 1e-9), key=lambda effect: -effect.size)


def _nudged(params: Params, param: Number) -> list[float]:
    value, axis = getattr(params, param.name), axis_of(params, param.name)
    by = NUDGE * abs(value) or NUDGE_FROM_ZERO * (axis.high - axis.low)
    ends = (min(max(significant(end, 3), param.low), param.high) for end in (value - by, value + by))
    return [round(end) if param.whole else end for end in ends]
