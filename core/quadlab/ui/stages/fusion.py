"""The first screen of lab 5."""

from quadlab.base.result import Run
from quadlab.charts.fusion import curves
from quadlab.ui.player import Readout, Stage

_TRACKS = [f"{name}_{part}" for name in ("dead_reckoning", "fused") for part in ("x", "y", "error")]
_READOUTS = (
    Readout("fused_error", "Fused error", "m"),
    Readout("two_sigma", "Its 2σ", "m"),
    Readout("bias_estimate", "Bias so far", "m/s²", 3),
)
_METRICS = (
    "fused_rms",
    "claimed_rms",
    "gps_rms",
    "dead_reckoning_rms",
    "inside_ellipse_pct",
    "bias_estimate",
    "true_bias",
)


def stage(run: Run) -> Stage:
    return Stage("fusion", ["x", "y", "gps_error", *_TRACKS], _READOUTS, _METRICS, curves)
