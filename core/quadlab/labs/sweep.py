"""The one sweep: a lab's metrics at many points. The maps, the ranking of parameters and the command all use it."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

from quadlab.base import progress
from quadlab.base.cache import scratch
from quadlab.base.params import InputError, Param, Params, Settings, quoted, unknown
from quadlab.labs.lab import Lab

MOST_POINTS = 100_000
AT_ONCE = 1024  # points whose parameters are held in memory together


class Sweep(NamedTuple):
    """A row for each combination of the axes' values, with the last axis changing fastest."""

    columns: dict[str, list[Any]]  # each axis, and then each metric, as plain JSON values
    warnings: list[str]

    def csv(self) -> str:
        """A number that does not exist is an empty cell, and a list is its items joined by spaces."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(self.columns)
        for row in zip(*self.columns.values(), strict=True):
            writer.writerow(" ".join(map(str, cell)) if isinstance(cell, list) else cell for cell in row)
        return text.getvalue()


def sweep(
    lab: Lab,
    axes: Mapping[str, Iterable[Any]],
    metrics: Iterable[str] | None = None,
    fixed: Settings | None = None,
    presets: Sequence[str] = (),
    start: Settings | None = None,
) -> Sweep:
    """The metrics at every combination of the axes' values. Every point is checked before any is run.

    Each is the parsed settings of `start`, changed by the presets, and then by `fixed` and the axes.
    """
    names, fixed, values = _metric_names(lab, metrics), lab.params.parse(fixed or {}), _parsed(lab, axes)
    if twice := [name for name in values if name in fixed]:
        raise InputError(f"{twice[0]} is both swept and fixed", twice)

    def points() -> Iterator[Settings]:
        for row in product(*values.values()):
            point = fixed | dict(zip(values, row, strict=True))
            yield lab.with_presets(point, presets, start) if presets or start else point

    rows, declared = list(product(*values.values())), lab.params.declared()
    warnings = _checked(lab, points(), values, fixed)
    columns = {name: [declared[name].as_json(row[at]) for row in rows] for at, name in enumerate(values)}
    return Sweep(columns | measure(lab, points(), len(rows), names), warnings)


def measure(lab: Lab, points: Iterable[Settings], count: int, metrics: Sequence[str]) -> dict[str, list[Any]]:
    """Each metric's value at each of `count` points. Nothing is added to the caches that visitors share."""
    columns: dict[str, list[Any]] = {name: [] for name in metrics}
    remaining = iter(points)
    with scratch():
        for first in range(0, count, AT_ONCE):
            batch = [lab.params.build(point) for point in islice(remaining, AT_ONCE)]
            with progress.part(first / count, (first + len(batch)) / count, f"Trying {count:,} settings"):
                found = lab.measure(batch, metrics) if lab.measure else _one_by_one(lab, batch)
            for name, column in columns.items():
                column += [one[name] for one in found]
    return columns


def _one_by_one(lab: Lab, batch: Sequence[Params]) -> list[Mapping[str, Any]]:
    return progress.in_turn(batch, lambda params: lab.simulate(params).metrics)


def _metric_names(lab: Lab, metrics: Iterable[str] | None) -> list[str]:
    if metrics is None:
        return list(lab.metrics)
    names = list(metrics) if isinstance(metrics, Iterable) and not isinstance(metrics, str) else [metrics]
    for name in names:
        if not isinstance(name, str) or name not in lab.metrics:
            raise unknown("metric", name, lab.metrics)
    if not names:
        raise InputError("name at least one metric, or leave the metrics out to get them all")
    return list(dict.fromkeys(names))


def _parsed(lab: Lab, axes: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    if not isinstance(axes, Mapping) or not axes:
        raise InputError('a sweep needs at least one parameter with its values, such as {"kp": [5, 10, 20]}')
    declared = lab.params.declared()
    for name in axes:
        if name not in declared:
            raise unknown("parameter", name, declared)
    values = {name: _values(declared[name], given) for name, given in axes.items()}
    if (count := math.prod(map(len, values.values()))) > MOST_POINTS:
        raise InputError(f"this sweep has {count:,} points, and the limit is {MOST_POINTS:,}")
    return values


def _values(param: Param, given: Any) -> list[Any]:
    try:
        values = None if isinstance(given, str) else list(islice(given, MOST_POINTS + 1))
    except TypeError:
        values = None
    if not values:
        raise InputError(f"{param.name}: give a list of the values to try, and not {quoted(given)}", [param.name])
    if len(values) > MOST_POINTS:
        raise InputError(f"{param.name}: a sweep has at most {MOST_POINTS:,} points", [param.name])
    return [param.parse(value) for value in values]


def _checked(lab: Lab, points: Iterable[Settings], swept: Mapping[str, Any], fixed: Settings) -> list[str]:
    """Refuse a point that cannot be run, or too much work. Returns a warning for each setting that never matters."""
    work, idle = 0.0, None
    for point in points:
        try:
            params = lab.params.build(point)
        except InputError as error:
            where = ", ".join(
                f"{name}={quoted(text)}" for name, text in lab.params.as_texts(point).items() if name in swept
            )
            raise InputError(f"at {where}: {error}", error.names) from None
        if (work := work + lab.work(params)) > lab.most_work:
            raise InputError("this sweep is too much work: use fewer points, or shorter or simpler runs")
        if idle is None:
            never = params.idle_settings()
            idle = {name: why for name, why in params.idle().items() if name in swept or name in fixed.keys() & never}
        elif idle:
            here = params.idle()
            idle = {name: why for name, why in idle.items() if name in here}
    return [f"{name} has no effect {why}" for name, why in (idle or {}).items()]
