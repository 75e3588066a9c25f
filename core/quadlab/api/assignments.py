"""Setting an assignment, and grading it."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadlab.api.tunes import warned
from quadlab.base import files

if TYPE_CHECKING:
    import pandas as pd


class Assignment:
    """An assignment, from its link. Get a new one from `quadlab.assign`."""

    def __init__(self, link: str) -> None:
        from quadlab.labs.assignment.link import read_assignment

        self._task = read_assignment(link)
        self.link: str = link
        """The address to give to the students."""

    @cached_property
    def survey(self) -> dict[str, Any]:
        """Who can solve it, and whom one answer, the start or a preset would pass. The search takes some seconds."""
        from quadlab.labs.assignment.survey import survey

        return survey(self._task).as_json()

    def plant(self, student: str | int) -> dict[str, Any]:
        """The values that this ID draws."""
        from quadlab.labs.assignment.identity import seed_of

        return self._task.plant(seed_of(str(student)))


def assign(
    lab: str, goal: str, free: str | Iterable[str], vary: Mapping[str, Any] | None = None, **settings: Any
) -> Assignment:
    """Make an assignment. Students may change the `free` settings, and each has the others drawn from `vary`'s ranges.

    `vary` is such as `{"mass": (0.6, 2.5)}`. The `settings` are fixed, or for a free one are where it starts.
    """
    from quadlab.labs.assignment.link import assignment_link
    from quadlab.labs.assignment.setting import idle_warnings, make_task

    task = make_task(lab, goal, free, {} if vary is None else vary, settings)
    warned(idle_warnings(task))
    return Assignment(assignment_link(task))


def grade(assignment: Assignment | str, path: str | Path) -> "pd.DataFrame":
    """Grade a CSV with the columns `student` and `link`, by an assignment or its link.

    Returns a row for each of the file's, with `student`, `passed`, the goal's metrics and a `reason`. For a row that
    cannot be graded, `passed` is missing.
    """
    import pandas as pd

    from quadlab.labs.assignment import grading

    task = (assignment if isinstance(assignment, Assignment) else Assignment(assignment))._task
    frame = pd.DataFrame(grading.grade(task, files.read_bytes(path)).columns)
    return frame.astype({"passed": "boolean"} | {limit.metric: float for limit in task.goal})
