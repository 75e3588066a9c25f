"""Closed-loop poles in the complex plane, with their locus as a parameter moves."""

import math
from collections.abc import Sequence

from quadlab.analysis.rational import Roots
from quadlab.charts.figure import Figure, axis, figure, rule, trace
from quadlab.charts.palette import COLOURS, faint
from quadlab.labs.poles import Locus, Mode

GOOD_DAMPING = 0.7


def locus_figure(locus: Locus, poles: Roots, modes: Sequence[Mode], crossover_rad_s: float | None) -> Figure:
    """The view takes in the crossover, the slowest modes and any that grows."""
    sizes = [mode.natural_rad_s for at, mode in enumerate(modes) if at < 2 or mode.damping < 0.3]
    reach = max([2 * (crossover_rad_s or 0), *(1.3 * size for size in sizes)]) or 1.0
    right = max(0.25 * reach, 1.2 * float(poles.real.max(initial=0)))
    near, title = abs(locus.poles) < 4 * reach, locus.axis.title
    values = locus.values[near]
    shades = {"color": values, "colorscale": [[0, faint("actual", 0.25)], [1, COLOURS["third"]]], "size": 5}
    bar = {"title": {"text": title, "side": "right"}, "thickness": 10, "outlinewidth": 0, "xpad": 4}
    hover = f"{title}: %{{customdata}}<br>%{{x:.3g}} %{{y:+.3g}}j<extra></extra>"
    rise = reach * math.tan(math.acos(GOOD_DAMPING))
    cross = {"symbol": "x", "size": 13, "color": COLOURS["second"]}
    data = [
        trace([-reach, 0, -reach], [rise, 0, -rise], f"ζ = {GOOD_DAMPING}", "target", "dash", hoverinfo="skip"),
        trace(
            locus.poles.real[near], locus.poles.imag[near], "locus", mode="markers", marker=shades | {"colorbar": bar}
        )
        | {"customdata": values.tolist(), "hovertemplate": hover, "showlegend": False},
        trace(poles.real.copy(), poles.imag.copy(), "poles now", mode="markers", marker=cross, hoverinfo="skip"),
    ]
    unstable = {"type": "rect", "x1": 100 * right, "fillcolor": faint("bad", 0.12), "line": {"width": 0}}
    return figure(
        "Root locus",
        data,
        axis("Real part (1/s)", range=[-reach, right]),
        axis("Imaginary part (rad/s)", range=[-0.8 * reach, 0.8 * reach]),
        shapes=[rule("bad", x=0) | unstable | {"layer": "below", "name": "unstable", "showlegend": True}],
        hovermode="closest",
        height=400,
    )
