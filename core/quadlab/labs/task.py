"""A task: a lab, a goal, the settings that may be changed, and a plant that is drawn from a seed.

A challenge and an assignment are both made of one.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from quadlab.base.cache import cached
from quadlab.base.params import Number, Params, Settings, only, params_from
from quadlab.base.result import Run
from quadlab.labs.explore import Axis, axis_of, meets_goal
from quadlab.labs.goal import Goal
from quadlab.labs.lab import Lab


@dataclass(frozen=True, kw_only=True)
class Task:
    lab: Lab
    goal: Goal
    free: tuple[str, ...]
    given: Settings = field(default_factory=dict)  # parsed. For a free setting, this is where it starts.
    vary: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # the range that each is drawn from

    def __hash__(self) -> int:
        return hash((self.lab, self.goal, self.free, frozenset(self.given.items()), frozenset(self.vary.items())))

    def plant(self, seed: str) -> dict[str, Any]:
        """The values that this seed draws. A hash does the drawing, so no library's update can change them."""
        if not self.vary:
            return {}
        params, drawn = self.lab.params.build(self.given), {}
        for name, (low, high) in self.vary.items():
            share = int.from_bytes(hashlib.sha256(f"{name}:{seed}".encode()).digest()[:6]) / 2**48
            drawn[name] = axis_of(params, name)._replace(low=low, high=high).value_at(low + share * (high - low))
        return drawn

    def settings(self, answer: Settings, seed: str = "") -> dict[str, Any]:
        """The lab's settings for an answer, of which only the free ones count."""
        return {**self.given, **self.plant(seed), **only(answer, self.free)}

    def fly(self, answer: Settings, seed: str = "") -> Run:
        return self.lab.run(self.settings(answer, seed))

    def passes(self, metrics: Mapping[str, Any]) -> bool:
        """Whether a run meets every limit, and neither crashed nor was unstable."""
        return meets_goal(self.lab, self.goal, metrics)

    @property
    def judged(self) -> list[str]:
        """The metrics that `passes` reads."""
        return list({limit.metric: 0 for limit in self.goal} | {trouble.metric: 0 for trouble in self.lab.troubles})

    @property
    def axes(self) -> list[Axis]:
        """Each free setting over the range of its slider."""
        params = self.lab.params.build(self.given)
        return [axis_of(params, name) for name in self.free]

    def posed(self, name: str, seed: str = "") -> Lab:
        """The task as a lab whose only parameters are the free settings. A page can show it as any other."""
        lab, simulate = self.lab, _Flight(self, seed)
        params = _answer(lab.params, frozenset(self.given.items()), tuple(self.axes))
        return Lab(name=name, summary="", params=params, simulate=simulate, metrics=lab.metrics, troubles=lab.troubles)


@dataclass(frozen=True)
class _Flight:
    """Flies an answer. Two for the same task and seed are equal, so they share their cached runs."""

    task: Task
    seed: str

    def __call__(self, answer: Params, /) -> Run:
        lab = self.task.lab
        return lab.simulate(lab.params.build(self.task.settings(vars(answer), self.seed)))


@cached(megabytes=0.08)
def _answer(kind: type[Params], given: frozenset[tuple[str, Any]], axes: tuple[Axis, ...]) -> type[Params]:
    """The free settings, each with its starting value as its default and with its slider's ends as its limits."""
    start, declared = kind.build(dict(given)), []
    for axis in axes:
        param = replace(start.declared()[axis.name], default=getattr(start, axis.name))
        declared.append(
            replace(param, low=axis.low, high=axis.high, slider=None) if isinstance(param, Number) else param
        )
    return params_from(declared)
