"""The first screen of lab 6."""

from quadlab.base.result import Run
from quadlab.ui import planar
from quadlab.ui.player import Stage

_METRICS = ("good", "phase_margin_deg", "delay_margin_ms", "enters_band_s", "in_band_pct")


def stage(run: Run) -> Stage:
    if run.params.worlds:
        metrics = ("good_worlds", "phase_margin_deg", "delay_margin_ms", "enters_band_s")
        return Stage("sim-to-real", planar.SIGNALS, (), metrics)
    wobbles = [name for name in ("overshoot_pct", "max_tilt_deg") if (run.metrics[name] or 0) >= 0.05]
    return Stage("sim-to-real", planar.SIGNALS, planar.READOUTS, (*_METRICS, *wobbles), planar.curves)
