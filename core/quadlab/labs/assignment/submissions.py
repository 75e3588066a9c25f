"""Reading what a class has handed in: a CSV with the columns `student` and `link`."""

import io
import re
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

from quadlab.base import files
from quadlab.base.links import read_link
from quadlab.base.params import InputError, quoted
from quadlab.base.tables import DELIMITERS, rows_of, split
from quadlab.labs.assignment.identity import seed_or_none
from quadlab.labs.assignment.link import PAGE, STUDENT

MOST_ROWS = 2000
_ROWS_COMPARED = 50  # to see whether the column of IDs is the right one
_COLUMNS = ("student", "link")
_HEADER_WITHIN, _LONGEST_HEADER = 50, 20_000  # lines, and characters
# A link ends at a space, a quote, a bracket or a tag. The signs of its goal are followed by a number.
_LINK = re.compile(rf"""\b{PAGE}/?\?((?:[^\s"'<>()\[\]]|[<>](?==?-?\d))+)""")
_HREF = re.compile(r"""href\s*=\s*["']([^"']*)""", re.IGNORECASE)
_AMPERSAND = re.compile(r"&(?:amp;|#0*38;|#x26;)+", re.IGNORECASE)


class Submission(NamedTuple):
    line: int
    student: str
    link: str  # the whole cell
    overflows: bool  # The row has more cells than the header, so these two may not be the right ones.


def read_submissions(data: bytes | str) -> list[Submission]:
    """Every row that has a student or a link. Raises InputError if the IDs seem to be in another column."""
    text = files.decode(data)
    header_line, delimiter, titles = _header(files.lines_of(text))
    places = [_place(name, titles) for name in _COLUMNS]
    lines, found = io.StringIO(text).readlines()[header_line:], []
    matches = Counter[int]()  # by column: the rows in which it holds the ID that the link was made for
    has_a_lone_quote = text.count('"') % 2
    for number, cells in rows_of(lines, delimiter):
        student, link = (cells[place].strip() if place < len(cells) else "" for place in places)
        # A quote that is never closed would swallow the students below it.
        if has_a_lone_quote and any(_swallows_rows(cell, delimiter) for cell in cells):
            raise InputError(f"line {header_line + number} opens a quotation mark that it does not close")
        is_remark = student.startswith(("#", "```")) and not _LINK.search(link)
        if (student or link) and not is_remark and [student, link] != [titles[place] for place in places]:
            found.append(Submission(header_line + number, student, link, any(map(str.strip, cells[len(titles) :]))))
            if len(found) <= _ROWS_COMPARED:
                matches.update(_holding_its_id(cells[: len(titles)], link))
    if not found:
        raise InputError("the file has no student below its header")
    if len(found) > MOST_ROWS:
        raise InputError(f"the file has {len(found):,} students, and the limit is {MOST_ROWS:,}; grade it in parts")
    for place, count in matches.most_common(1):
        if 2 * count > min(len(found), _ROWS_COMPARED) and not matches[places[0]]:
            right, wrong = (quoted(titles[one]) for one in (place, places[0]))
            raise InputError(
                f"the links were made for the IDs under {right}, and not for those under {wrong}; "
                f"give {right} the title “student”, in lower case"
            )
    return found


def _holding_its_id(cells: list[str], link: str) -> list[int]:
    """The places of the cells that hold the ID in this link."""
    try:
        seed = seed_or_none(keys_in(link).get(STUDENT, ""))
    except InputError:
        return []
    return [place for place, cell in enumerate(cells) if seed and seed_or_none(cell) == seed]


def keys_in(cell: str) -> dict[str, str]:
    """The keys of the assignment link in a cell, which may also hold HTML or words. Raises InputError without one."""
    if not cell:
        raise InputError("no link was handed in")
    plain = _AMPERSAND.sub("&", cell).replace("&nbsp;", " ")
    # What a link shows may be shortened, so its target goes first. A mail filter wraps a link in one of its own.
    found = _LINK.findall(" ".join(_HREF.findall(plain))) or _LINK.findall(plain) or _LINK.findall(unquote(plain))
    queries = {query.rstrip(".,;!") for query in found}
    if not queries:
        raise InputError("this is not an assignment's link")
    if len(queries) > 1:
        raise InputError("there is more than one link")
    return dict(read_link(f"{PAGE}?{queries.pop()}")[1])


def _swallows_rows(cell: str, delimiter: str) -> bool:
    """Whether a later line of the cell looks like a row: a delimiter, and right after it a link."""
    return any(
        _LINK.search(part.partition(" ")[0]) for line in cell.split("\n")[1:] for part in line.split(delimiter)[1:]
    )


def _words(title: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower())


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's line, delimiter and titles. Exact titles go first, as a heading above may use the words too."""
    rows = [
        (number, delimiter, [cell.strip() for cell in split(line[:_LONGEST_HEADER], delimiter)])
        for number, line in enumerate(lines[:_HEADER_WITHIN], 1)
        for delimiter in DELIMITERS
        if delimiter in line and not _LINK.search(line)
    ]
    for is_exact in (True, False):
        for row in rows:
            students, links = (_titled(name, row[2], is_exact) for name in _COLUMNS)
            if students and links and len({*students, *links}) > 1:
                return row
    raise InputError("no header row names the columns “student” and “link”; give those two columns these titles")


def _titled(name: str, titles: list[str], is_exact: bool) -> list[int]:
    words = enumerate(map(_words, titles))
    return [place for place, its in words if its == [name] or (not is_exact and name in its)]


def _place(name: str, titles: list[str]) -> int:
    """A gradebook may have a "Student" of its own, so a title in lower case goes first."""
    as_asked = [place for place, title in enumerate(titles) if title == name]
    first, *others = as_asked or _titled(name, titles, True) or _titled(name, titles, False)
    if others:
        both = f"{quoted(titles[first])} and {quoted(titles[others[0]])}"
        raise InputError(f"both {both} could be the {name}; give only one column the title “{name}”")
    return first
