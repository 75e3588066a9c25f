"""Finding a thrust file's header, and what its titles mean."""

import re
from typing import NamedTuple

from quadlab.base.params import InputError, quoted
from quadlab.base.tables import DELIMITERS, split
from quadlab.kit.propulsion import GRAM_FORCE

EXAMPLE = "Throttle (%),Thrust (g),Current (A),Voltage (V),RPM"
_HEADER_WITHIN, _LONGEST_HEADER = 50, 20_000  # lines, and characters
_WORDS = {
    "throttle": {"throttle", "duty", "pwm", "油门"},
    "thrust": {"thrust", "pull", "拉力"},
    "current": {"current", "amps", "amp", "amperes", "电流"},
    "voltage": {"voltage", "volts", "volt", "电压"},
    "rpm": {"rpm", "转速"},
    "time": {"time", "timestamp"},
}
_ALL_OF_A_TITLE = {  # These words name a column only if its title has no others.
    "throttle": {"esc", "signal", "μs", "us", "%"},
    "current": {"a", "i"},
    "voltage": {"v", "u"},
    "power": {"w", "watts", "power", "electrical", "input", "功率"},
    "label": {"prop", "props", "propeller", "paddle", "motor", "model", "type", "item", "cells", "cell", "battery"}
    | {"lipo", "kv", "run", "test", "size", "name", "no", "count", "s", "inch", "in"},
}
_NOT_OURS = {"efficiency", "coefficient", "per", "ratio", "w", "settling"}  # as in "Thrust efficiency (g/W)"
UNITS = {  # each word's factor to the column's own unit
    "throttle": dict.fromkeys(("%", "pct", "percent", "μs", "us"), 1.0),
    "thrust": {
        **dict.fromkeys(("g", "gf", "gram", "grams"), 1.0),
        **dict.fromkeys(("kg", "kgf"), 1000.0),
        **dict.fromkeys(("n", "newton", "newtons"), 1 / GRAM_FORCE),
        **dict.fromkeys(("oz", "ozf"), 28.3495),
        **dict.fromkeys(("lb", "lbs", "lbf"), 453.592),
    },
    "current": {"a": 1.0, "ma": 0.001},
    "voltage": {"v": 1.0, "mv": 0.001},
    "rpm": {"rpm": 1.0},
    "power": {"w": 1.0},
}


class Column(NamedTuple):
    place: int
    title: str
    factor: float


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    titles: list[str]

    def columns(self, name: str) -> list[Column]:
        """All that could be this quantity."""
        found = []
        for place, title in enumerate(self.titles):
            if _named(title) == [name]:
                factors = {factor for word, factor in UNITS.get(name, {}).items() if word in _words(title)}
                if name == "thrust" and len(factors) != 1:
                    raise InputError(
                        f"{quoted(title)} does not say if it is grams or newtons; write Thrust (g) or Thrust (N)"
                    )
                found.append(Column(place, title, factors.pop() if factors else 1.0))
        return found


def _words(title: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|%", re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", title).lower()))


def _named(title: str) -> list[str]:
    words = _words(title)
    named = [] if words & _NOT_OURS else [name for name, names in _WORDS.items() if words & names]
    if named or words <= {"μs", "us", "s", "no", "in"}:
        return named
    return [name for name, names in _ALL_OF_A_TITLE.items() if words <= names]


def find_header(lines: list[str]) -> Header:
    """The line and the delimiter that name the most columns. A title may name some too, but sits above."""
    best, found = 2, None
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in DELIMITERS:
            cells = [cell.strip() for cell in split(line[:_LONGEST_HEADER], delimiter)]
            names = {named[0] for cell in cells if len(named := _named(cell)) == 1} - {"label", "time"}
            # A later header may be a row of units, or the start of the next run.
            if "thrust" in names and len(names) >= best + (
                found is not None and _holds_numbers(lines[found.line : index])
            ):
                best, found = len(names), Header(index, delimiter, cells)
    if not found:
        raise InputError(f"no header row names the columns; write one such as {EXAMPLE}")
    return found


def _holds_numbers(lines: list[str]) -> bool:
    return any(len(re.findall(r"\d+", line[:500])) >= 3 for line in lines[1:])
