"""Writes parameters.md from the labs' declarations. Run it with `make docs`."""

from pathlib import Path

from quadlab.base.params import DERIVED
from quadlab.labs import TITLES, find_lab

PAGE = Path(__file__).with_name("parameters.md")
INTRODUCTION = """# Parameters, presets and metrics

A parameter's name is its key in a link, in `--set` and in `quadlab.run`. A default marked * follows from other
parameters, such as the vehicle. `make docs` writes this page from the declarations in the code."""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def describe(name):
    lab = find_lab(name)
    defaults = lab.params.defaults({})
    parameters = [
        [f"`{key}`", one.as_text(defaults[key]) + "\\*" * (one.default is DERIVED), one.unit, one.allowed, one.help]
        for key, one in lab.params.declared().items()
    ]
    metrics = [[f"`{key}`", one.unit, f"{one.label}. {one.help}".strip()] for key, one in lab.metrics.items()]
    yield f"## {TITLES[name]}: `{name}`"
    yield table(["Parameter", "Default", "Unit", "Range", "Meaning"], parameters)
    if lab.presets:
        yield "Presets: " + ", ".join(f"`{key}`" for key in lab.presets) + "."
    yield table(["Metric", "Unit", "Meaning"], metrics)


def page():
    return "\n\n".join([INTRODUCTION, *(part for name in TITLES for part in describe(name))]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
