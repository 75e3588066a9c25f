"""`quadlab run LAB`: run a lab, or a link to one, and print its metrics."""

from typing import TYPE_CHECKING

from quadlab.base.params import DERIVED
from quadlab.cli.common import Parser, lab_settings, print_json, print_table, print_warnings, progress_bar, write_output
from quadlab.labs import TITLES
from quadlab.labs.goal import goal_text

if TYPE_CHECKING:
    from quadlab.labs.address import LabLink
    from quadlab.labs.lab import Lab


def main(arguments: list[str]) -> None:
    parser = Parser(
        "run", "Run a lab and print its metrics. Add --help after a lab for its parameters.", add_help=False
    )
    parser.add_argument("lab", nargs="?", metavar="LAB", help=f"{', '.join(TITLES)}; or a link to one, in quotes")
    parser.add_presets()
    parser.add_set("name=value", "set a parameter")
    parser.add_json_or_csv("the signals")
    parser.add_argument("-h", "--help", action="store_true", help="show this help")
    options = parser.parse_args(arguments)
    linked = None if options.lab is None else _read(options.lab)
    if options.help:
        parser.print_help()
        if linked:
            _describe(linked.lab)
        return
    if linked is None:
        parser.error(f"name a lab: {', '.join(TITLES)}")

    lab = linked.lab
    settings = lab_settings(options.set, lab.params)
    with progress_bar():
        run, warnings = linked.run(settings, options.preset)
    print_warnings(warnings)
    met = linked.is_met_by(run)
    if options.json:
        goal = {} if met is None else {"goal_met": met}
        print_json({"lab": lab.name, "params": run.params.as_json(), "metrics": dict(run.metrics), **goal})
        return
    if options.csv is not None:
        write_output(options.csv, run.csv())
    if options.csv != "-":
        print(f"{TITLES[lab.name]}: {run.verdict.text}\n")
        if met is not None:
            print(f"Goal {'met' if met else 'not met'}: {goal_text(linked.goal, lab.metrics)}\n")
        reasons = {name: f" ({reason})" for name, reason in run.reasons.items()}
        print_table(
            [
                (one.label, one.show(run.metrics[name]) + reasons.get(name, ""), name)
                for name, one in lab.metrics.items()
            ]
        )


def _read(text: str) -> "LabLink":
    from quadlab.labs.address import read_lab_link  # It brings the solvers, which plain help does without.

    return read_lab_link(text)


def _describe(lab: "Lab") -> None:
    print(f"\n{lab.summary}\n\nparameters (a default marked * follows from other parameters):")
    defaults = lab.params.defaults({})
    for name, param in lab.params.declared().items():
        default = param.as_text(defaults[name]) + ("*" if param.default is DERIVED else "")
        print(f"  {name} = {' '.join(filter(None, (default, param.unit)))}  [{param.allowed}]\n      {param.help}")
    if lab.presets:
        print("\npresets:")
        print_table([(name, preset.label) for name, preset in lab.presets.items()])
