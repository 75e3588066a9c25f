"""`quadlab grade ASSIGNMENT_LINK FILE`: grade the links that a class has handed in."""

import sys

from quadlab.base import files
from quadlab.cli.common import Parser, progress_bar, write_output
from quadlab.labs.assignment.grading import grade
from quadlab.labs.assignment.link import read_assignment

_DESCRIPTION = """Fly each student's answer on their own plant, and write the grades as CSV.

  quadlab grade "$LINK" handed-in.csv --csv grades.csv

Put the link in quotation marks, since a shell would split it at each &."""


def main(arguments: list[str]) -> None:
    parser = Parser("grade", _DESCRIPTION)
    parser.add_argument("link", metavar="ASSIGNMENT_LINK", help="the link that the students were given")
    parser.add_argument("file", metavar="FILE", help="a CSV with the columns student and link, or - for standard input")
    parser.add_argument("--csv", default="-", metavar="FILE", help="write to a file, and not to standard output")
    options = parser.parse_args(arguments)
    task = read_assignment(options.link)
    data = files.read_standard_input() if options.file == "-" else files.read_bytes(options.file)
    with progress_bar():
        grades = grade(task, data)
    mark = "" if options.csv == "-" else "\ufeff"  # Without it, Excel garbles the accents in names.
    write_output(options.csv, mark + grades.csv())
    print(grades.summary, file=sys.stderr)
