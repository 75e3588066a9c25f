"""A visitor's own thrust table, as a kit holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from quadlab.base.params import InputError, Number, Param, list_items
from quadlab.kit.propulsion import Row
from quadlab.kit.specs import check_id

FEWEST_ROWS, MOST_ROWS = 3, 25
COLUMNS = {
    name: Number(default=None, name=name, label="", help="", low=low, high=high, unit=unit)
    for name, low, high, unit in (
        ("throttle", 1, 100, "%"),
        ("thrust", 0.01, 50_000, "g"),
        ("current", 0.001, 500, "A"),
        ("voltage", 2, 70, "V"),
        ("rpm", 100, 200_000, "rpm"),
    )
}
OPTIONAL = ("throttle", "rpm")


class OwnTable(NamedTuple):
    motor: str  # It applies only while these two are in the kit.
    propeller: str
    rows: tuple[Row, ...]  # by rising thrust


def read_row(cells: Sequence[object]) -> Row:
    return Row._make(
        None if name in OPTIONAL and cell in ("", None) else column.parse(cell)
        for (name, column), cell in zip(COLUMNS.items(), cells, strict=True)
    )


@dataclass(frozen=True, kw_only=True)
class TableParam(Param):
    def _read(self, raw: object) -> OwnTable | None:
        if raw in (None, "", "none") or isinstance(raw, OwnTable):
            return raw if isinstance(raw, OwnTable) else None
        items = list_items(raw) if isinstance(raw, str) else []
        cells = [list_items(item, ":") for item in items[2:]]
        if not FEWEST_ROWS <= len(cells) <= MOST_ROWS or any(len(row) != len(COLUMNS) for row in cells):
            raise InputError(f"write it as {self.allowed}")
        rows = sorted(map(read_row, cells), key=lambda row: row.thrust_g)
        return OwnTable(check_id(items[0]), check_id(items[1]), tuple(rows))

    def as_text(self, value: OwnTable | None) -> str:
        if value is None:
            return "none"
        rows = (":".join("" if cell is None else COLUMNS["rpm"].as_text(cell) for cell in row) for row in value.rows)
        return ",".join((value.motor, value.propeller, *rows))

    def as_json(self, value: OwnTable | None) -> str | None:
        return None if value is None else self.as_text(value)

    @property
    def allowed(self) -> str:
        return f"motor,propeller and then {FEWEST_ROWS} to {MOST_ROWS} rows of {':'.join(COLUMNS)}"
