"""The fusion lab's charts."""

from typing import Any

from quadlab.charts.figure import Figure, Line, Panel, axis, figure, rule, stacked, time_figure, trace
from quadlab.labs.fusion.honesty import ASSUMED, honesty
from quadlab.labs.fusion.simulate import HONEST_INSIDE_PCT, FusionRun

_GPS = Line("gps_error", "GPS only", "second")
_DEAD_RECKONING = Line("dead_reckoning_error", "dead reckoning", "third", "dashdot")
_FUSED = Line("fused_error", "fused")
_HONESTY = Panel(
    "Is the filter honest?", "m", (_FUSED._replace(label="its error"), Line("two_sigma", "its 2σ", "target", "dash"))
)


def panels(run: FusionRun) -> tuple[Panel, ...]:
    worst = max(float(run.signals[line.signal].max()) for line in (_GPS, _FUSED))
    largest_bias = max(2.5 * float(run.signals["true_bias"].max()), 0.1)
    return (
        Panel("Distance from the truth", "m", (_GPS, _DEAD_RECKONING, _FUSED), limits=(0, 1.15 * worst)),
        _HONESTY,
        Panel("Dead reckoning drifts", "m", (_DEAD_RECKONING, Line("drift_predicted", "½bt²", "target", "dash"))),
        Panel(
            "Accelerometer bias",
            "m/s²",
            (Line("bias_estimate", "estimated"), Line("true_bias", "true", "target", "dash")),
            limits=(0, largest_bias),
        ),
    )


def curves(run: FusionRun) -> list[Figure]:
    """The filter's error beside its own claim."""
    return [time_figure(_HONESTY._replace(title="Fused error", spans=(0,)), run)]


def overview(run: FusionRun) -> Figure:
    return stacked(panels(run), run)


def sweep_figures(run: FusionRun) -> list[Figure]:
    params, swept = run.params, honesty(run.params)
    across = axis("Assumed σ (m)", type="log", tickvals=[0.2, 0.5, 1, 1.5, 3, 5, 10, 15])
    truth = [rule("target", x=params.gps_noise, label="true σ")] if params.gps_noise >= ASSUMED[0] else []

    def this_run(metric: str) -> dict[str, Any]:
        point = [params.assumed_gps_noise], [run.metrics[metric]]
        return trace(*point, "this run", "second", mode="markers", marker={"size": 11, "symbol": "diamond"})

    errors = [
        trace(ASSUMED, swept.fused_rms, "real", mode="lines+markers"),
        trace(ASSUMED, swept.claimed_rms, "claimed by the filter", "target", "dash"),
        this_run("fused_rms"),
    ]
    coverage = [
        trace(ASSUMED, swept.inside_ellipse_pct, "real", mode="lines+markers"),
        trace([ASSUMED[0], ASSUMED[-1]], [HONEST_INSIDE_PCT] * 2, "an honest filter", "target", "dash"),
        this_run("inside_ellipse_pct"),
    ]
    top = 1.3 * max(float(swept.fused_rms.max()), run.metrics["fused_rms"])
    return [
        figure("Error of the fused track", errors, across, axis("RMS error (m)", range=[0, top]), shapes=truth),
        figure("Truth inside the 2σ ellipse", coverage, across, axis("% of the time", range=[-5, 105]), shapes=truth),
    ]
