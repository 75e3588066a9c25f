"""A kit's charts: where its money and its mass go, and what a payload does to it."""

from collections.abc import Sequence

from quadlab.charts.figure import Figure, axis, figure, trace
from quadlab.charts.palette import COLOURS, faint
from quadlab.kit.bill import GROUPS
from quadlab.kit.performance import Estimate
from quadlab.kit.ratings import LEAST_LIFT
from quadlab.kit.specs import SLOTS
from quadlab.workflow.kit_report import FIGURES, Report, against_payload


def cost_chart(report: Report) -> Figure | None:
    """What is left to pay, by slot. None if that is nothing."""
    totals: dict[tuple[str, str], float] = {}
    for line in report.bill.lines:
        key = SLOTS[line.part.slot].label, GROUPS[line.group]
        totals[key] = totals.get(key, 0.0) + (line.total_usd or 0.0)
    title = "Where the money goes" + (f" (without {report.bill.unpriced_text})" if report.bill.unpriced else "")
    return _bars(title, [(label, group, usd, f"${usd:,.0f}") for (label, group), usd in totals.items()])


def mass_chart(report: Report) -> Figure | None:
    masses = report.figures.masses_g if report.figures else {}
    show = FIGURES["mass_g"].number
    rows = [(label, GROUPS["aircraft"], grams, f"{show(grams)} g") for label, grams in masses.items()]
    return _bars("Where the mass is", rows)


def _bars(title: str, rows: Sequence[tuple[str, str, float, str]]) -> Figure | None:
    """A bar for each (part, group, amount, text), the longest first."""
    shown = sorted((row for row in rows if row[2] > 0), key=lambda row: row[2])
    if not shown:
        return None
    data = []
    for group, role in zip(GROUPS.values(), ("actual", "second"), strict=True):
        if own := [row for row in shown if row[1] == group]:
            parts, _, amounts, texts = map(list, zip(*own, strict=True))
            look = {"type": "bar", "orientation": "h", "textposition": "outside", "hoverinfo": "skip"}
            data.append(
                look | {"x": amounts, "y": parts, "text": texts, "name": group, "marker": {"color": COLOURS[role]}}
            )
    order = list(dict.fromkeys(row[0] for row in shown))
    longest = max(sum(row[2] for row in shown if row[0] == part) for part in order)
    return figure(
        title,
        data,
        axis("", visible=False, range=[0, 1.25 * longest]),
        axis("", automargin=True, categoryorder="array", categoryarray=order, ticksuffix=" "),
        barmode="stack",
        margin={"l": 10, "r": 10, "t": 58 if len(data) > 1 else 36, "b": 6},
        height=70 + 22 * len(order),
        dragmode=False,
    )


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
