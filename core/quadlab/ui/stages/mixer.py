"""The first screen of lab 4."""

from quadlab.base.result import Run
from quadlab.charts.mixer import response_figure
from quadlab.labs.mixer.simulate import AXES
from quadlab.model.frame import MOTOR_SIGNALS
from quadlab.ui.player import Stage


def stage(run: Run) -> Stage:
    errors = ("thrust_error", "tilt_error", "yaw_error") if run.metrics["saturated"] else ()
    metrics = ("headroom", "busiest_motor", "idlest_motor", "saturated", *errors)
    return Stage("mixer", [*MOTOR_SIGNALS, *AXES], (), metrics, lambda run: [response_figure(run)])
