"""Reading thrust tables from CSV, as a stand, a maker or a spreadsheet saves them. What is ambiguous is refused."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from quadlab.base import files, progress
from quadlab.base.params import InputError, quoted
from quadlab.base.tables import split
from quadlab.kit.propulsion import Row
from quadlab.kit.specs import one_line
from quadlab.kit.thrust_columns import EXAMPLE, UNITS, Column, Header, find_header
from quadlab.kit.thrust_runs import Reading, ThrustFile, runs_of

MOST_BYTES, MOST_LINES = 10_000_000, 100_000
MOST_COLUMNS = 24  # that are read
PULSE_US = (1000, 2000)  # from no throttle to full
_QUANTITIES = ("throttle", "thrust", "current", "voltage", "rpm", "power", "time", "label")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # could as well be a decimal
_STARTS_A_NUMBER = re.compile(r"\s*'?[-+.,]?\d")
_PLAIN = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_NO_READING = re.compile(r"[-+.,0]*|nan|-+")


class _Line(NamedTuple):
    number: int
    heading: str
    cells: tuple[str, ...]  # of the columns that may be read


def read_thrust_file(data: bytes | str) -> ThrustFile:
    """Every run of a file. Rows with the motor at rest are dropped, and a long log is thinned."""
    lines = files.lines_of(files.decode(data, MOST_BYTES).replace("−", "-"), MOST_LINES)
    header = find_header(lines)
    candidates = {name: header.columns(name) for name in _QUANTITIES}
    places = [column.place for columns in candidates.values() for column in columns]
    if len(places) > MOST_COLUMNS:
        raise InputError(f"more than {MOST_COLUMNS} columns could be read; keep those of one motor")
    body = list(_body(lines, header, places))
    del lines

    def cells_of(column: Column) -> list[str]:
        at = places.index(column.place)
        return [line.cells[at] for line in body]

    labels = [_filled_down(cells_of(column)) for column in candidates.pop("label")]
    times = [_seconds(cell) for cell in cells_of(candidates["time"][0])] if candidates["time"] else []
    texts = {}
    for name, columns in candidates.items():
        if columns and name != "time":
            filled = {column: [_bare(cell, name, column.factor) for cell in cells_of(column)] for column in columns}
            column = _pick(name, filled)
            texts[name] = column, filled[column]
    if {"current", "voltage"} <= texts.keys():
        texts.pop("power", None)
    numbers = _numbers(texts, body, is_log=any(times))
    readings = []
    for at, line in enumerate(body):
        row = Row._make(numbers[name][at] if name in numbers else None for name in _QUANTITIES[:5])
        if _is_running(row):
            label = one_line(" ".join(cells[at] for cells in labels).strip() or "-")[:60].strip("-") if labels else ""
            readings.append(Reading(line.number, label, line.heading, times[at] if times else None, row))
    return runs_of(readings)


def _body(lines: list[str], header: Header, places: list[int]) -> Iterator[_Line]:
    heading, width = "", len(header.titles)
    for number, line in enumerate(lines, 1):
        if number % 2000 == 0:
            progress.report(number / len(lines), "Reading the file")
        row = split(line, header.delimiter)
        filled = sum(map(bool, row))
        if filled == 1 and not line.lower().startswith("sep="):
            heading = one_line(max(row, key=len)[:200].strip("# ") + ".")[:-1][:60]
        # A blank row, a remark, the header again or a row of units holds no reading.
        elif number > header.line + 1 and not line.lstrip().startswith("#") and any(map(_STARTS_A_NUMBER.match, row)):
            if any(cell.strip() for cell in row[width:]):
                cause = "; with decimal commas, separate the cells by semicolons" if header.delimiter == "," else ""
                raise InputError(f"line {number} has more cells than the header{cause}")
            yield _Line(number, heading, tuple(row[place].strip() if place < len(row) else "" for place in places))


def _filled_down(cells: list[Any]) -> list[Any]:
    """A spreadsheet saves a merged cell in its first row only."""
    last = cells[0] if cells else None
    return [last := (last if cell in ("", None) else cell) for cell in cells]


def _seconds(cell: str) -> float | None:
    """Only the order matters, so a clock time counts as its digits."""
    plain = cell.replace(",", ".").replace(":", "")[:30]
    return float(plain) if _PLAIN.fullmatch(plain) else None


def _pick(name: str, filled: dict[Column, list[str]]) -> Column:
    """Of several columns for one quantity, the one that holds readings."""
    if len(filled) == 1:
        return next(iter(filled))
    if name == "rpm":  # An optical sensor needs no count of poles, but reads little or nothing if it is not fitted.
        turning = {
            one: sum(bool(re.match(r"\d{3}|\d+[.,]\d{3}$", cell)) for cell in cells) for one, cells in filled.items()
        }
        return max(filled, key=lambda one: turning[one] * (1.1 if "optical" in one.title.lower() else 1))
    used = [one for one, cells in filled.items() if not all(map(_NO_READING.fullmatch, cells))] or list(filled)[:1]
    if len(used) > 1 and name not in ("throttle", "power"):
        raise InputError(f"both {quoted(used[0].title)} and {quoted(used[1].title)} could be the {name}; keep only one")
    return max(used, key=lambda one: "%" in one.title)


def _numbers(
    texts: dict[str, tuple[Column, list[str]]], body: list[_Line], is_log: bool
) -> dict[str, list[float | None]]:
    """Each quantity's values, in its own unit. A stand's log may lack a reading here and there, and a table may not."""
    if absent := [name for name in ("current", "voltage") if name not in texts][bool("power" in texts) :]:
        raise InputError(f"the header has no {absent[0]} column; write one such as {EXAMPLE}")
    mark, found = _decimal_mark([cells for _, cells in texts.values()]), dict[str, list[Any]]()
    for name, (column, cells) in texts.items():
        values = found[name] = []
        for line, cell in zip(body, _filled_down(cells) if name == "voltage" and not is_log else cells, strict=True):
            try:
                is_empty = cell in ("", "-", "nan")
                values.append(None if is_empty else _number(cell, name, mark) * column.factor)
            except InputError as error:
                raise InputError(f"line {line.number}: {error}") from None
            if is_empty and not is_log and name not in ("throttle", "rpm"):
                raise InputError(f"line {line.number} has no {name}")
    if watts := found.pop("power", None):
        known, wanted = ("current", "voltage") if "current" in found else ("voltage", "current")
        found[wanted] = [
            power / other if power and other else None for power, other in zip(watts, found[known], strict=True)
        ]
    if max(filter(None, found["thrust"]), key=abs, default=0) < 0:  # A stand reads a pusher as negative.
        found["thrust"] = [value and -value for value in found["thrust"]]
    if "throttle" in found:
        found["throttle"] = _in_percent(found["throttle"], "%" in texts["throttle"][0].title)
    return found


def _in_percent(throttles: list[float | None], says_so: bool) -> list[float | None]:
    low, high = (end(filter(None, throttles), default=0) for end in (min, max))
    if low >= 0.8 * PULSE_US[0] and high <= 1.15 * PULSE_US[1]:
        return [one and min(100 * (one - PULSE_US[0]) / (PULSE_US[1] - PULSE_US[0]), 100) for one in throttles]
    if high > 100 and not says_so:
        raise InputError("the throttle must be in percent, or a pulse of 1000 to 2000 µs; or leave that column out")
    return [one and 100 * one for one in throttles] if high <= 1 else throttles


def _is_running(row: Row) -> bool:
    is_read = row.thrust_g is not None and row.current_a is not None and bool(row.voltage_v)
    return (
        is_read
        and row.thrust_g >= 0.01
        and row.current_a >= 0.001
        and (row.throttle_pct is None or row.throttle_pct >= 1)
    )


def _bare(cell: str, name: str, factor: float) -> str:
    """A cell without spaces between its digits, or a repeat of its column's unit."""
    if _PLAIN.fullmatch(cell):
        return cell
    bare = re.sub(r"[ '’]", "", cell.lower())
    units = sorted((unit for unit, its in UNITS[name].items() if its == factor), key=len, reverse=True)
    return next((bare.removesuffix(unit) for unit in units if re.search(rf"\d{unit}$", bare)), bare)


