"""The first screen of lab 2."""

from quadlab.base.result import Run
from quadlab.ui.player import Readout, Stage

_READOUTS = (
    Readout("z", "Height", "m"),
    Readout("error", "Error", "m"),
    Readout("thrust", "Thrust", "N", 1),
    Readout("i_term", "Integral term", "N"),
)
_METRICS = ("overshoot_pct", "settling_time", "phase_margin_deg", "peak_altitude", "steady_error")


def stage(run: Run) -> Stage:
    predicted = ("expected_steady_error",) if run.metrics["expected_steady_error"] else ()
    noise = ("d_term_noise", "expected_d_term_noise") if run.params.noise else ()
    return Stage("altitude", ("time", "z", "target", "thrust", "mass"), _READOUTS, (*_METRICS, *predicted, *noise))
