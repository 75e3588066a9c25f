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
from quadlab.labs.explore import trouble_of
from quadlab.labs.lab import Lab
from quadlab.labs.task import Task

RECORDS = Path(__file__).with_name("records.json")  # the best answers that a search has found
MOST_STARS = 3
_LAST_MOMENT_S = 0.03  # flown after the end, so that the record holds the end itself
STARS = Metric("Stars", decimals=0, jumps=True)


class Slider(NamedTuple):
    label: str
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
    name: str
    title: str
    aim: str  # one or two sentences
    hint: str
    why: str  # two sentences on why the answer works
    task: Task  # Its goal holds what a flight must meet to have a score at all.
    sliders: Mapping[str, Slider]  # one for each of the task's free settings
    score: Metric
    judge: Callable[[Run], Outcome]
    allowances: tuple[float, float, float]  # for one, two and three stars, as multiples of the record's score
    starts_at: float = 0.0  # s: where playback begins
    ends: Callable[[Run], float | None] = lambda run: None  # s: when a flight is over, if before its duration

    @cached_property
    def lab(self) -> Lab:
        """The challenge as a lab of its own. Its runs have the metrics `score` and `stars`."""
        start, declared = self.task.lab.params.build(self.task.given), self.task.lab.params.declared()
        stops = [
            _Stop(
                name=name,
                default=getattr(start, name),
                help=declared[name].help,
                unit=declared[name].unit,
                **self.sliders[name]._asdict(),
            )
            for name in self.task.free
        ]
        metrics = {**self.task.lab.metrics, "score": self.score, "stars": STARS}
        return Lab(name=self.name, summary=self.aim, params=params_from(stops), simulate=self._play, metrics=metrics)

    def fly(self, answer: Settings) -> tuple[Run, Outcome]:
        """The score is rounded as it is shown, so two that look alike are a tie."""
        lab, settings = self.task.lab, self.task.settings(answer)
        run = lab.simulate(lab.params.build(settings))
        if (end := self.ends(run)) is not None:
            run = lab.simulate(lab.params.build(settings | {"duration": round(end + _LAST_MOMENT_S, 2)}))
        outcome = self.judge(run)
        if fault := self._broken_rule(run) or outcome.fault:
            return run, outcome._replace(score=None, fault=fault)
        assert outcome.score is not None
        return run, outcome._replace(score=round(outcome.score, self.score.decimals))

    def _broken_rule(self, run: Run) -> str:
        lab = self.task.lab
        if trouble := trouble_of(lab, run.metrics):
            return "It crashes." if trouble.metric == "crashed" else "It is unstable."
        for limit in self.task.goal:
            if not limit.is_met(run.metrics):
                metric = lab.metrics[limit.metric]
                found = metric.show(run.metrics[limit.metric])
                return f"Its {metric.label.lower()} is {found}, and must be {limit.wording(metric)}."
        return ""

    @property
    def record(self) -> dict[str, float]:
        return json.loads(RECORDS.read_text(encoding="utf-8"))[self.name]

    @cached_property
    def bars(self) -> tuple[float, ...]:
        """The highest score that earns one, two and three stars."""
        best = self.fly(self.record)[1].score
        assert best is not None
        return tuple(round(best * allowance, self.score.decimals) for allowance in self.allowances)

    def stars(self, score: float | None) -> int:
        return 0 if score is None else sum(score <= bar for bar in self.bars)

    def _play(self, answer: Params) -> Run:
        run, outcome = self.fly(vars(answer))
        stars = self.stars(outcome.score)
        return replace(
            run,
            metrics={**run.metrics, "score": outcome.score, "stars": stars},
            reasons={**run.reasons, **({"score": outcome.fault} if outcome.fault else {})},
            scene={**run.scene, "aim": dict(outcome.aim)},
        )
