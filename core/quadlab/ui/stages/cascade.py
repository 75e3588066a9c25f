"""The first screen of lab 3."""

from quadlab.base.result import Run
from quadlab.ui import planar
from quadlab.ui.player import Stage


def stage(run: Run) -> Stage:
    metrics: tuple[str, ...] = ("overshoot_pct", "settling_time", "phase_margin_deg", "max_tilt_deg", "delay_margin_ms")
    if run.params.wind:
        metrics = ("final_offset", "final_tilt_deg", "phase_margin_deg", "expected_offset", "expected_tilt_deg")
    if abs(run.metrics["final_height_error"] or 0) >= 0.01:
        metrics += ("final_height_error",)
    return Stage("cascade", planar.SIGNALS, planar.READOUTS, metrics, planar.curves)
