"""Setting an assignment: from what a teacher writes to a task that has been checked."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from quadlab.base.links import read_link
from quadlab.base.params import InputError, Number, Params, Settings, list_items, quoted, unknown, without
from quadlab.labs import find_lab
from quadlab.labs.address import GOAL_KEY, MAP_KEY, PIN_KEY
from quadlab.labs.explore import explorable
from quadlab.labs.goal import Goal, read_goal
from quadlab.labs.lab import Lab
from quadlab.labs.task import Task

MOST_FREE, MOST_VARIED = 6, 4
FEWEST_RUNS = 1200  # that must fit into the work of one sweep. The smallest survey makes as many.


def make_task(lab_name: str, goal: str, free: str | Iterable[str], vary: Mapping[str, Any], given: Settings) -> Task:
    """Raises InputError for an assignment that could not be opened or graded. A range is "low:high", or a pair."""
    lab = find_lab(lab_name)
    given = lab.params.parse(given)
    start = lab.params.build(given)
    task = Task(lab=lab, goal=_goal(lab, goal), free=_free(start, free), given=given, vary=_ranges(start, vary))
    for name in task.vary:
        if name in task.free or name in given:
            raise InputError(
                f"{name} is drawn for each student, so it cannot also be {'set' if name in given else 'free'}"
            )
    for plant in _extreme_plants(task):
        lab.params.build({**given, **plant})
    if (times := most_work(task) * FEWEST_RUNS / lab.most_work) > 1:
        raise InputError(
            f"one run can be {times:.3g} times the work that an assignment allows; use fewer worlds or a shorter flight"
        )
    return task


def read_given(lab: Lab, text: str, drawn: Iterable[str] = ()) -> dict[str, str]:
    """Settings from one box of text: name=value with spaces between them, or a link to the lab's page.

    A link holds whatever the teacher last tried, so its values of the `drawn` settings give way.
    """
    if "?" in text:
        page, pairs = read_link(text)
        if page != lab.name:
            raise InputError(f"the link is for the page {quoted(page)}, and not for {lab.name}")
        return without(dict(pairs), (GOAL_KEY, MAP_KEY, PIN_KEY, *drawn))
    given: dict[str, str] = {}
    for pair in re.split(r"[,;]? (?=\w+ ?=)", " ".join(text.split())) if text.strip() else ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{quoted(pair)} is not written as name=value")
        if given.setdefault(name.strip().lower(), value) != value:
            raise InputError(f"{quoted(name)} is given two values")
    return given


def choosable(params: Params) -> tuple[list[str], list[str]]:
    """The names that can be free, and those that can be drawn."""
    free = explorable(params)
    return list(free), [name for name, param in free.items() if isinstance(param, Number)]


def most_work(task: Task) -> float:
    """What the costliest run takes, in the lab's own unit."""
    return max(map(task.lab.work, _extremes(task)))


def idle_warnings(task: Task) -> list[str]:
    """A line for each setting of the assignment that plays no part, wherever the others are."""
    first, *others = (params.idle() for params in _extremes(task))
    named = (*task.free, *task.vary, *task.lab.params.build(task.given).settings())
    idle = [name for name in first if name in named and all(name in other for other in others)]
    return [f"{name} has no effect {first[name]}" for name in idle]


def _extreme_plants(task: Task) -> list[dict[str, float]]:
    return [{name: ends[end] for name, ends in task.vary.items()} for end in (0, 1)]


def _extremes(task: Task) -> list[Params]:
    """The start, each free setting at its ends, and all at their highest, for the lowest plant and the highest."""
    axes, found = task.axes, []
    answers = [{}, {axis.name: axis.value_at(axis.high) for axis in axes}]
    answers += [{axis.name: axis.value_at(place)} for axis in axes for place in axis.places(2)]
    for plant in _extreme_plants(task):
        for answer in answers:
            with suppress(InputError):
                found.append(task.lab.params.build({**task.given, **plant, **answer}))
    return found


def _goal(lab: Lab, text: str) -> Goal:
    goal, problems = read_goal(text, lab.metrics) if isinstance(text, str) else ((), [])
    if problems:
        raise InputError(f"the goal cannot be read: {problems[0]}")
    if not goal:
        raise InputError("an assignment needs a goal" + (f", such as “{lab.opening.goal}”" if lab.opening else ""))
    return goal


def _free(start: Params, written: str | Iterable[str]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(filter(None, (str(name).strip().lower() for name in list_items(written)))))
    if not 1 <= len(names) <= MOST_FREE:
        raise InputError(f"name 1 to {MOST_FREE} free settings, which the students may change")
    for name in names:
        _check_name(start, name, choosable(start)[0], "free: only a slider, a switch or a menu of the flight can")
    return names


def _ranges(start: Params, written: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    if not isinstance(written, Mapping):
        raise InputError('give what is drawn as names with their ranges, such as {"mass": (0.6, 2.5)}')
    if len(written) > MOST_VARIED:
        raise InputError(f"at most {MOST_VARIED} settings can be drawn for each student")
    ranges = {}
    for name, text in written.items():
        _check_name(start, name, choosable(start)[1], "drawn: only a number of the flight can")
        if len(ends := list_items(text, ":")) != 2:
            raise InputError(f"{name}: {quoted(text)} is not a range, written as lowest:highest")
        low, high = map(start.declared()[name].parse, ends)
        if low >= high:
            raise InputError(
                f"{name}: the range must run from a lower value to a higher, and not from {low:g} to {high:g}"
            )
        ranges[name] = low, high
    return ranges


def _check_name(start: Params, name: str, allowed: list[str], role: str) -> None:
    if name not in start.declared():
        raise unknown("parameter", name, start.declared())
    if name not in allowed:
        raise InputError(f"{name} cannot be {role}")
