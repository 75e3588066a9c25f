"""`quadlab sweep LAB`: run a lab over a grid of settings, and write the metrics as CSV."""

from typing import Any

import numpy as np

from quadlab.base.params import InputError, Number, Param, list_items, quoted, unknown
from quadlab.base.sliders import tidied
from quadlab.cli.common import Parser, lab_settings, print_warnings, progress_bar, write_output
from quadlab.labs import TITLES
from quadlab.labs.address import read_lab_link
from quadlab.labs.sweep import MOST_POINTS

_DESCRIPTION = """Run a lab at every combination of some values, and write a CSV row for each.

  quadlab sweep altitude kp=5,10,20 kd=0:10:21 --metric overshoot_pct --csv map.csv

A parameter's values are a list, or FIRST:LAST:COUNT for evenly spaced numbers.
`quadlab run LAB --help` lists the parameters, and `quadlab run LAB` the metrics."""


def main(arguments: list[str]) -> None:
    parser = Parser("sweep", _DESCRIPTION)
    parser.add_argument("lab", metavar="LAB", help=f"{', '.join(TITLES)}; or a link to one, in quotes")
    parser.add_argument("axes", nargs="*", metavar="name=values", help="a parameter to vary, and its values")
    help = "a metric to write, or several joined by commas; may be repeated (default: all, which is slower)"
    parser.add_argument("--metric", "--metrics", action="append", metavar="M", help=help)
    parser.add_presets()
    parser.add_set("name=value", "hold a parameter at a value")
    parser.add_argument("--csv", default="-", metavar="FILE", help="write to a file, and not to standard output")
    options = parser.parse_intermixed_args(arguments)
    linked, axes = read_lab_link(options.lab), {}
    lab = linked.lab
    if not options.axes:
        parser.error("name a parameter to vary and its values, as name=1,2,3 or name=FIRST:LAST:COUNT")
    for written in options.axes:
        name, equals, values = written.partition("=")
        name = name.strip().lower()
        if not equals:
            parser.error(f"{quoted(written)} is not written as name=values")
        if name not in lab.params.declared():
            raise unknown("parameter", name, lab.params.declared())
        if name in axes:
            raise InputError(f"{name} is swept twice")
        axes[name] = _values(lab.params.declared()[name], values)
    metrics = options.metric and [name.strip().lower() for names in options.metric for name in names.split(",")]
    with progress_bar():
        swept = linked.sweep(axes, metrics, lab_settings(options.set, lab.params), options.preset)
    print_warnings(swept.warnings)
    write_output(options.csv, swept.csv())


def _values(param: Param, written: str) -> list[Any]:
    if not written.strip():
        raise InputError(f"{param.name}: no values follow the =")
    if not isinstance(param, Number) or ":" not in written:
        return written.split(",")
    if len(parts := list_items(written, ":")) != 3:
        raise InputError(f"{param.name}: {quoted(written)} is not written as FIRST:LAST:COUNT")
    count = Number(name=f"{param.name}'s count", default=2, label="", help="", low=2, high=MOST_POINTS, whole=True)
    return tidied(np.linspace(param.parse(parts[0]), param.parse(parts[1]), count.parse(parts[2])).tolist())
