"""A kit's charts: where its money and its mass go, and what a payload does to it."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from typing import Any

from quadlab.charts.figure import Figure, axis, figure, trace
from quadlab.charts.palette import COLOURS, faint
from quadlab.kit.bill import GROUPS
from quadlab.kit.performance import Estimate
from quadlab.kit.ratings import LEAST_LIFT
from quadlab.kit.specs import SLOTS
from quadlab.workflow.kit_report import FIGURES, Report, against_payload

VegaLite = dict[str, Any]


def cost_chart(report: Report) -> VegaLite | None:
    """What is left to pay, by slot. None if that is nothing."""
    totals: dict[tuple[str, str], float] = {}
    for line in report.bill.lines:
        key = SLOTS[line.part.slot].label, GROUPS[line.group]
        totals[key] = totals.get(key, 0.0) + (line.total_usd or 0.0)
    title = "Where the money goes" + (f" (without {report.bill.unpriced_text})" if report.bill.unpriced else "")
    return _bars(title, [(label, group, usd, f"${usd:,.0f}") for (label, group), usd in totals.items()])


def mass_chart(report: Report) -> VegaLite | None:
    masses = report.figures.masses_g if report.figures else {}
    show = FIGURES["mass_g"].number
    rows = [(label, GROUPS["aircraft"], grams, f"{show(grams)} g") for label, grams in masses.items()]
    return _bars("Where the mass is", rows)


def _bars(title: str, rows: Sequence[tuple[str, str, float, str]]) -> VegaLite | None:
    shown = sorted((row for row in rows if row[2] > 0), key=lambda row: -row[2])
    values = [dict(zip(("part", "group", "amount", "text"), row, strict=True)) for row in shown]
    layout = deepcopy(_bar_layout(with_legend=len({row[1] for row in shown}) > 1))
    return layout | {"title": title, "data": {"values": values}} if values else None


@cache
def _bar_layout(with_legend: bool) -> VegaLite:
    """The layout of a bar chart. It is made once, since Altair would take as long as all the rest of the page."""
    import altair as alt  # slow to load

    base = alt.Chart().encode(
        x=alt.X("amount:Q", axis=None, scale=alt.Scale(nice=False)),
        y=alt.Y("part:N", sort=None, title=None, axis=alt.Axis(labelLimit=140)),
    )
    colours = alt.Scale(domain=list(GROUPS.values()), range=[COLOURS["actual"], COLOURS["second"]])
    legend = alt.Legend(title=None, orient="bottom") if with_legend else None
    bars = base.mark_bar(cornerRadiusEnd=3).encode(color=alt.Color("group:N", scale=colours, legend=legend))
    labels = base.mark_text(align="left", dx=4, color=COLOURS["target"], fontWeight=600).encode(text="text:N")
    spec = alt.layer(bars, labels, data=alt.Data(values=[])).properties(height=alt.Step(22)).to_dict()
    return {key: spec[key] for key in ("layer", "height")}


def payload_figures(report: Report) -> list[Figure]:
    """Thrust ÷ weight and hover time against payload, each inside its range."""
    sweep = against_payload(report)
    if not sweep:
        return []
    payloads, figures = [grams for grams, _ in sweep], []
    for name, limits in (("thrust_to_weight", [LEAST_LIFT]), ("hover_min", [])):
        estimates: list[Estimate] = [getattr(one, name) for _, one in sweep]
        values, lows, highs, _ = (list(column) for column in zip(*estimates, strict=True))
        band = trace(payloads + payloads[::-1], lows + highs[::-1], "range", fill="toself", hoverinfo="skip")
        data = [band | {"fillcolor": faint("actual", 0.16), "line": {"width": 0}}, trace(payloads, values, "estimate")]
        if now := report.figure(name):
            marker = {"color": COLOURS["actual"], "size": 10}
            data.append(trace([report.kit.payload_g], [now.value], "your kit", mode="markers", marker=marker))
        data += [trace([0, payloads[-1]], [low, low], f"least: {low:g}", "bad", "dot") for low in limits]
        label, unit = FIGURES[name][:2]
        figures.append(figure(f"{label} against payload", data, axis("Payload (g)"), axis(unit, rangemode="tozero")))
    return figures
