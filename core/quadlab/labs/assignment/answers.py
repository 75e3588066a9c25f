"""Searching for answers over a sample of students. It tries only values at which the page's sliders stop."""

import math
import random
from collections.abc import Iterable, Sequence
from typing import Any

from quadlab.base import progress
from quadlab.base.params import InputError, Settings
from quadlab.base.sliders import stops_of
from quadlab.labs.explore import trouble_of
from quadlab.labs.sweep import measure
from quadlab.labs.task import Task

Answer = tuple[Any, ...]  # a value for each free setting
Trial = tuple[Answer, int]  # with a student's number

SOLVING_RUNS, CLIMBING_RUNS = 30, 25  # for each student of a sample
_HOPELESS = 100.0  # the shortfall of a run that crashes or cannot be made


class Search:
    """Two samples of students. The best single answer is chosen on the first, so it is fair to count on the second."""

    def __init__(self, task: Task, size: int) -> None:
        """Where nothing is drawn, one student stands for all, and gets the runs of a whole sample."""
        self._size, students = size, size if task.vary else 1
        self.task, self.first, self.second = task, range(students), range(students, 2 * students)
        self._plants = [tuple(task.plant(f"sample-{number}").values()) for number in range(2 * students)]
        self._stops = [stops_of(param) for param in task.posed("").params.declared().values()]
        self._shortfalls: dict[tuple[Answer, tuple[Any, ...]], float] = {}
        self._best: dict[int, tuple[float, Answer]] = {}  # by student: the least shortfall so far, and its answer
        self._random = random.Random(0)

    @property
    def runs(self) -> int:
        return len(self._shortfalls)

    def passed_by(self, answer: Answer, students: Sequence[int]) -> int:
        return self._try([(answer, student) for student in students]).count(0)

    def solutions(self, students: Sequence[int]) -> list[Answer]:
        """An answer for each of these students for whom one is found.

        In every round, those without one try changes to their best, and borrow from those whose plants are most alike.
        """
        best, began, budget = self._best, self.runs, SOLVING_RUNS * self._size
        self._try([(self._any(), student) for student in students for _ in range(2)])
        alike = {one: sorted(best, key=lambda other: self._apart(one, other))[:10] for one in students}
        while (unsolved := [one for one in students if best[one][0]]) and (done := (self.runs - began) / budget) < 1:
            before = self.runs
            trials = [
                (self._next(best[student][1], [best[other][1] for other in alike[student]]), student)
                for student in unsolved
                for _ in range(max(1, 64 // len(unsolved)))
            ]
            with progress.part(done, min(done + len(trials) / budget, 1)):
                self._try(trials)
            if self.runs == before:  # There are few answers, and these have all been tried.
                break
        return [best[student][1] for student in students if not best[student][0]]

    def most_shared(self, answers: Iterable[Answer]) -> Answer:
        """The answer that passes most students: the winner of a race between these, improved step by step."""
        racing, count = list(dict.fromkeys(answers)), len(self.first)
        for heat, (students, kept) in enumerate(((count // 10, 25), (count // 3, 5), (count, 1))):
            with progress.part(0.12 * heat, 0.12 * (heat + 1)):
                racing = self._ranked(racing, self.first[: students or 1])[:kept]
        (best,), began, budget = racing, self.runs, CLIMBING_RUNS * count
        for _ in range(CLIMBING_RUNS):
            if (done := (self.runs - began) / budget) >= 1:
                break
            with progress.part(0.36 + 0.64 * done, 0.36 + 0.64 * done):
                best = self._improved(best)
        return best

    def _improved(self, best: Answer) -> Answer:
        """A rival must first pass a student whom the best answer just fails. That costs one run, and stops most."""
        shortfalls = self._try([(best, student) for student in self.first])
        passed = [student for student in self.first if not shortfalls[student]]
        missed = sorted((student for student in self.first if shortfalls[student]), key=shortfalls.__getitem__)[:6]
        if not passed or not missed:
            return best
        trials = [(self._near(best), self._random.choice(missed)) for _ in self.first]
        rivals = [answer for (answer, _), shortfall in zip(trials, self._try(trials), strict=True) if not shortfall]
        rivals = self._ranked(rivals[:12], [*self._random.sample(passed, min(len(passed), 6)), *missed[:2]])
        return self._ranked([*rivals[:1], best], self.first)[0]

    def _ranked(self, answers: Sequence[Answer], students: Sequence[int]) -> list[Answer]:
        self._try([(answer, student) for answer in answers for student in students])  # in one batch
        return sorted(answers, key=lambda answer: -self.passed_by(answer, students))

    def _apart(self, one: int, other: int) -> float:
        pairs = zip(self._plants[one], self._plants[other], self.task.vary.values(), strict=True)
        return math.hypot(*((this - that) / (high - low) for this, that, (low, high) in pairs))

    def _any(self) -> Answer:
        """Half of them crowd toward the low end, since a gain changes a flight most where it is small."""
        power = self._random.choice((1, 2))
        return tuple(stops[int(len(stops) * self._random.random() ** power)] for stops in self._stops)

    def _near(self, answer: Answer) -> Answer:
        reach = 0.01 * 25 ** self._random.random()  # 1 to 25 % of each slider
        moved = []
        for value, stops in zip(answer, self._stops, strict=True):
            place = (
                stops.index(value) if value in stops else min(range(len(stops)), key=lambda at: abs(stops[at] - value))
            )
            place += round(self._random.gauss(0, max(0.5, reach * len(stops))))
            moved.append(stops[min(max(place, 0), len(stops) - 1)])
        return tuple(moved)

    def _next(self, own: Answer, of_others: Sequence[Answer]) -> Answer:
        chance, borrowed = self._random.random(), self._random.choice(of_others)
        if chance < 0.1:
            return self._any()
        return borrowed if chance < 0.35 else self._near(borrowed if chance < 0.55 else own)

    def _try(self, trials: Sequence[Trial]) -> list[float]:
        """How far each is from passing. No run is made twice."""
        task, keys = self.task, [(answer, self._plants[student]) for answer, student in trials]
        points: dict[tuple[Answer, tuple[Any, ...]], Settings] = {}
        for key in keys:
            if key not in self._shortfalls and key not in points:
                point = {**task.given, **dict(zip((*task.free, *task.vary), (*key[0], *key[1]), strict=True))}
                try:
                    task.lab.params.build(point)
                    points[key] = point
                except InputError:
                    self._shortfalls[key] = _HOPELESS
        columns = measure(task.lab, points.values(), len(points), task.judged)
        for key, values in zip(points, zip(*columns.values(), strict=True), strict=True):
            self._shortfalls[key] = _shortfall(task, dict(zip(columns, values, strict=True)))
        shortfalls = [self._shortfalls[key] for key in keys]
        for (answer, student), shortfall in zip(trials, shortfalls, strict=True):
            if shortfall <= self._best.get(student, (math.inf,))[0]:
                self._best[student] = shortfall, answer
        return shortfalls


def _shortfall(task: Task, metrics: Settings) -> float:
    """Zero for a pass. Each limit that is missed adds up to 1, or 2 if its metric has no value."""
    if trouble_of(task.lab, metrics):
        return _HOPELESS
    total = 0.0
    for limit in task.goal:
        if (value := metrics[limit.metric]) is None:
            total += 2
        elif not limit.is_met(metrics):
            gap = abs((abs(value) if limit.of_size else value) - limit.bound) + 1e-9
            total += gap / (gap + (abs(limit.bound) or 1))
    return total