def _decimal_mark(columns: list[list[str]]) -> str | None:
    """The mark that some cell shows to be the decimal one. None if no cell does."""
    examples = {}
    for mark in ".,":
        shows = re.compile(rf"\{mark}\d+(e[-+]?\d+)?$")
        cells = (cell for cells in columns for cell in cells if mark in cell)
        if example := next((cell for cell in cells if shows.search(cell) and not _THOUSANDS.fullmatch(cell)), None):
            examples[mark] = example
    if len(examples) > 1:
        raise InputError(f"the table mixes decimal points and commas: {' and '.join(map(quoted, examples.values()))}")
    return next(iter(examples), None)


def _number(cell: str, name: str, mark: str | None) -> float:
    if mark == "." and _PLAIN.fullmatch(cell) and len(cell) < 40:
        return float(cell)
    if mark is None and _THOUSANDS.fullmatch(cell):
        whole, decimal = re.sub(r"\D", "", cell), cell.replace(",", ".")
        raise InputError(f"the {name} {quoted(cell)} could be {whole} or {decimal}; remove any thousands marks")
    point, grouping = (",", ".") if mark == "," else (".", ",")
    digits = rf"(\d{{1,3}}(\{grouping}\d{{3}})+|\d*)"
    form = rf"[-+]?(?=\{point}?\d){digits}(\{point}\d*)?(e[-+]?\d\d?)?"
    if len(cell) >= 40 or not re.fullmatch(form, cell, re.ASCII):
        raise InputError(f"the {name} {quoted(cell)} is not a number")
    return float(cell.replace(grouping, "").replace(point, "."))
