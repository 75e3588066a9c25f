"""`quadlab log FILE...`: measure a craft from its flight logs, and compare them."""

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from quadlab.base import files
from quadlab.base.params import InputError
from quadlab.cli.common import Parser, print_json, print_table, print_warnings, progress_bar
from quadlab.craft.codec import craft_argument
from quadlab.craft.craft import Craft
from quadlab.craft.own import write_vehicle
from quadlab.tuning.styles import COMPLAINTS, STYLES, USUAL_STYLE

if TYPE_CHECKING:
    from quadlab.reports.flights import Flights

MOST_LISTED = 12


def main(arguments: list[str]) -> None:
    parser = Parser("log", "Measure a craft from its flight logs: its plant, margins and noise. Several are compared.")
    help = "a Betaflight .bbl or .bfl, a PX4 .ulg or an ArduPilot .bin; give the latest last"
    parser.add_argument("log", metavar="FILE", nargs="+", help=help)
    _add_choices(parser)
    help = (
        "the craft that flew, for what a log cannot show (default: like freestyle-5in, or research-x500 off Betaflight)"
    )
    parser.add_argument("--vehicle", metavar="V", help=help)
    parser.add_argument("--save-vehicle", metavar="FILE", help="write the measured craft as a vehicle file")
    parser.add_argument("--report", metavar="FILE", help="write one page of HTML, with the charts and the next step")
    help = f"of the report's next step (default: {USUAL_STYLE})"
    parser.add_argument("--style", choices=list(STYLES), type=str.lower, help=help)
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_intermixed_args(arguments)
    if options.report is None and (options.style or options.motors_cool):
        parser.error("--style and --motors-cool are for a --report; `quadlab tune --log` prints the step")
    taken = [os.path.realpath(one) for one in options.log]
    for flag, path in (("--save-vehicle", options.save_vehicle), ("--report", options.report)):
        if path and os.path.realpath(path) in taken:
            parser.error(f"{flag} names the log or another file in use, and would overwrite it")
        taken += [os.path.realpath(one) for one in (path, options.vehicle) if one]
    if options.report is not None and not options.report.lower().endswith((".html", ".htm")):
        parser.error("--report takes a file whose name ends in .html")
    flights = _read(options)
    _save(flights, options)
    if options.json:
        print_json(flights.as_json())
    else:
        _print(flights)


def _save(flights: "Flights", options: Namespace) -> None:
    if options.save_vehicle is not None:
        try:
            text = write_vehicle(flights.report.craft().figures())
        except InputError as error:
            print_warnings([f"No vehicle was saved: {error}."])
        else:
            files.write_text(options.save_vehicle, text)
    if options.report is not None:
        from quadlab.charts.log_document import report_html
        from quadlab.reports.next_step import step_after

        with progress_bar():
            step = step_after(flights.report, options.style or USUAL_STYLE, options.motors_cool)
        files.write_text(options.report, report_html(flights, step))


def add_log(parser: Parser) -> None:
    """For the commands that can start from a log."""
    help = "one flight log or several, the latest last: use the craft as measured, and its last settings"
    parser.add_argument("--log", metavar="FILE", nargs="+", action="extend", help=help)
    _add_choices(parser)


def _add_choices(parser: Parser) -> None:
    parser.add_argument("--recording", metavar="N", help="which recording of the log, from 1 (default: the best)")
    parser.add_argument(
        "--hover", metavar="X", help="the mean motor command in hover, 0 to 1 (default: the log's median)"
    )
    help = "the motors come down cool, so that a sharp step on a measured craft may add a quarter more noise"
    parser.add_argument("--motors-cool", action="store_true", help=help)


def chosen_craft(options: Namespace) -> tuple[Craft | None, list[str]]:
    """The craft that `--vehicle` and `--log` name together, and the log's warnings."""
    if options.log is None:
        if options.recording is not None or options.hover is not None:
            raise InputError("--recording and --hover are for a --log")
        return None if options.vehicle is None else craft_argument(options.vehicle), []
    report = (flights := _read(options)).report
    order = [flights.about_the_order] * (len(flights.files) > 1)
    refusals = (f"{axes} not measured: {why}" for axes, why in report.refusals().items())
    return report.craft(), [*order, *report.warnings, *refusals]


def _read(options: Namespace) -> "Flights":
    from quadlab.reports.flights import read_flights

    like = None if options.vehicle is None else craft_argument(options.vehicle)
    with progress_bar():
        return read_flights(options.log, options.recording, options.hover, like)


def _print(flights: "Flights") -> None:
    from quadlab.reports.log import ABOUT_THE_PLANT, FLOWN_HEADER, HEADER

    report = flights.report
    if len(flights.files) > 1:
        _print_comparison(flights)
    found, recordings = report.found, report.recordings
    print(f"{report.title}. {report.verdict.text}")
    if len(flown := [one for one in recordings if one.duration_s >= 1] or recordings) > 1:
        longest = sorted(sorted(flown, key=lambda one: -one.duration_s)[:MOST_LISTED])
        print(f"The longest recordings: {', '.join(f'{one.number} ({one.duration_s:.0f} s)' for one in longest)}.")
    if found.settings and not found.settings.other_frame:
        print()
        print_table([FLOWN_HEADER, *report.flown_rows()])
    print("", *report.about_the_flight, *(one.text for one in found.findings), sep="\n")
    for axes, reason in report.refusals().items():
        print(f"{axes}: {reason}")
    if found.fits:
        hover = f" Roll's and pitch's G are for a hover command of {found.hover:.2f}." if found.hover else ""
        print(f"\n{found.usable_s:.0f} s are used.{hover}\n")
        print_table([HEADER, *report.rows()])
        styles = "; ".join(f"{complaint.lower()}: {style}" for style, complaint in COMPLAINTS.items())
        print(f"\n{ABOUT_THE_PLANT}\n\nFor the next step, run `quadlab export --log` with a --style ({styles}).")
    print_warnings(report.warnings)


def _print_comparison(flights: "Flights") -> None:
    for number, (file, report) in enumerate(zip(flights.files, flights.reports, strict=True), 1):
        print(f"Flight {number}: {file.name} ({report.title})", *report.in_brief, sep="\n  ")
    print()
    if len(table := flights.comparison.table()) > 1:
        print_table(table)
    print("", *flights.comparison.sentences, flights.about_the_order, "", sep="\n")
