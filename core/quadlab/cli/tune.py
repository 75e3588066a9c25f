"""`quadlab tune`: find all the gains for a vehicle."""

import sys

from quadlab.base.params import InputError
from quadlab.cli.common import Parser, assignments, print_table, progress_bar
from quadlab.firmware import CAUTION, FIRMWARES
from quadlab.labs.arena.params import ArenaParams
from quadlab.tuning.problems import STYLES
from quadlab.vehicles.registry import VEHICLE_NAMES, vehicle_argument
from quadlab.workflow import gains_file
from quadlab.workflow.tuning import COMPARISON_HEADER, compare, tune_for


def main(arguments: list[str]) -> None:
    parser = Parser("tune", "Find the gains that reject disturbances best, within margins, noise and range limits.")
    parser.add_argument("--vehicle", required=True, metavar="V", help=f"{', '.join(VEHICLE_NAMES)}, or a saved file")
    parser.add_argument("--style", choices=list(STYLES), default="balanced", type=str.lower, help="default: balanced")
    parser.add_argument(
        "--for", dest="firmware", choices=list(FIRMWARES), type=str.lower, help="default: the vehicle's own"
    )
    parser.add_set("name=value", "set an arena parameter, such as filters")
    parser.add_argument("--json", action="store_true", help=f"print a {gains_file.FILE_NAME}")
    options = parser.parse_args(arguments)

    settings = assignments(options.set, ArenaParams) | {"vehicle": vehicle_argument(options.vehicle)}
    if options.firmware:
        settings["firmware"] = options.firmware
    before = ArenaParams.build(settings)
    with progress_bar():
        tune = tune_for(before, options.style)
    if tune.gains is None:
        raise InputError(tune.failure)
    after = ArenaParams.build(settings | tune.gains._asdict())
    if options.json:
        sys.stdout.write(gains_file.write_gains(after, tuner={"style": options.style, "held_by": tune.held_by}))
        return
    print(f"{after.nominal_vehicle.name}, {options.style}. Gains are Kp / Ki / Kd, with the phase margin after them.\n")
    print_table([COMPARISON_HEADER, *compare(before, after, tune)])
    print(f"\n{CAUTION}")
