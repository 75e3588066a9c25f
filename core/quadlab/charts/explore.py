"""A map or a curve of a metric, and the parameters that move it most."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quadlab.base.params import Params
from quadlab.base.result import NO_VALUE, Metric
from quadlab.charts.figure import Figure, axis, figure, rule, trace
from quadlab.charts.palette import COLOURS, faint
from quadlab.labs.explore import Axis, Effect, Explored, Nudge
from quadlab.labs.goal import Goal, goal_text
from quadlab.labs.lab import Lab

HEIGHT = 480
MOST_BARS = 6
CAPTION_WIDTH = 130  # characters across a saved picture
_SYMBOLS = ("x-thin", "y-down")  # of a lab's troubles, in turn
_HERE = {"symbol": "circle-open-dot", "size": 20, "color": COLOURS["second"], "line": {"width": 3.5}}


def explore_figure(lab: Lab, found: Explored, name: str, goal: Goal, params: Params, now: Mapping[str, Any]) -> Figure:
    """`params` and `now` are the present run's parameters and metrics."""
    is_map = len(found.axes) > 1
    drawn = _map(lab, found, name, goal, params) if is_map else _curve(lab, found, name, goal, params, now)
    # The page shows the goal beside the chart. A saved picture has it under its title.
    lines = textwrap.wrap(f"Goal: {goal_text(goal, lab.metrics)}", CAPTION_WIDTH) if goal else []
    return drawn | {"layout": drawn["layout"] | {"meta": {"caption": lines}}}


def _map(lab: Lab, found: Explored, name: str, goal: Goal, params: Params) -> Figure:
    here = [one.place_of(getattr(params, one.name)) for one in found.axes]
    values = np.where(found.void(lab.troubles), np.nan, found.values[name])
    metric, (across, up) = lab.metrics[name], np.meshgrid(*found.places)
    size = min(9, 170 / len(found.places[0]))
    data = [_shading(found, values, metric)]
    for trouble, symbol in zip(lab.troubles, _SYMBOLS, strict=False):
        earlier = found.void(lab.troubles[: lab.troubles.index(trouble)])
        if (region := found.region(trouble) & ~earlier).any():
            look = {"symbol": symbol, "size": size, "line": {"color": faint("bad", 0.8), "width": 1.2}}
            data += [_tint(found, region, faint("bad", 0.16))] if trouble.voids else []
            data.append(_marks(across[region], up[region], trouble.label, look))
    if goal:
        met = found.meets(goal, lab.troubles)
        label = "goal met" if met.any() else "goal met nowhere here"
        data.append(_tint(found, met, faint("good", 0.5)))
        data.append(
            _marks(
                across[met] if met.any() else [None],
                up[met] if met.any() else [None],
                label,
                {"size": 0.8 * size, "color": "#ffffff", "line": {"color": "#0b6b43", "width": 1}},
            )
        )
    data += [_marks(here[:1], here[1:], "now", _HERE), _pointer_layer(lab, found, values, metric)]
    axes = (_axis(one, places) for one, places in zip(found.axes, found.places, strict=True))
    return figure(_titled(metric), data, *axes, hovermode="closest", height=HEIGHT, showlegend=True, dragmode=False)


def _titled(metric: Metric) -> str:
    return f"{metric.label} ({metric.unit})" if metric.unit else metric.label


def _axis(along: Axis, places: Sequence[float]) -> dict[str, Any]:
    look: dict[str, Any] = {"showgrid": False, "zeroline": False}
    if along.options:
        look |= {"tickvals": list(places), "ticktext": [label for _, label in along.options], "automargin": True}
        return axis(along.title, range=[-0.5, along.high + 0.5], **look)
    low, high = (math.log10(end) if along.log else end for end in (along.low, along.high))
    pad = (high - low) / 64
    return axis(along.title, range=[low - pad, high + pad], type="log" if along.log else "linear", **look)


