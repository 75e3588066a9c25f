"""`quadlab export`: print a tune as a file for a flight controller."""

import os
import sys
from argparse import Namespace

from quadlab.base import files
from quadlab.base.params import InputError
from quadlab.cli.common import Parser, assignments, print_warnings
from quadlab.cli.log import add_log, chosen_vehicle
from quadlab.firmware import CAUTION, FIRMWARES


def main(arguments: list[str]) -> None:
    parser = Parser(
        "export", f"Print a tune as a file for a flight controller. Warnings go to standard error.\n{CAUTION}"
    )
    parser.add_argument("--vehicle", metavar="V", help="a built-in vehicle, or a kit or vehicle file")
    parser.add_argument(
        "--gains",
        metavar="FILE",
        help="a pid-gains.json; without one, the default gains, or the next step from a log's",
    )
    parser.add_set("name=value", "set a gain, under the arena's name for it")
    parser.add_argument("--to", required=True, type=str.lower, choices=("json", *FIRMWARES), help="what to write")
    parser.add_argument(
        "--firmware-version", metavar="X", help="such as 4.5; the default is that of --current, or the newest"
    )
    parser.add_argument(
        "--current",
        metavar="FILE",
        help="the flight controller's present settings: their filters count, and only the gains you name are written",
    )
    add_log(parser)
    parser.add_first_flight()
    parser.add_argument("--undo", metavar="FILE", help="also write the file that puts the --current settings back")
    parser.add_argument("--force", action="store_true", help="write even a tune that is unstable")
    options = parser.parse_args(arguments)
    if options.vehicle is None and options.gains is None and options.log is None:
        parser.error("name a vehicle with --vehicle, or give a --log")
    if options.to == "json" and (options.firmware_version or options.current):
        parser.error("--firmware-version and --current are for a firmware, and not for --to json")
    if options.undo is not None and options.current is None and options.log is None:
        parser.error("--undo needs --current or --log, the settings to go back to")
    inputs = [os.path.realpath(one) for one in (options.current, options.gains, options.vehicle, options.log) if one]
    if options.undo and os.path.realpath(options.undo) in inputs:
        parser.error("--undo names a file that is being read, and would overwrite it")
    _export(options)


def _export(options: Namespace) -> None:
    from quadlab.firmware.reading import read_settings_file
    from quadlab.labs.arena.params import ArenaParams, only_the_tune
    from quadlab.workflow.gains_file import read_gains, read_tuner_record
    from quadlab.workflow.to_firmware import not_exported, on_vehicle, write_for
    from quadlab.workflow.tuning import next_step

    saved = None if options.gains is None else files.read_bytes(options.gains)
    settings, remarks = {} if saved is None else read_gains(saved), list[str]()
    if vehicle := chosen_vehicle(options):
        settings, remarks = on_vehicle(settings, vehicle)
    given, unused = only_the_tune(assignments(options.set, ArenaParams))
    given |= {"first_flight": True} if options.first_flight else {}
    version = options.firmware_version
    stepped, advice = next_step(settings | given, options.to)
    settings, remarks = settings | stepped, remarks + advice
    current = None if options.current is None else read_settings_file(options.current, version)
    is_tuned = bool(saved and read_tuner_record(saved))
    written = write_for(settings | given, options.to, version, current, is_tuned=is_tuned)
    if written.refusal and not options.force:
        raise InputError(f"refused, because {written.refusal}; --force writes it anyway")
    if written.undo and options.undo is not None:
        files.write_text(options.undo, written.undo)
        remarks += [written.undo_gap] if written.undo_gap else []
    elif options.undo is not None:
        remarks.append("No undo file was written, since the log's settings are not those of this firmware and version.")
    print_warnings([*remarks, *unused, *not_exported(settings | given, given, options.to), *written.warnings])
    sys.stdout.write(written.text)
