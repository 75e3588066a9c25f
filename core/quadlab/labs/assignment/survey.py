"""What a teacher should know before an assignment goes out: who can solve it, and what copying would gain."""

import math
from contextlib import suppress
from operator import itemgetter
from typing import Any, NamedTuple

from quadlab.base import progress
from quadlab.base.params import InputError, only
from quadlab.base.result import Verdict, combined
from quadlab.flight.sampling import confidence_interval
from quadlab.labs.assignment.answers import Answer, Search
from quadlab.labs.assignment.setting import FEWEST_RUNS, most_work
from quadlab.labs.explore import WORK_SHARE
from quadlab.labs.task import Task

FEWEST_STUDENTS, MOST_STUDENTS = 10, 100  # in a sample
MOSTLY, OFTEN = 0.95, 0.5


class Share(NamedTuple):
    """A count in a sample of students. A sample of one stands for a class that all have the same plant."""

    passed: int
    students: int

    @property
    def share(self) -> float:
        return self.passed / self.students

    @property
    def interval(self) -> tuple[float, float]:
        """For the whole class, at 95 % confidence."""
        return confidence_interval(*self) if self.students > 1 else (self.share, self.share)

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"share": self.share, "interval": list(self.interval)}

    def __str__(self) -> str:
        if self.students == 1:
            return "all" if self.passed else "none"
        low, high = self.interval
        return f"{self.passed} of {self.students} ({math.floor(100 * low + 1e-9)} to {math.ceil(100 * high - 1e-9)} %)"


class Survey(NamedTuple):
    task: Task
    solvable: Share
    best_answer: dict[str, Any] | None  # the one that passes most students, if any passes
    best: Share  # counted on other students than those that it was chosen on
    start: Share
    presets: dict[str, Share]  # those that a student could set
    runs: int

    @property
    def rows(self) -> list[list[str]]:
        """Each finding: what was tried, and how many students it passes."""
        lab, rows = self.task.lab, [["A solution of their own", str(self.solvable)]]
        if self.best_answer:
            written = ", ".join(f"{name}={text}" for name, text in lab.params.as_texts(self.best_answer).items())
            rows.append([f"The best single answer: {written}", str(self.best)])
        rows.append(["The starting point", str(self.start)])
        if self.presets:
            name, share = max(self.presets.items(), key=itemgetter(1))
            rows.append([f"The best preset, “{lab.presets[name].label}”" if share.passed else "Any preset", str(share)])
        return rows

    @property
    def caveat(self) -> str:
        search = (
            f"A search of {self.runs:,} runs found the answers. It may miss some, so their counts are lower bounds."
        )
        sample = " The students are a sample, and the brackets hold the share of all students, at 95 % confidence."
        return search + sample * bool(self.task.vary)

    @property
    def verdict(self) -> Verdict:
        if not self.solvable.passed:
            return Verdict("bad", "The search found no solution. Loosen the goal, or free more settings.")
        if self.solvable.share < MOSTLY:  # The cures for copying would make this worse, so they wait.
            unsolved = Share(self.solvable.students - self.solvable.passed, self.solvable.students)
            advice = "narrow the ranges, loosen the goal, or free more settings"
            return Verdict("warn", f"{_who(unsolved).capitalize()} may have no solution: {advice}.")
        faults = []
        if self.start.passed:
            faults.append(f"The starting point passes {_who(self.start)}: start elsewhere, or tighten the goal.")
        if (copied := max(self.presets.values(), default=self.start)) > self.start:
            faults.append(f"A preset passes {_who(copied)}: tighten the goal, or change the craft.")
        if not self.task.vary:
            faults.append("Every student has the same plant, so one answer passes all: draw a setting for each.")
        elif self.best.share >= OFTEN:
            faults.append(f"One answer passes {_who(self.best)}: widen the ranges, or tighten the goal.")
        if faults:
            return combined(*(Verdict("warn", fault) for fault in faults))
        who = "Every" if self.solvable.share == 1 else "Nearly every"
        return Verdict("good", f"{who} student in the sample has a solution, and no answer that was found passes half.")

    def as_json(self) -> dict[str, Any]:
        return {
            "solvable": self.solvable.as_json(),
            "best_single": self.best.as_json() | {"answer": self.best_answer},
            "start": self.start.as_json(),
            "presets": {name: share.as_json() for name, share in self.presets.items()},
            "runs": self.runs,
            "verdict": self.verdict.text,
        }


def _who(share: Share) -> str:
    return "everyone" if share.share == 1 else f"about {100 * share.share:.0f} % of students"


def survey(task: Task) -> Survey:
    """Search on a sample of students, which is smaller where runs are long. The same task gives the same survey."""
    affordable = int(FEWEST_STUDENTS * WORK_SHARE * task.lab.most_work / most_work(task) / FEWEST_RUNS)
    search = Search(task, min(max(affordable, FEWEST_STUDENTS), MOST_STUDENTS))
    start, presets = tuple(vars(task.posed("").params.build({})).values()), _presets(task)

    def share_of(answer: Answer) -> Share:
        return Share(search.passed_by(answer, search.second), len(search.second))

    with progress.part(0, 0.1, "Trying the starting point and the presets"):
        at_start, *of_presets = progress.in_turn([start, *presets.values()], share_of)
    with progress.part(0.1, 0.35, "Looking for solutions"):
        solutions = search.solutions(search.first)
    answer, best = None, Share(0, at_start.students)
    if solutions:
        with progress.part(0.35, 0.75, "Looking for the answer that passes most students"):
            shared = search.most_shared(solutions)
        with progress.part(0.75, 0.76, "Trying that answer on other students"):
            answer, best = dict(zip(task.free, shared, strict=True)), share_of(shared)
    with progress.part(0.76, 1, "Looking for each student's solution"):
        solvable = Share(len(search.solutions(search.second)), at_start.students)
    for given, share in zip([start, *presets.values()], [at_start, *of_presets], strict=True):
        if share > best:
            answer, best = dict(zip(task.free, given, strict=True)), share
    return Survey(task, solvable, answer, best, at_start, dict(zip(presets, of_presets, strict=True)), search.runs)


def _presets(task: Task) -> dict[str, Answer]:
    """The free settings of each preset, as a student could copy them from the lab's own page."""
    lab, allowed, found = task.lab, task.posed("").params, {}
    for name, preset in lab.presets.items():
        with suppress(InputError):  # It lies beyond the sliders, or does not suit the craft.
            values = vars(lab.params.build(preset.applied_to(task.given)))
            found[name] = tuple(vars(allowed.build(only(values, task.free))).values())
    return found
