"""From a thrust file's readings to its runs, each a short table of one motor, prop and battery."""

import re
import statistics
from itertools import pairwise
from typing import NamedTuple

from quadlab.base.params import InputError, quoted
from quadlab.kit.propulsion import Row
from quadlab.kit.thrust_table import COLUMNS, FEWEST_ROWS, MOST_ROWS, read_row
from quadlab.model.gains import significant

MOST_RUNS = 200
VOLTAGE_JUMP = 1.18  # From five cells to six is 1.2.
RESTART = 0.8  # of the row before


class Reading(NamedTuple):
    line: int  # from 1
    label: str  # what its prop, motor or battery columns say
    heading: str  # the last line of text above it
    time: float | None
    row: Row


class Run(NamedTuple):
    name: str
    rows: tuple[Row, ...]  # by rising thrust

    @property
    def text(self) -> str:
        top = self.rows[-1]
        return f"{self.name}, up to {significant(top.thrust_g, 4):,g} g at {top.voltage_v:.3g} V"

    def misnamed(self, diameter_in: float | None) -> list[str]:
        """A warning if its name, such as 9x4.5, is that of a prop of another size."""
        size = re.search(r"(?<![\d.])(\d\d?(\.\d)?) ?[x×*] ?\d", self.name, re.IGNORECASE)
        if size and diameter_in and abs(float(size[1]) / diameter_in - 1) > 0.05:
            return [
                f"The file calls this run {quoted(self.name)}, but the kit's prop is {diameter_in:g} inches across."
            ]
        return []


class ThrustFile(NamedTuple):
    runs: list[Run]
    notes: list[str]  # what was left out

    def chosen(self, run: object = None) -> Run:
        """By its number, from 1, or its name. A file with one run needs neither."""
        wanted = "1" if run is None and len(self.runs) == 1 else str(run).strip().casefold()
        found = [one for number, one in enumerate(self.runs, 1) if wanted == str(number)]
        found = found or [one for one in self.runs if wanted == one.name.casefold()]
        if len(found) == 1:
            return found[0]
        choices = "; ".join(f"{number}: {one.text}" for number, one in enumerate(self.runs, 1))
        cause = (
            f"the file holds {len(self.runs)} runs" if run is None else f"{quoted(run)} names no one run of the file"
        )
        raise InputError(f"{cause}; choose one by its number, with --run ({choices})")


def runs_of(readings: list[Reading]) -> ThrustFile:
    labelled: dict[str, list[Reading]] = {}
    for reading in readings:
        labelled.setdefault(reading.label, []).append(reading)
    stretches = [stretch for group in labelled.values() for stretch in _stretches(group)]
    if len(stretches) > MOST_RUNS:
        raise InputError(f"the file holds more than {MOST_RUNS} runs, which is the limit of what is read")
    runs, notes, problems = [], [], []
    for stretch in stretches:
        first = stretch[0]
        name = first.label or first.heading or f"lines {first.line} to {stretch[-1].line}"
        try:
            runs.append(Run(name, _table(stretch)))
        except InputError as error:
            problems.append(error)
            notes.append(f"The run {quoted(name)} is left out: {error}.")
    if not runs:
        raise problems[0] if problems else _too_few(0)
    return ThrustFile(runs, notes if len(notes) <= 3 else [*notes[:2], f"So are {len(notes) - 2} more."])


def _stretches(readings: list[Reading]) -> list[list[Reading]]:
    """A stand's log is one run until its clock goes back. A table is one until it starts again, or changes battery."""
    levels = [one.row.throttle_pct or one.row.thrust_g for one in readings]

    def rises(first: int, sign: int) -> bool:
        three = levels[max(first, 0) : first + 3]
        return len(three) == 3 and all(sign * (after - before) > 0 for before, after in pairwise(three))

    def starts_anew(at: int) -> bool:
        before, after = readings[at - 1], readings[at]
        if before.time is not None and after.time is not None:
            return after.time < before.time
        low, high = sorted((before.row.voltage_v, after.row.voltage_v))
        return (
            VOLTAGE_JUMP * low < high < 4 * low
            or (levels[at] < RESTART * levels[at - 1] and rises(at - 3, 1) and rises(at, 1))
            or (levels[at - 1] < RESTART * levels[at] and rises(at - 3, -1) and rises(at, -1))
        )

    starts = [0, *filter(starts_anew, range(1, len(readings))), len(readings)]
    return [readings[start:end] for start, end in pairwise(starts)]


def _too_few(count: int) -> InputError:
    return InputError(f"the table needs {FEWEST_ROWS} different rows with thrust and current, and has {count}")


def _table(readings: list[Reading]) -> tuple[Row, ...]:
    """The median of the readings at each throttle, which leaves out the moments when the motor was speeding up."""
    levels: dict[float, list[Reading]] = {}
    for one in readings:
        levels.setdefault(one.row.throttle_pct or one.row.thrust_g, []).append(one)
    if len(levels) < FEWEST_ROWS:
        raise _too_few(len(levels))
    order, count = sorted(levels), min(len(levels), MOST_ROWS)
    groups = [levels[order[round(step * (len(order) - 1) / (count - 1))]] for step in range(count)]
    rows = _with_sound_rpm([Row._make(map(_median, zip(*(one.row for one in group), strict=True))) for group in groups])
    checked = []
    for group, row in zip(groups, rows, strict=True):
        try:
            checked.append(read_row(row))
        except InputError as error:
            raise InputError(f"line {group[0].line}: {error}") from None
    checked.sort(key=lambda row: row.thrust_g)
    if checked[-1].current_a <= checked[0].current_a:
        raise InputError("the current does not rise with the thrust; check that the columns are named rightly")
    return tuple(checked)


def _median(values: tuple[float | None, ...]) -> float | None:
    known = [value for value in values if value]
    return significant(statistics.median(known), 5) if known else None


def _with_sound_rpm(rows: list[Row]) -> list[Row]:
    """Thrust goes with the square of the speed. A sensor that has not locked on is far from that."""
    shapes = [row.thrust_g / row.rpm**2 if row.rpm and row.rpm >= COLUMNS["rpm"].low else None for row in rows]
    usual = _median(tuple(shapes)) or 1.0
    return [
        row if shape and 1 / 3 < shape / usual < 3 else row._replace(rpm=None)
        for row, shape in zip(rows, shapes, strict=True)
    ]
