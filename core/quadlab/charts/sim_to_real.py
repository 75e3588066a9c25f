"""The sim-to-real lab's charts."""

from typing import Any

import numpy as np

from quadlab.charts.figure import Figure, axis, figure, stacked, time_figure, trace
from quadlab.charts.palette import COLOURS, faint
from quadlab.charts.planar import HEIGHT, PANELS, POSITION, ROTORS, TILT
from quadlab.labs.sim_to_real.episode import (
    BAND,
    DURATION_S,
    JUDGED_FROM_S,
    TARGET_X,
    TILT_LIMIT_DEG,
    TRACK_EVERY,
    PlanarSurvey,
)
from quadlab.labs.sim_to_real.lag_delay_map import lag_delay_map
from quadlab.labs.sim_to_real.simulate import SimToRealRun
from quadlab.sim.planar import DT

_ALLOWED = {"x": (TARGET_X - BAND, TARGET_X + BAND), "tilt": (-TILT_LIMIT_DEG, TILT_LIMIT_DEG)}


def overview(run: SimToRealRun) -> Figure:
    return worlds_figures(run.detail.survey)[0] if run.detail.survey else stacked(PANELS, run)


def _box(x: tuple[float, float], y: tuple[float, float], **more: Any) -> dict[str, Any]:
    edge = {"color": COLOURS["target"], "width": 1, "dash": "dash"}
    return {"type": "rect", "x0": x[0], "x1": x[1], "y0": y[0], "y1": y[1], "line": edge, **more}


def _allowed(signal: str) -> dict[str, Any]:
    """Where a good flight keeps this signal."""
    style = {"fillcolor": faint("target", 0.18), "layer": "below", "name": "allowed", "showlegend": True}
    return _box((JUDGED_FROM_S, DURATION_S), _ALLOWED[signal], **style)


def flight_figures(run: SimToRealRun) -> list[Figure]:
    figures = [time_figure(panel, run) for panel in (POSITION, TILT, ROTORS, HEIGHT)]
    for one, signal in zip(figures, _ALLOWED, strict=False):
        one["layout"]["shapes"].append(_allowed(signal))
    return figures


def worlds_figures(survey: PlanarSurvey) -> list[Figure]:
    """The random worlds' flights, one over another."""
    figures = []
    for signal, panel, shown in (("x", POSITION, [-0.5, 3.5]), ("tilt", TILT, [-60, 60])):
        rows = survey.tracks[signal]
        bad = np.array([bool(fault) for fault in survey.faults[: len(rows)]])
        data = [
            trace(None, row, role, role, dash, dx=TRACK_EVERY * DT, legendgroup=role, showlegend=not index)
            | {"opacity": opacity, "hoverinfo": "skip"}
            for role, dash, opacity, chosen in (("bad", "dot", 0.55, bad), ("good", "solid", 0.7, ~bad))
            for index, row in enumerate(rows[chosen])
        ]
        axes = axis("Time (s)", range=[0, DURATION_S]), axis(panel.unit, range=shown)
        title = f"{panel.title} in {len(rows)} random worlds"
        figures.append(figure(title, data, *axes, shapes=[_allowed(signal)], meta={"playhead": True}))
    return figures


def map_figure(run: SimToRealRun) -> Figure:
    """Good and bad flights over motor lag and delay, with the limit that the margins predict."""
    params = run.params
    found = lag_delay_map(params)
    lags, delays = np.meshgrid(found.lags_ms, found.delays_ms)
    shading = {
        "type": "heatmap",
        "x": found.lags_ms,
        "y": found.delays_ms,
        "z": found.good.astype(float),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, faint("bad", 0.1)], [1, faint("good", 0.25)]],
        "showscale": False,
        "hoverinfo": "skip",
    }
    flights = [
        _points(lags[chosen], delays[chosen], role, symbol=symbol, size=size, color=faint(role, opacity))
        for role, symbol, size, opacity, chosen in (
            ("good", "circle", 7, 1.0, found.good),
            ("bad", "x", 6, 0.55, ~found.good),
        )
    ]
    limit = trace(found.lags_ms, found.limit_ms, "theory", "target", "dash", hoverinfo="skip")
    limit["line"]["width"] = 3
    ring = {"symbol": "circle-open-dot", "size": 20, "color": COLOURS["actual"], "line": {"width": 3.5}}
    here = _points([params.motor_lag_ms], [params.delay_ms], "this world", **ring) | {"cliponaxis": False}
    ranges = _box(params.range_motor_lag_ms, params.range_delay_ms, name="ranges", showlegend=True)
    ranges["line"] = {"color": COLOURS["third"], "width": 2}
    x, y = (
        axis(title, range=[-values[1] / 2, values[-1] + values[1] / 2], showgrid=False, zeroline=False)
        for title, values in (("Motor lag (ms)", found.lags_ms), ("Delay (ms)", found.delays_ms))
    )
    data = [shading, *flights, limit, here]
    return figure("Where these gains survive", data, x, y, shapes=[ranges], hovermode="closest", height=440)


def _points(x: Any, y: Any, name: str, **marker: Any) -> dict[str, Any]:
    hover = f"lag %{{x}} ms, delay %{{y}} ms<extra>{name}</extra>"
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "name": name,
        "marker": marker,
        "hovertemplate": hover,
    }
