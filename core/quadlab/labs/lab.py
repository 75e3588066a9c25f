"""What a lab consists of. Its page, its command and its library call are all made from this."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from quadlab.analysis.rational import Rational
from quadlab.base.cache import cached
from quadlab.base.params import InputError, Params, Settings, quoted, unknown
from quadlab.base.result import Metric, Run, listed


@dataclass(frozen=True)
class Preset:
    label: str
    settings: Settings | Callable[[Settings], Settings]  # A function is given what the user has set so far.
    replaces: tuple[str, ...] | None = None  # the parameters that return to their defaults first; None is all

    def applied_to(self, current: Settings) -> dict[str, Any]:
        kept = {} if self.replaces is None else {name: current[name] for name in current if name not in self.replaces}
        return {**kept, **(self.settings(current) if callable(self.settings) else self.settings)}


@dataclass(frozen=True)
class Experiment:
    question: str
    setups: Mapping[str, Settings]  # a button's label → its settings, over the defaults
    answer: Callable[..., str]  # Markdown, from the run of each setup in turn
    starts_at: float = 0.0  # s: where playback begins, if there is nothing to see before


class Trouble(NamedTuple):
    """A region that a map marks: where a yes-or-no metric has this value."""

    label: str
    metric: str
    value: bool
    voids: bool = True  # whether the other metrics mean nothing there


UNSTABLE, CRASHES = Trouble("unstable", "stable", False), Trouble("crashes", "crashed", True)


class Opening(NamedTuple):
    """The map that Explore opens on, and a goal to offer as an example."""

    metric: str
    across: str
    up: str
    goal: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Lab:
    name: str
    summary: str  # one sentence
    params: type[Params]
    simulate: Callable[[Any], Run]  # a pure function of the parameters
    metrics: Mapping[str, Metric]
    presets: Mapping[str, Preset] = field(default_factory=dict)
    experiments: tuple[Experiment, ...] = ()
    work: Callable[[Any], float] = lambda params: 1.0  # how long a run takes, in a unit of the lab's own
    most_work: float = 200_000  # of one sweep
    # The named metrics of many runs, equal to `simulate`'s, where there is a quicker way than one whole run at a time.
    measure: Callable[[Sequence[Any], Collection[str]], Sequence[Mapping[str, Any]]] | None = None
    troubles: tuple[Trouble, ...] = ()
    opening: Opening | None = None
    open_loops: Callable[[Any], Mapping[str, Callable[[], Rational]]] = lambda params: {}
    loop_gains: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # what moves each loop's poles
    solver: tuple[Callable[..., Any], ...] = ()  # the functions whose source the page shows

    def run(self, settings: Settings, presets: Iterable[str] = ()) -> Run:
        return cached_run(self.simulate, self.params.build(self.with_presets(settings, presets)))

    def with_presets(self, settings: Settings, presets: Iterable[str], start: Settings | None = None) -> dict[str, Any]:
        """Apply the presets in turn, then the settings, to the defaults or to the parsed settings of `start`."""
        given = self.params.parse(settings)
        chosen = {**(start or {}), **given}
        for name in presets:
            if not isinstance(name, str) or name not in self.presets:
                raise unknown("preset", name, self.presets)
            chosen = {**self.presets[name].applied_to(chosen), **given}
        return chosen

    def open_loop(self, params: Params, name: str | None) -> Rational:
        """A loop near hover, opened, with those inside it closed."""
        loops = self.open_loops(params)
        if not loops:
            raise InputError(f"the {self.name} lab has no feedback loop to linearise")
        if name is None and len(loops) == 1:
            (name,) = loops
        if not isinstance(name, str) or name not in loops:
            fault = "name a loop" if name is None else f"unknown loop {quoted(name)}"
            raise InputError(f"{fault}; this run has {listed(loops)}")
        return loops[name]()

    def answer(self, experiment: Experiment) -> str:
        return experiment.answer(*(self.run(settings) for settings in experiment.setups.values()))


@cached(megabytes=40)
def cached_run(simulate: Callable[[Any], Run], params: Params) -> Run:
    """The one store of runs, which all labs and all visitors share."""
    return simulate(params)
