"""The fusion lab's questions, with answers worked out from the runs that they set up."""

import numpy as np

from quadlab.labs.fusion.estimates import WINDOW_S
from quadlab.labs.fusion.honesty import ASSUMED, SEEDS, honesty
from quadlab.labs.fusion.params import DROPOUT_S
from quadlab.labs.fusion.simulate import FusionRun
from quadlab.labs.lab import Experiment


def _at(run: FusionRun, signal: str, time: float) -> float:
    return float(np.interp(time, run.signals["time"], run.signals[signal]))


def _defaults(run: FusionRun) -> str:
    metrics = run.metrics
    return (
        f"Yes. GPS alone is **{metrics['gps_rms']:.2f} m** off, but its error does not grow. Dead reckoning is smooth, "
        f"but it integrates the bias b twice. That predicts ½bt² = {_at(run, 'drift_predicted', 20):.0f} m after 20 s, "
        f"and this run gives **{_at(run, 'dead_reckoning_error', 20):.1f} m**. The filter lets the accelerometer carry "
        f"it from fix to fix, so it can average many fixes. It is only **{metrics['fused_rms']:.2f} m** off. It also "
        f"learns the bias: {metrics['bias_estimate']:.3f} m/s², against a true {metrics['true_bias']:.3f}."
    )


def _dropout(run: FusionRun) -> str:
    start = run.params.dropout_at[0]
    end = start + DROPOUT_S - 0.05
    return (
        f"Hardly. GPS alone holds its last fix and ends up {_at(run, 'gps_error', end):.0f} m behind. The filter flies "
        f"on with the accelerometer, less the bias that it has learnt, and is {_at(run, 'fused_error', end):.1f} m "
        f"off. It knows that it is less sure: its 2σ ellipse grows from {_at(run, 'two_sigma', start):.1f} to "
        f"{_at(run, 'two_sigma', end):.1f} m. Over the last {WINDOW_S:g} s, GPS scores "
        f"**{run.metrics['gps_rms']:.1f} m** and the filter **{run.metrics['fused_rms']:.2f} m**."
    )


def _latency(on: FusionRun, off: FusionRun) -> str:
    signals, late = off.signals, off.params.gps_latency_ms / 1000
    speed = float(np.hypot(np.diff(signals["x"]), np.diff(signals["y"])).sum() / signals["time"][-1])
    return (
        f"Only if the filter ignores it. At about {speed:.1f} m/s, a fix that is {late:g} s old lies "
        f"{speed * late:.1f} m behind the craft. Taken as new, it drags the estimate back, and the error is "
        f"**{off.metrics['fused_rms']:.2f} m**. Worse, the filter still claims {off.metrics['claimed_rms']:.2f} m. "
        f"With compensation, it applies each fix at the time that it was taken, then replays the accelerometer up to "
        f"now. The error is **{on.metrics['fused_rms']:.2f} m**. This is why PX4's EKF2 fuses on a delayed horizon."
    )


def _assumed(low: FusionRun, right: FusionRun, high: FusionRun) -> str:
    swept = honesty(right.params)
    places = [ASSUMED.index(run.params.assumed_gps_noise) for run in (low, right, high)]
    errors, claims = swept.fused_rms[places], swept.claimed_rms[places]
    return (
        f"Tell it the truth. Averaged over {SEEDS} seeds, the error is **{errors[0]:.2f}**, **{errors[1]:.2f}** and "
        f"**{errors[2]:.2f} m** for these three. Too low, and the filter chases the noise while it claims just "
        f"{claims[0]:.2f} m. Too high, and it is slow to correct the drift while it claims {claims[2]:.1f} m. Only "
        f"near the true σ of {right.params.gps_noise:g} m is its claim, {claims[1]:.2f} m, honest. The tab "
        f"*Sweep the assumed σ* draws the whole curve."
    )


EXPERIMENTS = (
    Experiment(
        "One sensor jumps about and the other drifts away. Can the two together beat both?", {"Fly": {}}, _defaults
    ),
    Experiment(
        f"Late in the flight, GPS is cut for {DROPOUT_S:g} s. Does the filter get lost?",
        {"Cut GPS at 45 s": {"dropout_at": 45}},
        _dropout,
        starts_at=41,
    ),
    Experiment(
        "Every fix arrives half a second late. Does that matter?",
        {
            "Compensated": {"gps_latency_ms": 500},
            "Not compensated": {"gps_latency_ms": 500, "compensate_latency": False},
        },
        _latency,
        starts_at=20,
    ),
    Experiment(
        "The filter must be told how noisy GPS is. Should you tell it less than the truth, or more?",
        {"0.2 m": {"assumed_gps_noise": 0.2}, "1.5 m, the truth": {}, "15 m": {"assumed_gps_noise": 15}},
        _assumed,
        starts_at=20,
    ),
)
