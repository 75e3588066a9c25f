"""Reading a thrust table from CSV, as a stand or a spreadsheet saves it. What is ambiguous is refused."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from quadlab.base import files
from quadlab.base.params import InputError, quoted
from quadlab.kit.propulsion import GRAM_FORCE, Row
from quadlab.kit.thrust_table import COLUMNS, FEWEST_ROWS, MOST_ROWS, OPTIONAL, read_row
from quadlab.model.gains import significant

EXAMPLE = "Throttle (%),Thrust (g),Current (A),Voltage (V),RPM"
_HEADER_WITHIN = 50  # lines
_DELIMITERS = ";\t,|"
_WORDS = {
    "throttle": {"throttle", "duty"},
    "thrust": {"thrust", "pull"},
    "current": {"current", "amps", "amp", "amperes"},
    "voltage": {"voltage", "volts", "volt"},
    "rpm": {"rpm"},
}
_NOT_OURS = {"efficiency", "coefficient", "per", "ratio", "w"}  # as in "Thrust efficiency (g/W)"
_UNITS = {  # each word's factor to the column's own unit
    "throttle": dict.fromkeys(("%", "pct", "percent"), 1.0),
    "thrust": {
        **dict.fromkeys(("g", "gf", "gram", "grams"), 1.0),
        **dict.fromkeys(("kg", "kgf"), 1000.0),
        **dict.fromkeys(("n", "newton", "newtons"), 1 / GRAM_FORCE),
    },
    "current": {"a": 1.0, "ma": 0.001},
    "voltage": {"v": 1.0, "mv": 0.001},
    "rpm": {"rpm": 1.0},
}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # could as well be a decimal


class _Column(NamedTuple):
    place: int
    factor: float


def read_thrust_csv(data: bytes | str) -> tuple[Row, ...]:
    """Read a thrust table, in order of thrust. Rows with the motor at rest are dropped, and a long log is thinned."""
    lines = files.lines_of(files.decode(data).replace("−", "-"))
    start, delimiter, header = _find_header(lines)
    columns = _columns(header)
    body = list(_body(lines, start, delimiter, header, columns))
    mark = _decimal_mark([cell for _, cells in body for cell in cells.values()])
    if (
        any(re.fullmatch(r"0[.,]\d+|1\d{3}", cells.get("throttle", "")) for _, cells in body)
        and "%" not in header[columns["throttle"].place]
    ):
        raise InputError("the throttle must be in percent, not a fraction or a pulse width; or leave that column out")
    rows = set()
    for number, cells in body:
        try:
            values = {name: _number(cell, name, mark) * columns[name].factor for name, cell in cells.items()}
            if values["thrust"] > 0 and values["current"] > 0 and values.get("throttle") != 0:
                tidy = {name: significant(value, 5) for name, value in values.items() if value or name != "rpm"}
                rows.add(read_row([tidy.get(name) for name in COLUMNS]))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return _checked(sorted(rows, key=lambda row: [row.thrust_g, *(cell or 0 for cell in row)]))


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t"), [])
        ]
    except csv.Error:
        raise InputError("the table has a cell that is far too long") from None


def _words(title: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|%", re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", title).lower()))


def _named(title: str) -> list[str]:
    words = _words(title)
    return [] if words & _NOT_OURS else [name for name, names in _WORDS.items() if words & names]


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line and the delimiter that name the most columns. A title may name some too, but sits above."""
    best, found = 1, None
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            cells = _split(line, delimiter)
            count = len({names[0] for cell in cells if len(names := _named(cell)) == 1})
            if count >= max(best, 2):
                best, found = count, (index, delimiter, cells)
    if not found:
        raise InputError(f"no header row names the columns; write one such as {EXAMPLE}")
    return found