def _cells(found: Explored, z: Any, **more: Any) -> dict[str, Any]:
    x, y = found.places
    return {"type": "heatmap", "x": x, "y": y, "z": z, "showscale": False, "hoverinfo": "skip"} | more


def _shading(found: Explored, values: Any, metric: Metric) -> dict[str, Any]:
    """Bluer is more. Each shade covers as much of the map as any other, so that a few wild values hide nothing."""
    finite = np.unique(values[np.isfinite(values)].round(metric.decimals))
    if metric.kind == "flag":
        finite, labels = np.array([0.0, 1.0]), ["no", "yes"]
    else:
        finite = (
            finite[np.unique(np.linspace(0, len(finite) - 1, 6).round().astype(int))] if finite.size else np.zeros(1)
        )
        labels = [metric._replace(unit="").show(value) for value in finite.tolist()]
    ticks = list(range(len(finite)))
    bar = {"tickvals": ticks, "ticktext": labels, "thickness": 10, "outlinewidth": 0, "xpad": 4}
    scale = [[0, faint("actual", 0.07)], [1, faint("actual", 0.95)]]
    shades = np.where(np.isfinite(values), np.interp(values, finite, ticks), np.nan)
    return _cells(found, shades, zmin=0, zmax=max(1, ticks[-1]), colorscale=scale, showscale=True, colorbar=bar)


def _tint(found: Explored, region: Any, colour: str) -> dict[str, Any]:
    return _cells(found, np.where(region, 1.0, np.nan), zmin=0, zmax=1, colorscale=[[0, colour], [1, colour]])


def _marks(x: Any, y: Any, name: str, marker: Mapping[str, Any]) -> dict[str, Any]:
    return trace(x, y, name, mode="markers", marker=marker, hoverinfo="skip", cliponaxis=False)


def _texts(lab: Lab, found: Explored, values: Any, metric: Metric) -> Any:
    """What each point gives, in words."""
    shown = (
        NO_VALUE if math.isnan(one) else metric.show(bool(one) if metric.kind == "flag" else one) for one in values.flat
    )
    texts = np.array(list(shown), object).reshape(-1, len(found.places[0]))
    for trouble in reversed(lab.troubles):
        texts[found.region(trouble) & trouble.voids] = trouble.label
    return texts


def _pointer_layer(lab: Lab, found: Explored, values: Any, metric: Metric) -> dict[str, Any]:
    """Clear cells over the whole map, which take the hover and the click."""
    across, up = (one.title for one in found.axes)
    hover = f"<b>%{{text}}</b><br>{across}: %{{x}}<br>{up}: %{{y}}<extra></extra>"
    clear = _tint(found, np.ones(values.shape, bool), "rgba(0,0,0,0)")
    return clear | {"text": _texts(lab, found, values, metric).tolist(), "hoverinfo": None, "hovertemplate": hover}


