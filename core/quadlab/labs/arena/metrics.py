"""The numbers that an arena flight is judged by."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from quadlab.analysis.hover import Analysis
from quadlab.analysis.step import LEAST_STEP, SETTLING_BAND, overshoot_pct, rise_time, settling_time
from quadlab.base.numeric import Array
from quadlab.base.result import Metric, flag
from quadlab.flight.attitude_steps import RATE_STEP_DEG_S, rate_step
from quadlab.flight.sampling import confidence_interval
from quadlab.flight.simulator import FlightBatch
from quadlab.flight.worlds import MonteCarloResult
from quadlab.labs.arena.params import ArenaParams
from quadlab.labs.arena.signals import as_steered
from quadlab.model.gains import AXES
from quadlab.sim.setup import GROUND

Signals = Mapping[str, Array]

ON_HEADING_DEG = 5
_RATE_METRICS = {
    "rate_overshoot_pct": Metric(
        "rate overshoot", "%", 0, "lower", f"After a step of {RATE_STEP_DEG_S:g}°/s, in still air."
    ),
    "rate_rise_ms": Metric("rate rise", "ms", 0, "lower", "The time until the rate first reaches 90 % of such a step."),
}
METRICS = {
    "overshoot_pct": Metric("Overshoot", "%", 1, "lower", "How far it passes the target, on the worst axis."),
    "settling_time": Metric(
        "Settling time", "s", 2, "lower", "From then on every axis stays within 5 % of the step.", jumps=True
    ),
    "rms_error": Metric("RMS error", "m", 2, "lower", "Distance from the target, over the whole flight."),
    "final_error": Metric("Final error", "m", 3, "lower", "Distance from the target at the end."),
    "control_error": Metric("Control error", "m", 2, "lower", "RMS distance of the estimate from the target."),
    "estimate_error": Metric("Estimate error", "m", 2, "lower", "RMS distance of the estimate from the truth."),
    "estimate_tilt_error_deg": Metric("Tilt error", "°", 1, "lower", "RMS, between the estimate's up and the craft's."),
    "min_altitude": Metric("Lowest height", "m", 2),
    "max_tilt_deg": Metric("Largest tilt", "°", 0),
    "crashed": flag("Crashed"),
    "diverged": flag("Diverged"),
    "cost": Metric(
        "Altitude cost", "", 1, "lower", "J = Σ(xᵀQx + uᵀRu)Δt on the vertical axis: what the LQR minimises."
    ),
    "lqr_gain": Metric("LQR gain", "", 3, help="On altitude error (1/s²) and on climb rate (1/s).", kind="other"),
    **{
        f"{axis}_{name}": metric._replace(label=f"{axis.capitalize()} {metric.label}")
        for axis in AXES
        for name, metric in _RATE_METRICS.items()
    },
    "stable": flag("Stable", "Whether every loop is stable in hover."),
    "phase_margin_deg": Metric("Phase margin", "°", 0, "higher", "Of the worst loop. 45° or more is comfortable."),
    "delay_margin_ms": Metric("Spare delay", "ms", 1, "higher", "How much more delay the whole cascade can bear."),
    "mpc_failures": Metric("Failed MPC solves", "", 0, "lower"),
    "good_worlds": Metric("Good worlds", "", 0, "higher", jumps=True),
    "good_worlds_interval_pct": Metric("95 % interval of their share", "%", 1, kind="other"),
    "worst_world": Metric("Worst world", "", 0, kind="other"),
}


# Each group needs different work, so a sweep does only that of the groups that it is asked for.
ESTIMATE_METRICS = ("control_error", "estimate_error", "estimate_tilt_error_deg")
FLIGHT_METRICS = (
    *("overshoot_pct", "settling_time", "rms_error", "final_error", "min_altitude", "max_tilt_deg"),
    *("crashed", "diverged", "cost", "mpc_failures", *ESTIMATE_METRICS),
)
LOOP_METRICS = ("stable", "phase_margin_deg", "delay_margin_ms")
RATE_METRICS = {axis: tuple(f"{axis}_{name}" for name in _RATE_METRICS) for axis in AXES}
WORLD_METRICS = ("good_worlds", "good_worlds_interval_pct", "worst_world")


@dataclass
class FlightScore:
    """The FLIGHT_METRICS of one lane's flight. Each is worked out only when it is read."""

    params: ArenaParams
    flown: FlightBatch
    signals: Signals
    lane: int = 0

    def _final(self, name: str) -> float:
        return float(self.flown.final(name)[self.lane])

    def _rms(self, name: str) -> float:
        return float(np.sqrt(np.mean(self.signals[name] ** 2)))

    @property
    def _steered(self) -> Signals:
        return as_steered(self.signals, self.params.estimator)

    @property
    def overshoot_pct(self) -> float | None:
        params, signals = self.params, self._steered
        if self.no_step:
            return None
        passed, steps, calm = overshoots(params, signals), steps_of(params), _calm_samples(params, signals)
        if calm < len(signals["time"]) and max(passed.values()) <= 10:
            # An axis that is still on its way when the gust comes may have had its peak ahead of it.
            for axis in passed:
                start, size = steps[axis][0], steps[axis][1] - steps[axis][0]
                if signals[f"v{axis}"][calm - 1] / size > 0.01 or (signals[axis][calm - 1] - start) / size < 0.1:
                    return None
        return max(passed.values())

    @property
    def settling_time(self) -> float | None:
        if self.no_step or self.crashed or self.diverged:
            return None
        steps, signals = steps_of(self.params), self._steered
        error = np.max([np.abs(signals[axis] - target) for axis, (_, target) in steps.items()], axis=0)
        largest = max(abs(target - start) for start, target in steps.values())
        return settling_time(self.signals["time"], error, SETTLING_BAND * largest, last_upset(self.params))

    @property
    def no_step(self) -> str:
        """Why the flight is no step response. Empty if it is one."""
        if not self.params.is_step:
            return "the target moves"
        sizes = (abs(target - start) for start, target in steps_of(self.params).values())
        return "there is no step" if max(sizes) < LEAST_STEP else ""

    @property
    def rms_error(self) -> float:
        return self._rms("distance")

    @property
    def control_error(self) -> float | None:
        return self._rms("control_error") if self.params.estimator else None

    @property
    def estimate_error(self) -> float | None:
        return self._rms("estimate_error") if self.params.estimator else None

    @property
    def estimate_tilt_error_deg(self) -> float | None:
        return self._rms("estimate_tilt_error") if self.params.estimator else None

    @property
    def final_error(self) -> float:
        return float(self.signals["distance"][-1])

    @property
    def min_altitude(self) -> float:
        return self._final("lowest")

    @property
    def max_tilt_deg(self) -> float:
        return math.degrees(math.acos(max(-1.0, self._final("least_upright"))))

    @property
    def crashed(self) -> bool:
        return math.isfinite(self._final("crashed_at"))

    @property
    def diverged(self) -> bool:
        return math.isfinite(self._final("diverged_at"))

    @property
    def cost(self) -> float:
        return float(self.signals["cost"][-1])

    @property
    def mpc_failures(self) -> int | None:
        return int(self.flown.plans.failed.sum()) if self.flown.plans else None


