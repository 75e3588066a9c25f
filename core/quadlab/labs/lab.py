"""What a lab consists of. Its page, its command and its library call are all made from this."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from quadlab.base.cache import cached
from quadlab.base.params import Params, Settings, unknown
from quadlab.base.result import Metric, Run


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

    def run(self, settings: Settings, presets: Iterable[str] = ()) -> Run:
        """Apply the presets in turn, then the settings."""
        given = self.params.parse(settings)
        chosen = given
        for name in presets:
            if not isinstance(name, str) or name not in self.presets:
                raise unknown("preset", name, self.presets)
            chosen = {**self.presets[name].applied_to(chosen), **given}
        return cached_run(self.simulate, self.params.build(chosen))

    def answer(self, experiment: Experiment) -> str:
        return experiment.answer(*(self.run(settings) for settings in experiment.setups.values()))


@cached(megabytes=40)
def cached_run(simulate: Callable[[Any], Run], params: Params) -> Run:
    """The one store of runs, which all labs and all visitors share."""
    return simulate(params)
