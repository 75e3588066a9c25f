"""The first screen of lab 1."""

from quadlab.base.result import Run
from quadlab.charts.integrators import response_figure, scene_extra
from quadlab.ui.player import Readout, Stage

_READOUTS = (Readout("x", "Position", "m"), Readout("exact_x", "Exact", "m"), Readout("v", "Speed", "m/s", 1))
_METRICS = (
    "energy_ratio",
    "energy_predicted",
    "real_time_factor",
    "energy_factor",
    "steps_per_period",
    "step_limit_ms",
)


def stage(run: Run) -> Stage:
    return Stage("integrators", ("x", "v"), _READOUTS, _METRICS, lambda run: [response_figure(run)], scene_extra)
