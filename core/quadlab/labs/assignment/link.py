"""An assignment as a link. A student's link is the same, with their ID and their free settings added."""

from collections.abc import Container, Mapping
from urllib.parse import parse_qsl, urlencode

from quadlab.base.links import link, read_link
from quadlab.base.params import InputError, Settings, list_items, quoted
from quadlab.labs.assignment.setting import make_task
from quadlab.labs.goal import goal_key
from quadlab.labs.task import Task

PAGE, VERSION = "assignment", 1
STUDENT = "student"
# The version comes last, so a link that was cut short has none and is refused.
TASK_KEYS = ("lab", "goal", "free", "vary", "set", "v")
NEEDED_KEYS = ("lab", "goal", "free", "v")


def task_keys(task: Task) -> dict[str, str]:
    declared = task.lab.params.declared()
    ranges = (":".join([name, *map(declared[name].as_text, ends)]) for name, ends in task.vary.items())
    values = task.lab.name, goal_key(task.goal), ",".join(task.free), ",".join(ranges)
    keys = zip(TASK_KEYS, (*values, task.lab.params.as_query(task.given), str(VERSION)), strict=True)
    return {key: value for key, value in keys if value}


def assignment_link(task: Task, site: str | None = None) -> str:
    return _link(task_keys(task), site)


def answer_link(task: Task, student: str, answer: Settings, site: str | None = None) -> str:
    """What a student hands in."""
    free = task.lab.params.as_texts({name: answer[name] for name in task.free})
    return _link({STUDENT: student, **free, **task_keys(task)}, site)


def _link(keys: Mapping[str, str], site: str | None) -> str:
    # Commas and semicolons stay escaped, so that the link is one cell even in a CSV that was typed by hand.
    return link(PAGE, urlencode(keys, safe=":"), site)


def is_assignment(keys: Container[str]) -> bool:
    """Whether an address holds an assignment, or what is left of one. A goal alone may be a lab's."""
    return any(key in keys for key in (STUDENT, *TASK_KEYS) if key != "goal")


def task_of(keys: Mapping[str, str]) -> Task:
    """The assignment in a link's keys. Raises InputError if any of it cannot be read, since part of one is another."""
    if missing := [key for key in NEEDED_KEYS if not keys.get(key)]:
        raise InputError(f"the assignment's link has no “{missing[0]}”, so it may have been cut short")
    if keys["v"] != str(VERSION):
        raise InputError(f"the link's version is {quoted(keys['v'])}, and this quadlab reads up to version {VERSION}")
    vary = dict(item.partition(":")[::2] for item in list_items(keys.get("vary")))
    given = dict(parse_qsl(keys.get("set", ""), keep_blank_values=True))
    return make_task(keys["lab"], keys["goal"], keys["free"], vary, given)


def read_assignment(text: str) -> Task:
    """The assignment that a whole link holds."""
    page, pairs = read_link(text) if isinstance(text, str) else ("", [])
    if page != PAGE:
        raise InputError(f"{quoted(text)} is not an assignment's link")
    return task_of(dict(pairs))
