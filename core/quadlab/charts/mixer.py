"""The mixer lab's charts."""

import numpy as np
from numpy.typing import NDArray

from quadlab.base.cache import cached
from quadlab.charts.figure import Figure, axis, figure, rule, trace
from quadlab.charts.palette import COLOURS
from quadlab.labs.mixer import airframe
from quadlab.labs.mixer.airframe import MOTOR_MAX, Wrench
from quadlab.labs.mixer.params import STRATEGIES
from quadlab.labs.mixer.simulate import AXES, MixerRun

STYLES = {"clip": ("second", "solid"), "prioritised": ("actual", "dashdot"), "px4": ("third", "dot")}
_THRUSTS = np.linspace(0, 4 * MOTOR_MAX, 81)


def overview(run: MixerRun) -> Figure:
    names = ["M1", "M2", "M3", "M4"]
    bars = [
        {"type": "bar", "x": names, "y": list(thrusts), "name": name, "marker": {"color": COLOURS[role]}}
        for name, thrusts, role in (
            ("wanted", run.scene["wanted"], "target"),
            ("given", run.metrics["motors"], "thrust"),
        )
    ]
    return figure("Motor thrust", bars, axis(""), axis("N"), shapes=[rule("bad", y=0), rule("bad", y=MOTOR_MAX)])


@cached(megabytes=0.3)
def _sweep(torque: tuple[float, ...], strategy: str, air_mode: str) -> NDArray[np.float64]:
    """What is achieved at each of _THRUSTS: a row for each axis."""
    mixes = (airframe.mix(Wrench(thrust, *torque), strategy, air_mode) for thrust in _THRUSTS.tolist())
    return np.array([airframe.effect(motors) for motors in mixes]).round(9).T


def sweep_figures(run: MixerRun) -> list[Figure]:
    """What each strategy makes of these torques, from no thrust to full thrust. An idle axis is left out."""
    command, figures = run.params.command, []
    for row, (name, metric) in enumerate(AXES.items()):
        curves = {one: _sweep(command[1:], one, run.params.air_mode)[row] for one in STRATEGIES}
        if not command[row] and not np.any(list(curves.values())):
            continue
        asked = [0, _THRUSTS[-1]] if name == "thrust" else [command[row]] * 2
        data = [trace(_THRUSTS[[0, -1]], asked, "commanded", "target", "dash")]
        data += [trace(_THRUSTS, curve, STRATEGIES[one], *STYLES[one]) for one, curve in curves.items()]
        across, up = axis("Commanded thrust (N)"), axis(metric.unit, rangemode="tozero")
        figures.append(figure(f"{metric.label} achieved", data, across, up, shapes=[rule("target", x=command.thrust)]))
    return figures
