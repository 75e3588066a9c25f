"""`quadlab tune`: find all the gains for a vehicle."""

import sys

from quadlab.cli.common import Parser, assignments, print_table, print_warnings, progress_bar
from quadlab.cli.log import add_log, chosen_craft
from quadlab.craft.codec import vehicle_text
from quadlab.craft.designs import VEHICLE_NAMES
from quadlab.firmware import CAUTION, FIRMWARES
from quadlab.labs.arena.params import ArenaParams, only_the_tune
from quadlab.tuning.styles import STYLES, USUAL_STYLE
from quadlab.workflow import gains_file
from quadlab.workflow.expectation import OF_A_STEP
from quadlab.workflow.step import next_step, numbers_to_type, tuned
from quadlab.workflow.tune import Tune, TuneParams
from quadlab.workflow.tuning import COMPARISON_HEADER, advice, compare, replaced_by_the_tuner, tuner_record


def main(arguments: list[str]) -> None:
    parser = Parser(
        "tune", "Find the gains that hold attitude and position best, within margins, noise and range limits."
    )
    parser.add_argument("--vehicle", metavar="V", help=f"{', '.join(VEHICLE_NAMES)}, or a saved file")
    parser.add_argument(
        "--style", choices=list(STYLES), default=USUAL_STYLE, type=str.lower, help=f"default: {USUAL_STYLE}"
    )
    parser.add_argument(
        "--for", dest="firmware", choices=list(FIRMWARES), type=str.lower, help="default: the vehicle's own"
    )
    add_log(parser)
    parser.add_first_flight()
    parser.add_set("name=value", "set the rest of the tune, such as filters")
    parser.add_argument("--json", action="store_true", help=f"print a {gains_file.FILE_NAME}")
    options = parser.parse_args(arguments)

    if options.vehicle is None and options.log is None:
        parser.error("name a vehicle with --vehicle, or give a --log")
    given = assignments(options.set, ArenaParams)
    craft, remarks = chosen_craft(options)
    print_warnings(remarks)
    flags = {
        "vehicle": vehicle_text(craft) if craft else "",
        **({"firmware": options.firmware} if options.firmware else {}),
        **({name: "true" for name in ("first_flight", "motors_cool") if getattr(options, name)}),
    }
    settings, unused = only_the_tune(given | flags)
    print_warnings([*ArenaParams.repeats([*given.items(), *flags.items()]), *unused, *replaced_by_the_tuner(settings)])
    before = TuneParams.build(settings)
    with progress_bar():
        tune, found = tuned(settings, options.style)
    plan = next_step(Tune.of(tune.settings(), craft))
    if options.json:
        sys.stdout.write(gains_file.write_gains(tune, tuner=tuner_record(options.style, found)))
        print_warnings(
            [*advice(found), *(one.text for one in (plan.findings if plan else ()) if one.code in OF_A_STEP)]
        )
        return
    print(f"{before.nominal_vehicle.name}, {options.style}. Gains are Kp / Ki / Kd, with the phase margin after them.")
    print("They are in physical units, which `quadlab export` converts. Before is the default gains, or yours.\n")
    print_table([COMPARISON_HEADER, *compare(before, tune.params, found)])
    if plan and plan.values and not plan.refusal:
        print()
        print_table(numbers_to_type(plan))
    print("", *([plan.verdict.text, *plan.warnings] if plan else advice(found)), CAUTION, sep="\n")
