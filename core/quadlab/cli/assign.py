"""`quadlab assign LAB`: print an assignment's link, and say who can solve it."""

import sys
from contextlib import redirect_stdout

from quadlab.base.links import LOCAL_SITE
from quadlab.base.params import InputError, quoted
from quadlab.cli.common import Parser, lab_settings, print_json, print_table, print_warnings, progress_bar
from quadlab.labs import TITLES, find_lab
from quadlab.labs.assignment.link import assignment_link
from quadlab.labs.assignment.setting import idle_warnings, make_task
from quadlab.labs.assignment.survey import survey

_DESCRIPTION = """Make an assignment, in which each student's ID draws a plant of their own.

  quadlab assign altitude --goal "overshoot under 5 %, settling under 2 s" --free kp,ki,kd --vary mass=0.6:1.5

The link goes to standard output, and what a search finds of the assignment to standard error.
Set QUADLAB_URL to the address of the site that the students will use.
`quadlab run LAB --help` lists the parameters, and `quadlab run LAB` the metrics."""


def main(arguments: list[str]) -> None:
    parser = Parser("assign", _DESCRIPTION)
    parser.add_argument("lab", metavar="LAB", help=", ".join(TITLES))
    parser.add_argument(
        "--goal", action="append", required=True, metavar="G", help="limits on metrics, joined by commas"
    )
    parser.add_argument("--free", action="append", required=True, metavar="a,b", help="what the students may change")
    help = "draw a parameter for each student from this range; may be repeated"
    parser.add_argument("--vary", action="append", default=[], metavar="name=low:high", help=help)
    parser.add_set("name=value", "fix a parameter, or say where a free one starts")
    parser.add_argument("--json", action="store_true", help="print the link and the findings as JSON")
    options = parser.parse_args(arguments)
    given = lab_settings(options.set, find_lab(options.lab).params)
    task = make_task(options.lab, ";".join(options.goal), ",".join(options.free), _ranges(options.vary), given)
    print_warnings(idle_warnings(task))
    with progress_bar():
        found = survey(task)
    address = assignment_link(task)
    if options.json:
        print_json({"link": address, **found.as_json()})
        return
    with redirect_stdout(sys.stderr):
        print(found.verdict.text)
        print_table([["With", "Students who pass"], *found.rows])
        print(found.caveat)
        if address.startswith(LOCAL_SITE):
            print("This link opens only on this computer. Set QUADLAB_URL to the site that your students will use.")
    print(address)


def _ranges(written: list[str]) -> dict[str, str]:
    ranges: dict[str, str] = {}
    for pair in written:
        name, equals, ends = pair.lower().partition("=")
        if not equals:
            raise InputError(f"--vary takes name=low:high, and {quoted(pair)} has no =")
        if ranges.setdefault(name.strip(), ends) != ends:
            raise InputError(f"--vary gives {quoted(name)} two ranges")
    return ranges
