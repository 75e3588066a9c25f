"""`quadlab export`: print a tune as a file for a flight controller."""

import sys
from typing import Any

from quadlab.base import files
from quadlab.base.params import InputError
from quadlab.cli.common import Parser, assignments, print_warnings
from quadlab.firmware import CAUTION, FIRMWARES


def main(arguments: list[str]) -> None:
    parser = Parser(
        "export", f"Print a tune as a file for a flight controller. Warnings go to standard error.\n{CAUTION}"
    )
    parser.add_argument("--vehicle", metavar="V", help="a built-in vehicle, or a kit or vehicle file")
    parser.add_argument("--gains", metavar="FILE", help="a pid-gains.json; without one, the vehicle's default gains")
    parser.add_set("name=value", "set a gain, under the arena's name for it")
    parser.add_argument("--to", required=True, type=str.lower, choices=("json", *FIRMWARES), help="what to write")
    parser.add_argument(
        "--firmware-version", metavar="X", help="such as 4.5; the default is that of --current, or the newest"
    )
    parser.add_argument(
        "--current", metavar="FILE", help="the flight controller's present settings, for their filters and thrust curve"
    )
    parser.add_argument("--force", action="store_true", help="write even a tune that is unstable")
    options = parser.parse_args(arguments)
    if options.vehicle is None and options.gains is None:
        parser.error("name a vehicle with --vehicle")
    if options.to == "json" and (options.firmware_version or options.current):
        parser.error("--firmware-version and --current are for a firmware, and not for --to json")

    settings, remarks = _settings(options.vehicle, options.gains, options.set)
    if options.to == "json":
        content, refusal, warnings = _as_json(settings)
    else:
        content, refusal, warnings = _for_firmware(settings, options.to, options.firmware_version, options.current)
    if refusal and not options.force:
        raise InputError(f"refused, because {refusal}; --force writes it anyway")
    print_warnings([*remarks, *warnings])
    sys.stdout.write(content)


def _settings(vehicle: str | None, gains: str | None, pairs: list[str]) -> tuple[dict[str, Any], list[str]]:
    from quadlab.labs.arena.params import ArenaParams
    from quadlab.vehicles.registry import vehicle_argument
    from quadlab.workflow.gains_file import read_gains
    from quadlab.workflow.to_firmware import on_vehicle

    settings, warnings = {} if gains is None else read_gains(files.read_bytes(gains)), list[str]()
    if vehicle is not None:
        settings, warnings = on_vehicle(settings, vehicle_argument(vehicle))
    return settings | ArenaParams.parse(assignments(pairs, ArenaParams)), warnings


def _as_json(settings: dict[str, Any]) -> tuple[str, str | None, list[str]]:
    from quadlab.firmware.check import instability
    from quadlab.labs.arena.params import ArenaParams
    from quadlab.workflow.gains_file import write_gains
    from quadlab.workflow.to_firmware import check_in_arena

    params = ArenaParams.build(settings)
    check = check_in_arena(params)
    reason = instability(check.hover)
    refusal = reason and f"this tune is unstable on the nominal vehicle: {reason}"
    return write_gains(params, warnings=check.warnings), refusal, check.warnings


def _for_firmware(
    settings: dict[str, Any], firmware: str, version: str | None, current_path: str | None
) -> tuple[str, str | None, list[str]]:
    from quadlab.firmware.reading import read_settings
    from quadlab.workflow.to_firmware import NEWEST, ExportParams, aimed_at, export_for, export_text

    current = None if current_path is None else read_settings(files.read_bytes(current_path), version)
    if version is None:
        version = current.release.version if current and current.release.firmware == firmware else NEWEST
    params = ExportParams.build(aimed_at(settings, firmware) | {"firmware_version": version})
    export = export_for(params, current)
    return export_text(params, export), export.refusal, list(export.warnings)
