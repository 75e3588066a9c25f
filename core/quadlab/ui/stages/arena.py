"""The first screen of an arena flight. The arena's own page adds to it, by the controls that are open."""

from quadlab.base.result import Run
from quadlab.charts.arena import POSITION
from quadlab.charts.figure import time_figure
from quadlab.ui.flight_stage import FLIGHT, POSE
from quadlab.ui.player import Stage


def stage(run: Run) -> Stage:
    params = run.params
    first = ("overshoot_pct", "settling_time") if params.is_step else ("rms_error", "final_error")
    first = ("control_error", "estimate_error") if params.estimator else first
    return FLIGHT._replace(
        signals=(*FLIGHT.signals, *(f"estimate_{name}" for name in POSE)),
        metrics=(*first, "phase_margin_deg", "rms_error", "max_tilt_deg"),
        curves=lambda run: [time_figure(POSITION, run)],
    )
