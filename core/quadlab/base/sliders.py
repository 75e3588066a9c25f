"""The useful part of a parameter's range: what its slider reaches, and what a map of it shows."""

import math
from functools import cache
from typing import Any

from quadlab.base.params import DERIVED, Number, Param, Span

_DECADE = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


def tidied(value: Any) -> Any:
    """A value without the rounding error that a slider's steps add up to."""
    if isinstance(value, tuple | list):
        return [tidied(one) for one in value]
    return float(f"{value:.10g}") if isinstance(value, float) else value


def slider_range(param: Number | Span, value: Any, default: Any, reach: float | None = None) -> tuple[Any, Any, Any]:
    """The lowest value, the highest and the step. The range is widened if a link has set a value beyond it."""
    if reach is None and param.default is DERIVED and not param.slider and not getattr(param, "log", False):
        reach = 4 * (max(default) if isinstance(default, tuple) else default) or 1.0
    low, high = param.slider or (param.low, param.high)
    if reach is not None:
        high = min(param.high, _round_up(reach))
    ends = value if isinstance(value, tuple) else (value,)
    if min(ends) < low:
        low = math.floor(min(ends))
    if max(ends) > high:
        high = min(param.high, _round_up(1.25 * max(ends)))
    if getattr(param, "whole", False):
        return int(low), int(high), int(param.step or 1)
    step = param.step or 10 ** math.floor(math.log10((high - low) / 50))
    return float(max(low, param.low)), float(high), float(step)


def _round_up(value: float) -> float:
    decade = 10 ** math.floor(math.log10(value))
    return tidied(float(next(mark * decade for mark in (*_DECADE, 10) if mark * decade >= value)))


@cache
def decades(low: float, high: float) -> tuple[float, ...]:
    """The stops of a logarithmic slider."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    marks = (tidied(mark * 10.0**power) for power in powers for mark in _DECADE)
    return low, *(mark for mark in marks if low < mark < high), high


def even_stops(low: float, high: float, step: float) -> tuple[float, ...]:
    """The stops of a linear slider."""
    return tuple(tidied(min(low + index * step, high)) for index in range(int((high - low) / step + 1e-6) + 1))


def stops_of(param: Param) -> tuple[Any, ...]:
    """Every value that a parameter's slider, menu or switch can be set to."""
    if not isinstance(param, Number):
        return tuple(getattr(param, "options", (False, True)))
    low, high, step = slider_range(param, param.default, param.default)
    return decades(low, high) if param.log else even_stops(low, high, step)