def loop_metrics(analysis: Analysis) -> dict[str, Any]:
    if not analysis.every_loop:
        return dict.fromkeys(LOOP_METRICS)
    spare_ms = None if analysis.spare_delay_s is None else 1000 * analysis.spare_delay_s
    return dict(
        zip(LOOP_METRICS, (not analysis.unstable, analysis.worst.margins.phase_margin_deg, spare_ms), strict=True)
    )


def rate_metrics(params: ArenaParams, axis: str) -> dict[str, Any]:
    time, rate, target = rate_step(params.config, params.shown_world, axis)
    rise = rise_time(time, rate, target)
    return dict(zip(RATE_METRICS[axis], (overshoot_pct(rate, 0, target), rise and 1000 * rise), strict=True))


def world_metrics(worlds: MonteCarloResult | None) -> dict[str, Any]:
    if worlds is None:
        return dict.fromkeys(WORLD_METRICS)
    interval = [100 * end for end in confidence_interval(worlds.good, len(worlds.outcome))]
    return dict(zip(WORLD_METRICS, (worlds.good, interval, worlds.worst), strict=True))


def measure(
    params: ArenaParams, flown: FlightBatch, signals: Signals, analysis: Analysis
) -> tuple[dict[str, Any], dict[str, str]]:
    """The metrics of one flight, and the reason for each that does not exist."""
    score = FlightScore(params, flown, signals)
    found = {name: getattr(score, name) for name in FLIGHT_METRICS} | loop_metrics(analysis) | world_metrics(None)
    found["lqr_gain"] = list(params.config.lqr_gain)
    for axis in AXES:
        found |= rate_metrics(params, axis) if analysis.every_loop else dict.fromkeys(RATE_METRICS[axis])
    upsets = dict.fromkeys(params.gps_dropout_at, "the GPS is lost") | dict.fromkeys(
        params.motor_failure[:1], "a motor stops"
    )
    no_margin = "a loop is unstable" if analysis.unstable else "no feedback"
    reasons = {
        "overshoot_pct": score.no_step or f"{upsets.get(min(params.upsets, default=-1), 'a gust comes')} first",
        "settling_time": "crashes" if score.crashed else score.no_step or "never settles",
        "phase_margin_deg": no_margin,
        "delay_margin_ms": no_margin if "altitude" in analysis.every_loop else "the outer loops are your own",
        "mpc_failures": "no MPC",
        **{rise: "too slow" for _, rise in RATE_METRICS.values()},
        **dict.fromkeys(WORLD_METRICS, "worlds is 0"),
        **dict.fromkeys(ESTIMATE_METRICS, "no estimator"),
    }
    if not analysis.every_loop:
        reasons |= dict.fromkeys(chain(LOOP_METRICS, *RATE_METRICS.values()), "all the loops are your own")
    return {name: found[name] for name in METRICS}, {name: why for name, why in reasons.items() if found[name] is None}


def steps_of(params: ArenaParams) -> dict[str, tuple[float, float]]:
    """Where each axis starts, and where it should end."""
    heights = (max(params.start_z, GROUND), max(params.target_z, GROUND))
    return {"x": (0.0, params.target_x), "y": (0.0, params.target_y), "z": heights}


def overshoots(params: ArenaParams, signals: Signals) -> dict[str, float]:
    """The overshoot of each axis that has a step, up to the first upset. What that does is no overshoot."""
    calm = _calm_samples(params, signals)
    found = {axis: overshoot_pct(signals[axis][:calm], *step) for axis, step in steps_of(params).items()}
    return {axis: value for axis, value in found.items() if value is not None}


def _calm_samples(params: ArenaParams, signals: Signals) -> int:
    first = min(params.upsets, default=math.inf)
    return max(2, int(np.searchsorted(signals["time"], first)))


def heading_error_deg(params: ArenaParams, signals: Signals) -> Array:
    return (signals["yaw"] - params.target_yaw_deg + 180) % 360 - 180


def last_upset(params: ArenaParams) -> float:
    return max(params.upsets, default=0.0)
