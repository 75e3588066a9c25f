"""A goal: limits on a lab's metrics, such as "overshoot under 5 %, margin over 45°"."""

import operator
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from quadlab.base.params import DECIMAL, InputError, quoted, with_point_if_clear
from quadlab.base.result import Metric, listed

LONGEST = 500  # characters
MOST_LIMITS = 6
_MOST_DECIMALS = 4
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WORDS = {"<": "under", "<=": "at most", ">": "over", ">=": "at least"}
_SIGNS = {
    **{sign: sign for sign in _TESTS},
    **{words: sign for sign, words in _WORDS.items()},
    "≤": "<=",
    "≥": ">=",
    "below": "<",
    "above": ">",
    "less than": "<",
    "more than": ">",
}
_COMPARISON = re.compile(
    "(<=|>=|[<>≤≥]|" + "|".join(rf"\b{word}(?![a-z])" for word in _SIGNS if word[0].isalpha()) + ")"
)
_BETWEEN_LIMITS = re.compile(r";|,(?!\d)|(?<!\d),|\band\b")  # A comma between digits is part of a number.
_UNITS = {"deg": "°", "degrees": "°", "sec": "s", "seconds": "s", "percent": "%", "x": "×", "nm": "n·m"}


class Limit(NamedTuple):
    metric: str
    sign: str  # one of <, <=, > and >=
    bound: float
    of_size: bool = False

    def is_met(self, metrics: Mapping[str, Any]) -> bool:
        """A metric that has no value, such as the settling time of a flight that never settles, meets no limit."""
        value = metrics[self.metric]
        return value is not None and _TESTS[self.sign](abs(value) if self.of_size else value, self.bound)

    def wording(self, metric: Metric) -> str:
        """Such as "under 5 %"."""
        gap = "" if metric.unit in ("", "°", "×") else " "
        return f"{_WORDS[self.sign]} {self.bound:.12g}{gap}{metric.unit}"


Goal = tuple[Limit, ...]


def beside_limits(metric: Metric, name: str, value: Any, goal: Goal) -> Metric:
    """The metric with as many more decimals as it takes for this value not to be rounded onto or past a limit."""
    for limit in (one for one in goal if one.metric == name and isinstance(value, float)):
        size = abs(value) if limit.of_size else value
        while metric.decimals < _MOST_DECIMALS and size != limit.bound:
            if (round(size, metric.decimals) - limit.bound) * (size - limit.bound) > 0:
                break
            metric = metric._replace(decimals=metric.decimals + 1)
    return metric


def goal_key(goal: Goal) -> str:
    """The goal as a link holds it, with the metrics' public names."""
    return ",".join(f"{limit.metric}{limit.sign}{limit.bound:.12g}" for limit in goal)


def goal_text(goal: Goal, metrics: Mapping[str, Metric]) -> str:
    """The goal as a person would type it."""
    named = ((metrics[limit.metric], limit) for limit in goal)
    return ", ".join(f"{_lowered(metric.label)} {limit.wording(metric)}" for metric, limit in named)


def read_goal(text: str, metrics: Mapping[str, Metric]) -> tuple[Goal, list[str]]:
    """The limits that can be read, from either form, and a message for each that cannot."""
    if len(text) > LONGEST:
        return (), [f"a goal has at most {LONGEST} characters"]
    limits, problems = [], []
    for part in filter(None, map(str.strip, _BETWEEN_LIMITS.split(text.lower().replace("−", "-")))):
        try:
            limits.append(_limit(part, metrics))
        except InputError as error:
            problems.append(f"in {quoted(part)}, {error}")
    limits = list(dict.fromkeys(limits))
    if len(limits) > MOST_LIMITS:
        problems.append(f"a goal has at most {MOST_LIMITS} limits")
    return tuple(limits[:MOST_LIMITS]), problems


def _limit(text: str, metrics: Mapping[str, Metric]) -> Limit:
    parts = [part.strip() for part in _COMPARISON.split(text)]
    parts[-1] = with_point_if_clear(parts[-1].rstrip(".")) if "," in parts[-1] else parts[-1]
    number = DECIMAL.match(parts[-1])
    if len(parts) != 3 or not parts[0] or not number or abs(float(number[0])) > 1e12:
        raise InputError("write a metric, then “under” or “over”, then a number, with a comma before the next metric")
    unit = parts[2][number.end() :].strip(" .")
    if unit.startswith(","):
        raise InputError("write decimals with a point")
    name = _metric_named(parts[0], metrics)
    if unit and _UNITS.get(unit, unit) != metrics[name].unit.lower():
        has = f"is in {metrics[name].unit}" if metrics[name].unit else "has no unit"
        raise InputError(f"{_lowered(metrics[name].label)} {has}")
    return Limit(name, _SIGNS[parts[1]], float(number[0]), metrics[name].signed)


def _metric_named(words: str, metrics: Mapping[str, Metric]) -> str:
    """The metric with this name or label, or else the only one whose label holds these words."""
    labels = {name: metric.label.lower() for name, metric in metrics.items() if metric.kind == "number"}
    found = [name for name, label in labels.items() if words in (name, label)]
    found = found or [name for name, label in labels.items() if set(words.split()) <= set(label.split())]
    if len(found) == 1:
        return found[0]
    choices = listed((_lowered(metrics[name].label) for name in found or labels), "or")
    raise InputError(f"{quoted(words)} {'could be' if found else 'is no metric here; choose'} {choices}")


def _lowered(label: str) -> str:
    return label if label[:2].isupper() else label[0].lower() + label[1:]
