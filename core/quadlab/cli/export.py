"""`quadlab export`: print a tune as a file for a flight controller."""

import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from quadlab.base import files
from quadlab.base.params import InputError
from quadlab.cli.common import Parser, assignments, print_warnings, progress_bar
from quadlab.cli.log import add_log, chosen_craft
from quadlab.firmware import CAUTION, FIRMWARES
from quadlab.tuning.styles import STYLES, USUAL_STYLE

if TYPE_CHECKING:
    from quadlab.workflow.tune import Tune


def main(arguments: list[str]) -> None:
    parser = Parser(
        "export", f"Print a tune as a file for a flight controller. Warnings and notes go to standard error.\n{CAUTION}"
    )
    parser.add_argument("--vehicle", metavar="V", help="a built-in vehicle, or a kit or vehicle file")
    parser.add_argument(
        "--gains",
        metavar="FILE",
        help="a pid-gains.json; with neither this nor a gain in --set, the tuner's gains are written",
    )
    parser.add_set("name=value", "set a gain, under the arena's name for it")
    parser.add_argument("--style", choices=list(STYLES), type=str.lower, help=f"the tuner's (default: {USUAL_STYLE})")
    help = "what to write; the default is the firmware of --current or --log"
    parser.add_argument("--to", type=str.lower, choices=("json", *FIRMWARES), help=help)
    parser.add_argument(
        "--firmware-version", metavar="X", help="such as 4.5; the default is that of --current, or the newest"
    )
    parser.add_argument(
        "--current",
        metavar="FILE",
        help="the flight controller's present settings: their filters count, and its gains move only by a small step",
    )
    add_log(parser)
    parser.add_first_flight()
    parser.add_argument("--undo", metavar="FILE", help="also write the file that puts the --current settings back")
    parser.add_argument("--force", action="store_true", help="write a file that is held back as unfit to fly")
    options = parser.parse_args(arguments)
    if options.vehicle is None and options.gains is None and options.log is None:
        parser.error("name a vehicle with --vehicle, or give a --log")
    if options.to is None and options.current is None and options.log is None:
        parser.error(f"say what to write with --to: json, {', '.join(FIRMWARES)}")
    if options.to == "json" and (options.firmware_version or options.current):
        parser.error("--firmware-version and --current are for a firmware, and not for --to json")
    if options.style and options.gains:
        parser.error("--style asks for the tuner's gains, and --gains for those of a file; give one of them")
    if options.undo is not None and options.current is None and options.log is None:
        parser.error("--undo needs --current or --log, the settings to go back to")
    inputs = [
        os.path.realpath(one) for one in (options.current, options.gains, options.vehicle, *(options.log or ())) if one
    ]
    if options.undo and os.path.realpath(options.undo) in inputs:
        parser.error("--undo names a file that is being read, and would overwrite it")
    _export(options)


def _export(options: Namespace) -> None:
    from quadlab.craft.codec import vehicle_text
    from quadlab.firmware.files import writing
    from quadlab.firmware.files.reading import read_settings_file
    from quadlab.labs.arena.params import ArenaParams, only_the_tune
    from quadlab.workflow.export import (
        as_requested,
        check_released,
        export_text,
        plan_export,
        target_for,
        unused_settings,
    )
    from quadlab.workflow.export_request import on_vehicle
    from quadlab.workflow.gains_file import read_gains
    from quadlab.workflow.tune import Tune, TuneParams

    settings = {} if options.gains is None else read_gains(files.read_bytes(options.gains))
    craft, remarks = chosen_craft(options)
    if craft:
        settings, about_the_gains = on_vehicle(settings, vehicle_text(craft))
        remarks += about_the_gains
    given, unused = only_the_tune(assignments(options.set, ArenaParams))
    given |= {name: True for name in ("first_flight", "motors_cool") if getattr(options, name)}
    tune = Tune.of(TuneParams.with_changes(settings, given), craft if options.log else None)
    if options.to == "json":
        _print_json(tune, options, [*remarks, *unused])
        return
    version = options.firmware_version
    current = None if options.current is None else read_settings_file(options.current, version)
    to = options.to or (current.release.firmware if current else craft and craft.vehicle.firmware)
    if not to:
        raise InputError("the log does not say which firmware to write for, so name it with --to")
    target = target_for(tune, to, version, current)
    tune = tune if options.gains else as_requested(tune, options.style, target)
    with progress_bar():
        plan = plan_export(tune, target)
    check_released(plan, options.force, "--force")
    if options.undo is not None and plan.has_undo:
        files.write_text(options.undo, writing.write_undo(plan))
        remarks += filter(None, [writing.undo_gap(plan)])
    elif options.undo is not None:
        remarks.append("No undo file was written, since the log's settings are not those of this firmware and version.")
    said = dict.fromkeys([*remarks, *unused, *unused_settings(given, to), *plan.warnings])
    print_warnings(said, [one.text for one in plan.notes])
    sys.stdout.write(export_text(tune, plan))


def _print_json(tune: "Tune", options: Namespace, remarks: list[str]) -> None:
    from quadlab.workflow.gains_file import checked_text
    from quadlab.workflow.step import tuned

    if options.style or not (options.gains or tune.asked):
        own = {name: getattr(tune.params, name) for name in tune.asked}
        tune = tuned(tune.settings(), options.style or USUAL_STYLE)[0].changed(own)
    text, findings = checked_text(tune, options.force, "--force")
    print_warnings([*remarks, *(one.text for one in findings)])
    sys.stdout.write(text)
