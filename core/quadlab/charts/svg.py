"""A figure as a still SVG picture, for a document that must open anywhere. It draws what a log's charts use."""

import math
import re
from collections.abc import Callable, Iterator
from html import escape
from typing import Any

import numpy as np

from quadlab.charts.figure import Figure

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 480, 320, 52, 468, 56, 280
INK, GRID = "#1a1d24", "#e3e5ea"
_DASHES = {"dash": "6 4", "dot": "2 3", "dashdot": "6 3 2 3"}
Scale = Callable[[Any], Any]


def as_svg(figure: Figure) -> str:
    layout, data = figure["layout"], figure["data"]
    across, ticks = _scale(layout["xaxis"], [one["x"] for one in data], LEFT, RIGHT)
    parts = [_label(4, 16, layout["title"]["text"], 'font-size="13" font-weight="600"')]
    parts += [_label(across(one), BOTTOM + 15, f"{one:g}", 'text-anchor="middle"') for one in ticks]
    parts.append(_label((LEFT + RIGHT) / 2, HEIGHT - 8, layout["xaxis"]["title"]["text"], 'text-anchor="middle"'))
    for name in ("y", "y2"):
        if own := [one for one in data if one.get("yaxis", "y") == name]:
            parts += _panel(layout[f"yaxis{name[1:]}"], own, across)
    body = "".join([*parts, *_legend(data)])
    size = f'viewBox="0 0 {WIDTH} {HEIGHT}" font-size="11" fill="{INK}"'
    return f'<svg {size} role="img" aria-label="{escape(layout["title"]["text"])}">{body}</svg>'


def _panel(axis: dict[str, Any], traces: list[dict[str, Any]], across: Scale) -> Iterator[str]:
    low, high = (BOTTOM - share * (BOTTOM - TOP) for share in axis.get("domain", (0, 1)))
    up, ticks = _scale(axis, [one["y"] for one in traces], low, high)
    for tick in ticks:
        yield f'<path d="M{LEFT} {up(tick):.1f}H{RIGHT}" stroke="{GRID}"/>'
        yield _label(LEFT - 5, up(tick) + 4, f"{tick:g}", 'text-anchor="end"')
    middle = (low + high) / 2
    yield _label(12, middle, axis["title"]["text"], f'text-anchor="middle" transform="rotate(-90 12 {middle:.0f})"')
    box = f"{LEFT} {high:.0f} {RIGHT - LEFT} {low - high:.0f}"  # An inner picture clips what it holds.
    yield '<svg x="{}" y="{}" width="{}" height="{}"'.format(*box.split()) + f' viewBox="{box}">'
    for one in traces:
        x, y = across(np.asarray(one["x"], float)), up(np.asarray(one["y"], float))
        points = [f"{a:.1f} {b:.1f}" for a, b in zip(x, y, strict=False) if math.isfinite(a + b)]
        if one["type"] == "heatmap":
            yield from _cells(one, x, y)
        elif one["mode"] == "markers":
            dots = "".join(f"M{point}h0" for point in points)
            yield f'<path d="{dots}" stroke="{one["marker"]["color"]}" stroke-width="4" stroke-linecap="round"/>'
        elif points:
            yield f'<path d="M{" ".join(points)}" fill="none" stroke-linejoin="round" {_stroke(one)}/>'
    yield "</svg>"


def _scale(axis: dict[str, Any], rows: list[Any], start: float, end: float) -> tuple[Scale, list[float]]:
    """From values to the picture's units, and the values to mark."""
    bent: Any = np.log10 if axis.get("type") == "log" else np.asarray
    values = bent(np.concatenate([np.asarray(one, float) for one in rows]))
    low, high = axis.get("range") or (np.nanmin(values), np.nanmax(values))
    high = max(high, low + 1e-6)
    rough = (high - low) * 40 / abs(end - start)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(one * unit for one in (1, 2, 5, 10) if one * unit >= rough)
    ticks = axis.get("tickvals") or [
        round(step * one, 9) for one in range(math.ceil(low / step), math.floor(high / step) + 1)
    ]
    return lambda one: start + (end - start) * (bent(one) - low) / (high - low), [
        one for one in ticks if low <= bent(one) <= high
    ]


def _cells(trace: dict[str, Any], x: Any, y: Any) -> Iterator[str]:
    """A heatmap, as one path for each of a few shades."""
    width, height = (abs(one[1] - one[0]) if len(one) > 1 else RIGHT - LEFT for one in (x, y))
    shades = np.round(
        np.clip((np.asarray(trace["z"], float) - trace["zmin"]) / (trace["zmax"] - trace["zmin"]), 0, 1), 1
    )
    stops = [stop for stop, _ in trace["colorscale"]]
    colours = np.array([re.findall(r"[\d.]+", colour) for _, colour in trace["colorscale"]], float)
    for shade in np.unique(shades[np.isfinite(shades)]):
        *rgb, opacity = (np.interp(shade, stops, one) for one in colours.T)
        corners = (
            f"M{x[column] - width / 2:.1f} {y[row] - height / 2:.1f}" for row, column in np.argwhere(shades == shade)
        )
        cells = "".join(f"{corner}h{width:.1f}v{height:.1f}h-{width:.1f}z" for corner in corners)
        yield f'<path d="{cells}" fill="rgba({",".join(f"{one:.0f}" for one in rgb)},{opacity:.2f})"/>'


def _legend(data: list[dict[str, Any]]) -> Iterator[str]:
    x, y = LEFT, 33
    for one in data:
        if one["type"] == "heatmap":
            yield _label(RIGHT, 16, f"{one['zmin']:.0f} (pale) to {one['zmax']:.0f} dB (dark)", 'text-anchor="end"')
        elif one.get("showlegend", True):
            if x + (length := 30 + 5.6 * len(one["name"])) > WIDTH:
                x, y = LEFT, y + 13
            yield f'<path d="M{x} {y - 4}h16" {_stroke(one)}/>' + _label(x + 20, y, one["name"])
            x += round(length)


def _stroke(trace: dict[str, Any]) -> str:
    line = trace["line"]
    colour, dashes = trace.get("marker", line)["color"], _DASHES.get(line["dash"], "none")
    return f'stroke="{colour}" stroke-width="{0.7 * line["width"]:.1f}" stroke-dasharray="{dashes}"'


def _label(x: float, y: float, text: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{escape(text)}</text>'
