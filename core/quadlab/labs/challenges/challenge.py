"""A challenge: a task with a few sliders, a score and up to three stars."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from quadlab.base.params import Number, Params, Settings, params_from
from quadlab.base.result import Metric, Run
from quadlab.base.sliders import tidied
from quadlab.labs import find_lab
from quadlab.labs.explore import trouble_of
from quadlab.labs.goal import Goal, beside_limits
from quadlab.labs.lab import UNSTABLE, Lab
from quadlab.labs.task import Task

RECORDS = Path(__file__).with_name("records.json")  # the best answers that a search has found
MOST_STARS = 3
_LAST_MOMENT_S = 0.03  # flown after the end, so that the record holds the end itself
_STARS = Metric("Stars", decimals=0, jumps=True)


class Slider(NamedTuple):
    label: str
    start: float
    low: float
    high: float
    step: float


class Outcome(NamedTuple):
    """What a challenge makes of a flight. A lower score is better."""

    score: float | None
    fault: str = ""  # why there is no score, as a sentence
    aim: Mapping[str, Any] = {}  # what the scene draws of the aim


@dataclass(frozen=True, kw_only=True)
class _Stop(Number):
    """A number that a slider can be set to. A link that held others would have an edge over a thumb."""

    def _read(self, raw: object) -> float:
        value, step = super()._read(raw), self.step or 1
        if abs(math.remainder(value - self.low, step)) > 1e-6 * step:
            raise ValueError(f"{value:.10g} is between two of the slider's steps of {step:g}")
        return tidied(value)


@dataclass(frozen=True, kw_only=True, eq=False)
class Challenge:
    name: str  # in its address, and in the stars that a browser keeps
    title: str
    aim: str
    hint: str
    why: str  # two sentences on why the answer works
    lab: str
    given: Settings
    sliders: Mapping[str, Slider]  # by the parameter that each sets
    rules: Goal = ()  # what a flight must meet to have a score at all
    small_print: str = ""  # the rules in words, with any that the judge adds
    score: Metric
    judge: Callable[[Run], Outcome]
    ends: Callable[[Run], float | None] = lambda run: None  # s: when a flight is over, if before its duration
    has_curve: bool = False  # whether the position against time is shown under the scene
    allowances: tuple[float, float, float]  # for one, two and three stars, as multiples of the record's score

    @cached_property
    def task(self) -> Task:
        lab, starts = find_lab(self.lab), {name: slider.start for name, slider in self.sliders.items()}
        return Task(lab=lab, goal=self.rules, free=tuple(starts), given=lab.params.parse({**self.given, **starts}))

    @cached_property
    def game(self) -> Lab:
        """A lab whose only parameters are the sliders. Its runs also have the metrics `score` and `stars`."""
        lab, stops = self.task.lab, []
        for name, (label, start, low, high, step) in self.sliders.items():
            help, unit = (getattr(lab.params.declared()[name], part) for part in ("help", "unit"))
            stops.append(
                _Stop(name=name, label=label, help=help, unit=unit, default=start, low=low, high=high, step=step)
            )
        metrics = {**lab.metrics, "score": self.score, "stars": _STARS}
        return Lab(name=self.name, summary=self.aim, params=params_from(stops), simulate=self._play, metrics=metrics)

    @cached_property
    def bars(self) -> tuple[float, ...]:
        """The highest scores that earn one, two and three stars. The record is flown, so they follow the model."""
        best = self.fly(json.loads(RECORDS.read_text(encoding="utf-8"))[self.name])[1].score
        assert best is not None
        return tuple(round(best * allowance, self.score.decimals) for allowance in self.allowances)

    def fly(self, answer: Settings) -> tuple[Run, Outcome]:
        """The score is rounded as it is shown, so two that look alike are a tie."""
        lab, settings = self.task.lab, self.task.settings(answer)
        run = lab.simulate(lab.params.build(settings))
        if (end := self.ends(run)) is not None:
            run = lab.simulate(lab.params.build(settings | {"duration": round(end + _LAST_MOMENT_S, 2)}))
        outcome = self.judge(run)
        if (fault := self._broken_rule(run)) or outcome.score is None:
            return run, outcome._replace(score=None, fault=fault or outcome.fault)
        return run, outcome._replace(score=round(outcome.score, self.score.decimals))

    def _broken_rule(self, run: Run) -> str:
        lab = self.task.lab
        if trouble := trouble_of(lab, run.metrics):
            return "It is unstable, so any wobble grows." if trouble is UNSTABLE else f"It {trouble.label}."
        for limit in self.rules:
            if not limit.is_met(run.metrics):
                metric, value = lab.metrics[limit.metric], run.metrics[limit.metric]
                found = beside_limits(metric, limit.metric, value, self.rules).show(value)
                return f"Its {metric.label.lower()} is {found}, and must be {limit.wording(metric)}."
        return ""

    def _play(self, answer: Params) -> Run:
        run, (score, fault, aim) = self.fly(vars(answer))
        stars = 0 if score is None else sum(score <= bar for bar in self.bars)
        said = fault or f"{self.score.label} {self.score.show(score)}: {stars} of {MOST_STARS} stars."
        return replace(
            run,
            metrics={**run.metrics, "score": score, "stars": stars},
            reasons={**run.reasons, **({"score": fault} if fault else {})},
            verdict=run.verdict._replace(text=said),
            scene={**run.scene, "aim": {**aim, "fault": fault, "bars": self.bars}},
        )
