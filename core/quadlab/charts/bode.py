"""The Bode plot of a loop, with its margins marked."""

import math

import numpy as np

from quadlab.analysis.margins import OpenLoop, bode
from quadlab.base.result import Metric
from quadlab.charts.figure import Figure, axis, figure, rule, trace
from quadlab.charts.palette import COLOURS


def bode_figure(loop: OpenLoop, pinned: OpenLoop | None = None) -> Figure:
    margins = loop.margins
    middle = margins.crossover_rad_s or float(loop.omega[-1]) / 30
    span = (max(middle / 30, loop.omega[0]), min(middle * 30, loop.omega[-1]))
    data = _traces(loop, span, "open loop", "solid") + (_traces(pinned, span, "pinned", "dot") if pinned else [])
    shapes = [rule("target", y=0), rule("target", y=-180) | {"yref": "y2"}]
    if margins.crossover_rad_s and margins.phase_margin_deg is not None:
        label = f"phase margin {Metric('', '°', 0).show(margins.phase_margin_deg)}"
        role = "good" if margins.stable else "bad"
        _, phase = bode(loop.omega, loop.response)
        reached = float(np.interp(middle, loop.omega, phase))
        marked = trace([middle] * 2, [-180, reached], label, role, yaxis="y2", hoverinfo="skip")
        ends = {"mode": "lines+markers", "marker": {"symbol": "line-ew-open", "size": 12, "line": {"width": 2}}}
        data.append(marked | ends | {"line": {"color": COLOURS[role], "width": 4}})
        # The margin is read where the gain crosses 0 dB, so a line leads the eye down from there.
        shapes.append(rule("target", x=middle) | {"yref": "paper", "y1": 0.77, "layer": "below"})
    return figure(
        f"{loop.label} loop",
        data,
        axis("Frequency (rad/s)", type="log", range=[math.log10(end) for end in span], anchor="y2", dtick=1),
        axis("Gain (dB)", domain=[0.54, 1], range=[-50, 50]),
        yaxis2=axis("Phase (°)", domain=[0, 0.46], range=[-320, -10], dtick=90),
        shapes=shapes,
        height=380,
    )


def _traces(loop: OpenLoop, span: tuple[float, float], name: str, dash: str) -> list[Figure]:
    shown = (loop.omega >= span[0] / 1.1) & (loop.omega <= span[1] * 1.1)
    gain, phase = (values[shown] for values in bode(loop.omega, loop.response))
    return [
        trace(loop.omega[shown], gain, name, dash=dash, legendgroup=name),
        trace(loop.omega[shown], phase, name, dash=dash, legendgroup=name, yaxis="y2", showlegend=False),
    ]
