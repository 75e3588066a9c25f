"""The numbers that an arena flight is judged by."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadlab.analysis.hover import Analysis
from quadlab.analysis.step import SETTLING_BAND, overshoot_pct, settling_time
from quadlab.base.result import Metric
from quadlab.flight.simulator import FlightBatch
from quadlab.labs.arena.params import ArenaParams
from quadlab.sim.flight import GROUND

METRICS = {
    "overshoot_pct": Metric("Overshoot", "%", 1, "lower", "How far it passes the target, on the worst axis."),
    "settling_time": Metric("Settling time", "s", 2, "lower", "From then on every axis stays within 5 % of the step."),
    "rms_error": Metric("RMS error", "m", 2, "lower", "Distance from the target, over the whole flight."),
    "final_error": Metric("Final error", "m", 3, "lower", "Distance from the target at the end."),
    "min_altitude": Metric("Lowest height", "m", 2),
    "max_tilt_deg": Metric("Largest tilt", "°", 0),
    "crashed": Metric("Crashed"),
    "diverged": Metric("Diverged"),
    "cost": Metric(
        "Altitude cost", "", 1, "lower", "J = Σ(xᵀQx + uᵀRu)Δt on the vertical axis: what the LQR minimises."
    ),
    "lqr_gain": Metric("LQR gain", "", 3, help="On altitude error (1/s²) and on climb rate (1/s)."),
    "phase_margin_deg": Metric("Phase margin", "°", 0, "higher", "Of the worst loop. 45° or more is comfortable."),
    "delay_margin_ms": Metric("Spare delay", "ms", 1, "higher", "How much more delay the whole cascade can bear."),
    "mpc_failures": Metric("Failed MPC solves", "", 0, "lower"),
    "good_worlds": Metric("Good worlds", "", 0, "higher"),
    "good_worlds_interval_pct": Metric("95 % interval of their share", "%", 1),
    "worst_world": Metric("Worst world", "", 0),
}


def measure(
    params: ArenaParams, flown: FlightBatch, signals: Mapping[str, NDArray[np.float64]], analysis: Analysis
) -> tuple[dict[str, Any], dict[str, str]]:
    """The metrics of one flight, and the reason for each that does not exist."""
    diverged = bool(np.isfinite(flown.final("diverged_at")[0]))
    crashed = bool(np.isfinite(flown.final("crashed_at")[0]))
    overshoot, settled, no_step = _step_response(params, signals)
    spare_delay = analysis.spare_delay_s
    metrics = {
        "overshoot_pct": overshoot,
        "settling_time": None if crashed or diverged else settled,
        "rms_error": float(np.sqrt(np.mean(signals["distance"] ** 2))),
        "final_error": float(signals["distance"][-1]),
        "min_altitude": float(flown.final("lowest")[0]),
        "max_tilt_deg": math.degrees(math.acos(max(-1.0, flown.final("least_upright")[0]))),
        "crashed": crashed,
        "diverged": diverged,
        "cost": float(signals["cost"][-1]),
        "lqr_gain": list(params.config.lqr_gain),
        "phase_margin_deg": analysis.worst.margins.phase_margin_deg,
        "delay_margin_ms": None if spare_delay is None else 1000 * spare_delay,
        "mpc_failures": int(flown.plans.failed.sum()) if flown.plans else None,
    }
    no_margin = "a loop is unstable" if analysis.unstable else "no feedback"
    reasons = {
        "overshoot_pct": no_step or "a gust comes first",
        "settling_time": "crashes" if crashed else no_step or "never settles",
        "phase_margin_deg": no_margin,
        "delay_margin_ms": no_margin if "altitude" in analysis.every_loop else "the outer loops are your own",
        "mpc_failures": "no MPC",
    }
    return metrics, {name: reason for name, reason in reasons.items() if metrics[name] is None}


def steps_of(params: ArenaParams) -> dict[str, tuple[float, float]]:
    """Where each axis starts, and where it should end."""
    heights = (max(params.start_z, GROUND), max(params.target_z, GROUND))
    return {"x": (0.0, params.target_x), "y": (0.0, params.target_y), "z": heights}


def overshoots(params: ArenaParams, signals: Mapping[str, NDArray[np.float64]]) -> dict[str, float]:
    """The overshoot of each axis that has a step, up to the first gust. What a gust does is no overshoot."""
    calm = _calm_samples(params, signals)
    found = {axis: overshoot_pct(signals[axis][:calm], *step) for axis, step in steps_of(params).items()}
    return {axis: value for axis, value in found.items() if value is not None}


def _calm_samples(params: ArenaParams, signals: Mapping[str, NDArray[np.float64]]) -> int:
    return max(2, int(np.searchsorted(signals["time"], min(params.gust_at, default=math.inf))))


def _step_response(
    params: ArenaParams, signals: Mapping[str, NDArray[np.float64]]
) -> tuple[float | None, float | None, str]:
    if params.path != "step":
        return None, None, "the target moves"
    if not (passed := overshoots(params, signals)):
        return None, None, "there is no step"
    steps = steps_of(params)
    error = np.max([np.abs(signals[axis] - target) for axis, (_, target) in steps.items()], axis=0)
    largest = max(abs(target - start) for start, target in steps.values())
    settled = settling_time(signals["time"], error, SETTLING_BAND * largest)
    overshoot, calm = max(passed.values()), _calm_samples(params, signals)
    if calm < len(error) and overshoot <= 10:
        # An axis that is still on its way when the gust comes may have had its peak ahead of it.
        pace = max(signals[f"v{axis}"][calm - 1] / (steps[axis][1] - steps[axis][0]) for axis in passed)
        if pace > 0.01:
            return None, settled, ""
    return overshoot, settled, ""
