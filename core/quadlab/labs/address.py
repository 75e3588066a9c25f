"""What a lab's address holds beside its settings, and reading a whole link to a lab."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from quadlab.base.links import read_link
from quadlab.base.params import InputError, Params, Settings, only, quoted, unknown, without
from quadlab.base.result import Metric, Run, listed
from quadlab.labs import TITLES, find_lab
from quadlab.labs.explore import explorable, mappable, meets_goal
from quadlab.labs.goal import Goal, read_goal
from quadlab.labs.lab import Lab
from quadlab.labs.sweep import Sweep, sweep

PIN_KEY, GOAL_KEY, MAP_KEY = "pin", "goal", "map"


class MapChoice(NamedTuple):
    """What Explore shows. With nothing `up`, it is a curve."""

    metric: str
    across: str
    up: str = ""

    @property
    def key(self) -> str:
        """As a link holds it."""
        return ",".join(filter(None, self))


class Exercise(NamedTuple):
    """A link's goal and map, with a message for each part of them that cannot be read."""

    goal: Goal
    map: MapChoice | None
    problems: list[str]


def read_exercise(pairs: Sequence[tuple[str, str]], kind: type[Params], metrics: Mapping[str, Metric]) -> Exercise:
    goal, unread = read_goal(";".join(value for key, value in pairs if key == GOAL_KEY), metrics)
    problems = [f"Left out of the link's goal: {problem}" for problem in unread]
    try:
        return Exercise(goal, _read_map(dict(pairs).get(MAP_KEY, ""), kind, metrics), problems)
    except InputError as error:
        return Exercise(goal, None, [*problems, f"Left out of the link: its map, which has {error}"])


def _read_map(text: str, kind: type[Params], metrics: Mapping[str, Metric]) -> MapChoice | None:
    if not text:
        return None
    metric, *axes = (name.strip() for name in text.split(","))
    if len(axes) not in (1, 2):
        raise InputError(f"{quoted(text)} in place of metric,across or metric,across,up")
    if metric not in mappable(metrics):
        raise InputError(f"an {unknown('metric', metric, mappable(metrics))}")
    if strangers := [name for name in axes if name not in explorable(kind)]:
        raise InputError(f"an {unknown('axis', strangers[0], explorable(kind))}")
    return MapChoice(metric, *axes)


class LabLink(NamedTuple):
    lab: Lab
    settings: dict[str, str]
    goal: Goal
    warnings: list[str]

    def run(self, changes: Settings, presets: Sequence[str] = ()) -> tuple[Run, list[str]]:
        """The link's run, changed by the presets and then by `changes`, with all that there is to warn of."""
        kind = self.lab.params
        linked = kind.parse(without(self.settings, changes))
        done = self.lab.run(kind.with_changes(self.lab.with_presets(changes, presets, linked), kind.parse(changes)))
        return done, [*self.warnings, *done.warnings({*linked, *changes})]

    def sweep(
        self, axes: Mapping[str, Iterable[Any]], metrics: Iterable[str] | None, fixed: Settings, presets: Sequence[str]
    ) -> Sweep:
        """A sweep around the link's run."""
        swept = sweep(self.lab, axes, metrics, fixed, presets, self.lab.params.parse(without(self.settings, fixed)))
        return swept._replace(warnings=[*self.warnings, *swept.warnings])

    def is_met_by(self, run: Run) -> bool | None:
        """Whether a run meets the link's goal. None if it has none."""
        return meets_goal(self.lab, self.goal, run.metrics) if self.goal else None


def read_lab_link(text: str) -> LabLink:
    """A lab's name, or any link to it. A pinned run and a map change no flight, so they are passed over.

    A key that the lab does not know gets a warning, as on the site. Raises InputError for a link that is no lab's.
    """
    if not isinstance(text, str) or not any(mark in text for mark in "/?"):
        return LabLink(find_lab(text), {}, (), [])
    page, pairs = read_link(text)
    if page == "assignment":
        raise InputError("this is an assignment's link, whose plant is hidden; `grade` flies the students' answers")
    if page not in TITLES:
        leads = f"leads to {quoted(page)}, which is no lab" if page else "names no page"
        raise InputError(f"the link {leads}; its path must end in {listed(TITLES, 'or')}")
    lab = find_lab(page)
    goal, _, warnings = read_exercise(pairs, lab.params, lab.metrics)
    own, declared = [pair for pair in pairs if pair[0] not in (PIN_KEY, GOAL_KEY, MAP_KEY)], lab.params.declared()
    strangers = (name for name in dict(own) if name not in declared)
    warnings += [f"Left out of the link: {unknown('parameter', name, declared)}" for name in strangers]
    warnings += [f"In the link, {repeat}" for repeat in lab.params.repeats(own)]
    return LabLink(lab, only(dict(own), declared), goal, warnings)