def _curve(lab: Lab, found: Explored, name: str, goal: Goal, params: Params, now: Mapping[str, Any]) -> Figure:
    metric, (along,), (places,) = lab.metrics[name], found.axes, found.places
    here = along.place_of(getattr(params, along.name)), now[name]
    values = np.where(found.void(lab.troubles), np.nan, found.values[name])[0]
    finite = values[np.isfinite(values)]
    is_log = bool(finite.size and finite.min() > 0 and finite.max() > 1000 * finite.min())
    mode = "markers" if along.options or metric.kind == "flag" else "lines+markers" if len(places) < 30 else "lines"
    data = [trace(places, values, metric.label, mode=mode, hoverinfo="skip", marker={"size": 8}, showlegend=False)]
    data.append(_marks([here[0]], [None if here[1] is None else float(here[1])], "now", _HERE))
    # Bars on an axis of their own fill the height, so that a click anywhere in the chart finds a point.
    edges = np.interp(np.arange(len(places) + 1) - 0.5, np.arange(len(places)), places)
    hover = {
        "text": _texts(lab, found, values, metric)[0].tolist(),
        "hovertemplate": "<b>%{text}</b> at %{x}<extra></extra>",
    }
    data.append(
        {
            "type": "bar",
            "x": places,
            "y": [1] * len(places),
            "yaxis": "y2",
            "opacity": 0,
            "textposition": "none",
            "showlegend": False,
            **hover,
        }
    )
    regions = [(one.label, "bad", found.region(one)[0]) for one in lab.troubles]
    regions += [("goal met", "good", found.meets(goal, lab.troubles)[0])] if goal else []
    shapes = [
        shape
        for region in regions
        for shape in _bands(*region, edges + ([-0.5, *[0] * (len(places) - 1), 0.5] if along.options else 0))
    ]
    bounds = (
        bound
        for limit in goal
        if limit.metric == name
        for bound in {limit.bound, -limit.bound if limit.of_size else limit.bound}
    )
    shapes += [rule("good", "goal", y=bound) for bound in bounds]
    shapes += [rule("second", x=here[0])] if here[1] is None else []
    ticks = {"tickvals": [0, 1], "ticktext": ["no", "yes"], "range": [-0.3, 1.3]} if metric.kind == "flag" else {}
    return figure(
        _titled(metric),
        data,
        _axis(along, places) | {"showgrid": True},
        axis(metric.unit, type="log" if is_log else "linear", exponentformat="power", **ticks),
        yaxis2={"overlaying": "y", "visible": False, "range": [0, 1]},
        shapes=shapes,
        hovermode="x",
        height=HEIGHT,
        showlegend=True,
        dragmode=False,
    )


def _bands(label: str, role: str, region: Any, edges: Any) -> list[dict[str, Any]]:
    """A labelled band over each stretch of a region."""
    ends = edges[np.flatnonzero(np.diff(region, prepend=False, append=False))].reshape(-1, 2).tolist()
    look = {"type": "rect", "fillcolor": faint(role, 0.17), "line": {"width": 0}, "layer": "below", "name": label}
    return [
        rule(role, x=start) | look | {"x1": end, "showlegend": not index} for index, (start, end) in enumerate(ends)
    ]


def matters_figure(effects: Sequence[Effect], params: Params, metric: Metric) -> Figure:
    """A pair of bars for each parameter: the change in the metric when it is lowered, and when it is raised."""
    effects, declared = effects[:MOST_BARS], params.declared()

    def lost(nudge: Nudge) -> str:
        return (nudge.trouble or "no value") if nudge.change is None else ""

    data = []
    for side, role, pattern in (("lower", "third", "/"), ("higher", "actual", "")):
        rows = [(effect.name, nudge) for effect in effects if (nudge := getattr(effect, side))]
        bars = {
            "y": [declared[name].label for name, _ in rows],
            "x": [nudge.change or 0 for _, nudge in rows],
            "customdata": [name for name, _ in rows],
            "text": [lost(nudge) and f"{side}: {lost(nudge)}" for _, nudge in rows],
            "hovertext": [
                f"at {nudge.value:g}: {lost(nudge) or metric._replace(about=0).show(nudge.change)}" for _, nudge in rows
            ],
        }
        marker = {"color": faint(role, 0.9), "pattern": {"shape": pattern, "size": 5, "solidity": 0.75}}
        look = {
            "type": "bar",
            "orientation": "h",
            "hoverinfo": "text",
            "textposition": "outside",
            "constraintext": "none",
            "cliponaxis": False,
        }
        data.append(bars | look | {"name": side, "marker": marker})
    order = [declared[effect.name].label for effect in reversed(effects)]
    return figure(
        "What matters",
        data,
        axis(f"Change in {_titled(metric)}", zerolinecolor=COLOURS["target"]),
        axis("", automargin=True, categoryorder="array", categoryarray=order, showgrid=False),
        hovermode="closest",
        height=290,
        dragmode=False,
    )