def _columns(header: list[str]) -> dict[str, _Column]:
    columns = {}
    for name in COLUMNS:
        places = [index for index, title in enumerate(header) if _named(title) == [name]]
        if len(places) > 1:
            first, second = (quoted(header[index]) for index in places[:2])
            raise InputError(f"both {first} and {second} could be the {name}; keep only one")
        if not places:
            if name in OPTIONAL:
                continue
            raise InputError(f"the header has no {name} column; write one such as {EXAMPLE}")
        title = header[places[0]]
        factors = {factor for word, factor in _UNITS[name].items() if word in _words(title)}
        if name == "thrust" and len(factors) != 1:
            raise InputError(f"{quoted(title)} does not say if it is grams or newtons; write Thrust (g) or Thrust (N)")
        columns[name] = _Column(places[0], factors.pop() if factors else 1.0)
    return columns


def _body(
    lines: list[str], start: int, delimiter: str, header: list[str], columns: dict[str, _Column]
) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(lines[start + 1 :], start + 2):
        row = _split(line, delimiter)
        # A blank row, a remark, the header again or a row of units holds no reading.
        if line.lstrip().startswith("#") or not any(re.match(r"'?[-+.,]?\d", cell) for cell in row):
            continue
        if any(row[len(header) :]):
            cause = "; with decimal commas, separate the cells by semicolons" if delimiter == "," else ""
            raise InputError(f"line {number} has more cells than the header{cause}")
        cells = {name: row[index] for name, (index, _) in columns.items() if index < len(row) and row[index]}
        if absent := [name for name in COLUMNS if name not in cells and name not in OPTIONAL]:
            raise InputError(f"line {number} has no {absent[0]}")
        yield number, {name: _bare(cell, name, columns[name].factor) for name, cell in cells.items()}


def _bare(cell: str, name: str, factor: float) -> str:
    """A cell without spaces between its digits, or a repeat of its column's unit."""
    bare = re.sub(r"[ '’]", "", cell.lower())
    units = sorted((unit for unit, its in _UNITS[name].items() if its == factor), key=len, reverse=True)
    return next((bare.removesuffix(unit) for unit in units if re.search(rf"\d{unit}$", bare)), bare)


def _decimal_mark(cells: list[str]) -> str | None:
    """The mark that some cell shows to be the decimal one. None if no cell does."""
    clear = [cell for cell in cells if not _THOUSANDS.fullmatch(cell)]
    examples = {found[1]: cell for cell in clear if (found := re.search(r"([.,])\d+(e[-+]?\d+)?$", cell))}
    if len(examples) > 1:
        raise InputError(f"the table mixes decimal points and commas: {' and '.join(map(quoted, examples.values()))}")
    return next(iter(examples), None)


def _number(cell: str, name: str, mark: str | None) -> float:
    if mark is None and _THOUSANDS.fullmatch(cell):
        whole, decimal = re.sub(r"\D", "", cell), cell.replace(",", ".")
        raise InputError(f"the {name} {quoted(cell)} could be {whole} or {decimal}; remove any thousands marks")
    point, grouping = (",", ".") if mark == "," else (".", ",")
    digits = rf"(\d{{1,3}}(\{grouping}\d{{3}})+|\d*)"
    if not re.fullmatch(rf"[-+]?(?=\{point}?\d){digits}(\{point}\d*)?(e[-+]?\d+)?", cell, re.ASCII):
        raise InputError(f"the {name} {quoted(cell)} is not a number")
    return float(cell.replace(grouping, "").replace(point, "."))


def _checked(rows: list[Row]) -> tuple[Row, ...]:
    if len(rows) < FEWEST_ROWS:
        raise InputError(f"the table needs {FEWEST_ROWS} different rows with thrust and current, and has {len(rows)}")
    if rows[-1].current_a <= rows[0].current_a:
        raise InputError("the current does not rise with the thrust; check that the columns are named rightly")
    count = min(len(rows), MOST_ROWS)
    return tuple(rows[round(step * (len(rows) - 1) / (count - 1))] for step in range(count))
