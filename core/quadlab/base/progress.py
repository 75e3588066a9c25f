"""Lets long work say how far it is, without knowing who is watching. A watcher may raise to stop the work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
Watcher = Callable[[float, str], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def report(fraction: float, doing: str) -> None:
    if watcher := _watcher.get():
        watcher(fraction, doing)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def part(start: float, end: float, doing: str = "") -> Iterator[None]:
    """What is reported inside fills this stretch of the whole. `doing` takes the place of its own words."""
    whole = _watcher.get()

    def scaled(fraction: float, own_words: str) -> None:
        if whole:
            whole(start + fraction * (end - start), doing or own_words)

    with watched_by(scaled):
        yield


def in_turn(jobs: Sequence[tuple[float, Callable[[], Any]]]) -> list[Any]:
    """Do each job, given with its amount of work, as its share of the whole. Returns their results."""
    total, done, results = sum(work for work, _ in jobs), 0.0, []
    for work, job in jobs:
        with part(done / total, (done + work) / total):
            results.append(job())
        done += work
    return results


def each(items: Sequence[Item], work: Callable[[Item], Value]) -> list[Value]:
    """Do the same work on each item, as an equal share of the whole. Returns the results."""
    results = []
    for index, item in enumerate(items):
        with part(index / len(items), (index + 1) / len(items)):
            report(0.0, "")
            results.append(work(item))
    return results
