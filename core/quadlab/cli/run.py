"""`quadlab run LAB`: run a lab and print its metrics."""

from typing import TYPE_CHECKING

from quadlab.base.params import DERIVED
from quadlab.cli.common import Parser, lab_settings, print_json, print_table, print_warnings, progress_bar, write_output
from quadlab.labs import TITLES, find_lab

if TYPE_CHECKING:
    from quadlab.labs.lab import Lab


def main(arguments: list[str]) -> None:
    parser = Parser(
        "run", "Run a lab and print its metrics. Add --help after a lab for its parameters.", add_help=False
    )
    parser.add_argument("lab", nargs="?", metavar="LAB", help=", ".join(TITLES))
    parser.add_presets()
    parser.add_set("name=value", "set a parameter")
    parser.add_json_or_csv("the signals")
    parser.add_argument("-h", "--help", action="store_true", help="show this help")
    options = parser.parse_args(arguments)
    lab = None if options.lab is None else find_lab(options.lab)
    if options.help:
        parser.print_help()
        if lab:
            _describe(lab)
        return
    if lab is None:
        parser.error(f"name a lab: {', '.join(TITLES)}")

    settings = lab_settings(options.set, lab.params)
    with progress_bar():
        run = lab.run(settings, options.preset)
    print_warnings(run.warnings(settings))
    if options.json:
        print_json({"lab": lab.name, "params": run.params.as_json(), "metrics": dict(run.metrics)})
        return
    if options.csv is not None:
        write_output(options.csv, run.csv())
    if options.csv != "-":
        print(f"{TITLES[lab.name]}: {run.verdict.text}\n")
        reasons = {name: f" ({reason})" for name, reason in run.reasons.items()}
        print_table(
            [
                (one.label, one.show(run.metrics[name]) + reasons.get(name, ""), name)
                for name, one in lab.metrics.items()
            ]
        )


def _describe(lab: "Lab") -> None:
    print(f"\n{lab.summary}\n\nparameters (a default marked * follows from other parameters):")
    defaults = lab.params.defaults({})
    for name, param in lab.params.declared().items():
        default = param.as_text(defaults[name]) + ("*" if param.default is DERIVED else "")
        print(f"  {name} = {' '.join(filter(None, (default, param.unit)))}  [{param.allowed}]\n      {param.help}")
    if lab.presets:
        print("\npresets:")
        print_table([(name, preset.label) for name, preset in lab.presets.items()])
