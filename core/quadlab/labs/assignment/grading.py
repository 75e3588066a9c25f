"""Grading a class. The task is the teacher's and the plant is the listed student's: a link gives only free settings."""

import csv
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from quadlab.base import progress
from quadlab.base.params import InputError, Settings, only, quoted
from quadlab.base.result import listed
from quadlab.base.tables import as_text
from quadlab.labs.assignment.identity import seed_of, seed_or_none
from quadlab.labs.assignment.link import NEEDED_KEYS, STUDENT, task_keys
from quadlab.labs.assignment.setting import most_work
from quadlab.labs.assignment.submissions import Submission, keys_in, read_submissions
from quadlab.labs.explore import trouble_of
from quadlab.labs.sweep import measure
from quadlab.labs.task import Task

_PARTS = {"goal": "goal", "free": "free settings", "vary": "ranges", "set": "fixed or starting values"}


class Grade(NamedTuple):
    student: str  # as the file has it
    passed: bool | None  # None if the row cannot be graded
    metrics: Mapping[str, Any]  # those of the goal
    reason: str  # why it cannot be graded, or what else the teacher should know


class Grades(NamedTuple):
    rows: list[Grade]

    @property
    def columns(self) -> dict[str, list[Any]]:
        return {
            "student": [row.student for row in self.rows],
            "passed": [row.passed for row in self.rows],
            **{name: [row.metrics[name] for row in self.rows] for name in self.rows[0].metrics},
            "reason": [row.reason for row in self.rows],
        }

    @property
    def summary(self) -> str:
        outcomes = [row.passed for row in self.rows]
        passed, failed, ungraded = map(outcomes.count, (True, False, None))
        text = f"{passed} passed, {failed} failed, {ungraded} could not be graded."
        noted = sum(bool(row.reason) for row in self.rows if row.passed is not None)
        return text + f" Graded with a remark: {noted}." * bool(noted)

    def csv(self) -> str:
        text, columns = io.StringIO(), self.columns
        csv.writer(text, lineterminator="\n").writerows(
            [columns, *zip(*(map(_cell, one) for one in columns.values()), strict=True)]
        )
        return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return as_text(value) if isinstance(value, str) else f"{value:.6g}" if isinstance(value, float) else value


def grade(task: Task, data: bytes | str) -> Grades:
    """A grade for each row of a CSV, in its order. Raises InputError only if the file as a whole cannot be used."""
    rows = read_submissions(data)
    if len(rows) > (most := int(task.lab.most_work / most_work(task))):
        raise InputError(f"at most {most:,} runs of this assignment can be graded at once; grade the file in parts")
    points, remarks = dict[int, Settings](), _repeats(rows)

    def read(row: Submission) -> None:
        try:
            points[row.line] = _settings(task, row, remarks[row.line])
        except InputError as error:
            remarks[row.line].insert(0, str(error))

    with progress.part(0, 0.2, "Reading the links"):
        progress.in_turn(rows, read)
    with progress.part(0.2, 1, "Flying each student's answer"):
        columns = measure(task.lab, points.values(), len(points), task.judged)
    flown = {line: {name: columns[name][at] for name in columns} for at, line in enumerate(points)}
    grades = []
    for row in rows:
        metrics = flown.get(row.line, {})
        if metrics and (trouble := trouble_of(task.lab, metrics)):
            remarks[row.line].insert(0, f"the run fails whatever its metrics: {trouble.label}")
        of_goal = {limit.metric: metrics.get(limit.metric) for limit in task.goal}
        grades.append(
            Grade(row.student, task.passes(metrics) if metrics else None, of_goal, ". ".join(remarks[row.line]))
        )
    return Grades(grades)


def _settings(task: Task, row: Submission, remarks: list[str]) -> Settings:
    """The run that grades a row. What is odd about it is added to `remarks`, and what stops it raises InputError."""
    if row.overflows:
        raise InputError("the row has more cells than the header; put quotation marks around a cell with a separator")
    if not row.student:
        raise InputError(f"line {row.line} names no student")
    seed, keys, own = seed_of(row.student), keys_in(row.link), task_keys(task)
    if not all(map(keys.get, NEEDED_KEYS)):
        raise InputError("the link is cut short")
    if keys["lab"] != own["lab"] or keys["v"] != own["v"]:
        raise InputError(
            f"the link was made for another assignment: lab {quoted(keys['lab'])}, version {quoted(keys['v'])}"
        )
    answer = only(keys, task.free)
    if not answer and STUDENT not in keys:
        raise InputError("this is an assignment's own link, with no answer in it")
    if other := [part for key, part in _PARTS.items() if keys.get(key) != own.get(key)]:
        remarks.append(f"the link was made for another assignment, which differs in its {listed(other)}")
    if seed_or_none(keys.get(STUDENT, "")) != seed:
        made_for = f"another ID, {quoted(keys[STUDENT])}" if keys.get(STUDENT) else "no ID"
        remarks.append(f"the link was made for {made_for}")
    if fixed := [name for name in task.lab.params.declared() if name in keys and name not in task.free]:
        remarks.append(f"left out, since not free: {', '.join(fixed)}")
    settings = task.settings(vars(task.posed("").params.build(answer)), seed)
    task.lab.params.build(settings)
    return settings


def _repeats(rows: Sequence[Submission]) -> dict[int, list[str]]:
    """By line, a remark for each student who has several rows. Only the teacher knows which one counts."""
    lines, remarks = defaultdict[str | None, list[int]](list), defaultdict[int, list[str]](list)
    for row in rows:
        lines[seed_or_none(row.student)].append(row.line)
    for seed, own in lines.items():
        for count, line in enumerate(own if seed and len(own) > 1 else [], 1):
            remarks[line].append(f"row {count} of {len(own)} for this student")
    return remarks
