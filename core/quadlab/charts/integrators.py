"""The integrators lab's charts."""

import math
from functools import cache
from typing import Any

import numpy as np

from quadlab.charts.figure import Figure, Line, Panel, axis, figure, rule, stacked, stride, time_figure, trace
from quadlab.charts.palette import COLOURS, faint
from quadlab.labs.integrators import theory
from quadlab.labs.integrators.params import METHODS
from quadlab.labs.integrators.simulate import ATTITUDE_S, TARGET_DEG, IntegratorRun

STYLES = {"explicit": ("second", "solid"), "semi-implicit": ("third", "dashdot"), "rk4": ("actual", "dot")}


def _panels(run: IntegratorRun) -> tuple[Panel, Panel]:
    label, role = METHODS[run.params.method], STYLES[run.params.method][0]
    reach, energy = float(np.abs(run.signals["x"]).max()), run.signals["energy_ratio"]
    low, high = float(energy.min()), float(energy.max())
    pad = max(0.15 * (high - low), 0.02)
    return (
        Panel(
            "Position of the spring",
            "m",
            (Line("x", label, role), Line("exact_x", "exact", "target", "dash")),
            limits=(-10, 10) if reach > 10 else None,
        ),
        Panel(
            "Energy",
            "E/E₀",
            (Line("energy_ratio", label, role), Line("energy_predicted", "predicted", "target", "dash")),
            log=high > 5,
            limits=(0.6, 1.5 * high) if high > 5 else (low - pad, high + pad),
        ),
    )


def overview(run: IntegratorRun) -> Figure:
    return stacked(_panels(run), run)


def oscillator_figures(run: IntegratorRun) -> list[Figure]:
    position, energy = (time_figure(panel, run) for panel in _panels(run))
    every = stride(len(run.signals["time"]))
    for method, outcome in run.detail.items():
        if method != run.params.method:
            energy["data"].append(_method_trace(run.signals["time"][::every], outcome.energy[::every], method, run))
    energy["layout"]["yaxis"]["exponentformat"] = "power" if run.metrics["energy_ratio"] > 1e3 else "none"
    return [position, energy]


def response_figure(run: IntegratorRun) -> Figure:
    whole = time_figure(_panels(run)[0], run)
    whole["layout"]["xaxis"]["range"] = [0, run.params.periods]  # The last step ends near there, and moves with Δt.
    return whole


def _method_trace(x: Any, y: Any, method: str, run: IntegratorRun) -> dict[str, Any]:
    role, dash = STYLES[method]
    chosen = method == run.params.method
    return trace(x, y, METHODS[method], role, "solid" if chosen else dash, opacity=1 if chosen else 0.6)


def _first_tilts(run: IntegratorRun, method: str) -> Any:
    """The attitude loop's tilt over the ATTITUDE_S that it is judged by."""
    return run.detail[method].tilt[: math.ceil(ATTITUDE_S / run.params.dt) + 1]


def attitude_figure(run: IntegratorRun) -> Figure:
    data, end = [], min(ATTITUDE_S, float(run.signals["time"][-1]))
    for method in METHODS:
        tilt = _first_tilts(run, method)[: len(run.signals["time"])]
        every = stride(len(tilt))
        time = np.arange(0, len(tilt), every) * run.params.dt
        # A runaway is drawn until it has left the chart; after that it would only hatch over the others.
        gone = np.flatnonzero(np.abs(tilt[::every]) > 5 * TARGET_DEG)
        shown = slice(gone[0] + 1 if len(gone) else None)
        data.append(_method_trace(time[shown], tilt[::every][shown], method, run))
    data.append(trace([0, end], [TARGET_DEG] * 2, "target", "target", "dash"))
    reach = float(np.clip(np.abs(_first_tilts(run, run.params.method) - TARGET_DEG).max() + 3, 0, 3 * TARGET_DEG))
    tilt_axis = axis("Tilt (°)", range=[TARGET_DEG - reach, TARGET_DEG + reach])
    return figure("Attitude loop", data, axis("Time (s)", range=[0, end]), tilt_axis, meta={"playhead": True})


@cache
def _growth_curve(method: str) -> tuple[Any, Any]:
    steps_ms = np.linspace(1000 * theory.CONTROL_DT, 100, 385)
    return steps_ms, theory.error_growth(method, steps_ms / 1000)


def limits_figure(run: IntegratorRun) -> Figure:
    data = []
    for method in METHODS:
        limit = theory.step_limit_ms(method)
        data.append(_method_trace(*_growth_curve(method), method, run))
        data.append(_mark(limit, 1, f"{limit:.1f}", STYLES[method][0], "top left" if method == "explicit" else None))
    unstable = {"type": "rect", "y1": 2, "fillcolor": faint("bad", 0.09), "line": {"width": 0}}
    return figure(
        "Stability limits of the attitude loop",
        data,
        axis("Time step Δt (ms)", range=[0, 100]),
        axis("Error growth per step", range=[0, 1.6]),
        shapes=[
            rule("bad", y=1) | unstable,
            rule("bad", "unstable", y=1),
            rule("target", "your Δt", x=run.params.dt_ms),
        ],
    )


def attitude_figures(run: IntegratorRun) -> list[Figure]:
    return [attitude_figure(run), limits_figure(run)]


def _mark(x: float, y: float, text: str, role: str, where: str | None = None) -> dict[str, Any]:
    look: dict[str, Any] = {"marker": {"color": COLOURS[role], "size": 9}, "textposition": where or "bottom right"}
    return trace([x], [y], text, role, mode="markers+text", text=[text], showlegend=False, hoverinfo="skip", **look)


def speed_figure(run: IntegratorRun) -> Figure:
    params = run.params
    physics, _ = theory.loads(params)
    frame_ms = np.linspace(0, max(40, 1.2 * params.render_ms), 161)
    data = [
        trace(frame_ms, 1 / (physics + frame_ms * params.render_hz / 1000), "rendering"),
        trace(frame_ms[[0, -1]], [1 / physics] * 2, "headless", "correction", "dot"),
        trace(frame_ms[[0, -1]], [1, 1], "real time", "target", "dash"),
        _mark(
            params.render_ms,
            run.metrics["real_time_factor"],
            "now",
            "actual",
            "bottom right" if params.headless else "top right",
        )
        | {"cliponaxis": False},
    ]
    return figure("Real-time factor", data, axis("Frame cost (ms)"), axis("× real time", type="log", dtick="D2"))


def scene_extra(run: IntegratorRun) -> dict[str, Any]:
    """What the scene needs to show all three methods, and the attitude loop of the chosen one."""
    every = stride(len(run.signals["time"]))
    tilt = _first_tilts(run, run.params.method)
    tilt_every = stride(len(tilt))
    methods = [
        {
            "label": METHODS[method],
            "role": STYLES[method][0],
            "chosen": method == run.params.method,
            "dt": every * run.params.dt,
            "signals": {"x": outcome.x[::every], "u": outcome.v[::every] / theory.OMEGA},
        }
        for method, outcome in run.detail.items()
    ]
    attitude = {"dt": tilt_every * run.params.dt, "duration": ATTITUDE_S, "signals": {"tilt": tilt[::tilt_every]}}
    return {
        "omega": theory.OMEGA,
        "methods": methods,
        "attitude": attitude | {"target": TARGET_DEG, "stable": run.metrics["attitude_stable"]},
    }
