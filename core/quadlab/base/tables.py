"""The cells of CSV files, as spreadsheets write and read them."""

import csv
import re
from collections.abc import Iterable, Iterator

from quadlab.base.params import InputError

DELIMITERS = ";\t,|"


def rows_of(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the number of the line on which it starts. A quoted cell may span several lines."""
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t"), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise InputError("the table has a cell that is far too long") from None


def split(line: str, delimiter: str) -> list[str]:
    """The cells of one line."""
    return next(rows_of([line], delimiter), (1, []))[1]


def as_text(cell: str) -> str:
    """A spreadsheet runs what starts like a formula, and in some countries it starts a new cell at a semicolon."""
    return re.sub(r"""(^|;)(?=[\s"]*[=+\-@])""", r"\1'", cell)
