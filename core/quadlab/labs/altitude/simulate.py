"""One flight of the altitude lab, and what it is judged by."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from quadlab.analysis.margins import OpenLoop
from quadlab.analysis.step import SETTLING_BAND, overshoot_pct, settling_time
from quadlab.base.numeric import Array
from quadlab.base.result import Event, Metric, Run, Verdict, flag
from quadlab.labs.altitude.height_loop import height_loop
from quadlab.labs.altitude.params import DRAG, LEAST_STEP_RATE_HZ, AltitudeParams
from quadlab.labs.altitude.theory import Rest, expected_d_term_noise, expected_rest, transient_s
from quadlab.model.vehicle import lag_decay
from quadlab.sim.climb import COLUMNS, HeightHold, climb
from quadlab.sim.noise import POSITION_NOISE

Signals = Mapping[str, Array]

UNITS = {
    "time": "s",
    **dict.fromkeys(("z", "target", "measured", "error"), "m"),
    "vz": "m/s",
    **dict.fromkeys(("thrust", "command", "feed_forward", "p_term", "i_term", "d_term"), "N"),
    "mass": "kg",
}
METRICS = {
    "peak_altitude": Metric("Peak", "m", 2),
    "overshoot_pct": Metric("Overshoot", "%", 1, "lower", "How far the climb passes the target, before any payload."),
    "settling_time": Metric(
        "Settling time", "s", 2, "lower", "From then on it stays within 5 % of the target.", jumps=True
    ),
    "steady_error": Metric(
        "Steady error",
        "m",
        3,
        help="Target minus height: the mean of the last quarter, once a payload's swing has died away.",
        signed=True,
    ),
    "expected_steady_error": Metric("Predicted error", "m", 3),
    "thrust_noise": Metric(
        "Thrust noise", "N", 2, "lower", "What sensor noise adds through P and D, before the limits (σ)."
    ),
    "d_term_noise": Metric("D-term noise", "N", 2, "lower", "What sensor noise adds through D, before the limits (σ)."),
    "expected_d_term_noise": Metric("Predicted noise", "N", 2),
    "saturated_pct": Metric("At a limit", "%", 0, "lower", "The share of the time that the thrust is cut off."),
    "stable": flag("Stable", "Whether the loop is stable, with the mass at the end of the flight."),
    "stays_up": flag("Stays up", "Whether it is off the ground in the last quarter, if the target is."),
    "phase_margin_deg": Metric("Phase margin", "°", 0, "higher", "45° or more is comfortable."),
    "delay_margin_ms": Metric("Spare delay", "ms", 0, "higher", "How much more delay the loop can bear."),
}


class Detail(NamedTuple):
    loops: dict[str, OpenLoop]  # with the mass at the end of the flight


AltitudeRun = Run[AltitudeParams, Detail]


def simulate(params: AltitudeParams) -> AltitudeRun:
    signals, noise = _fly(params)
    time, mass = signals["time"], float(signals["mass"][-1])
    changes = time[np.flatnonzero(np.diff(signals["mass"], prepend=params.mass))]
    # What a payload does is no overshoot. One that comes during the climb must not hide the climb's, though.
    climbed_at = min(time[1:][(np.diff(signals["z"]) < 0) & (signals["z"][1:] > params.target / 10)], default=0.0)
    climbing = time <= min(changes[changes >= max(climbed_at, time[1])], default=math.inf)
    loop = height_loop(params)
    rest = expected_rest(params, mass, loop.margins.stable)
    metrics = {
        "peak_altitude": float(signals["z"].max()),
        "overshoot_pct": overshoot_pct(signals["z"][climbing], 0, params.target),
        "settling_time": settling_time(
            time, signals["error"], SETTLING_BAND * params.target, max(changes, default=0.0)
        ),
        "steady_error": _steady_error(params, signals, max(changes, default=0.0)),
        "expected_steady_error": rest.error,
        **noise,
        "expected_d_term_noise": expected_d_term_noise(params),
        "saturated_pct": 100 * float(np.mean(signals["limited"] != signals["command"])),
        "stable": loop.margins.stable,
        "stays_up": bool(_last_quarter(signals["z"]).any() or not params.target),
        "phase_margin_deg": loop.margins.phase_margin_deg,
        "delay_margin_ms": loop.margins.delay_margin_ms,
    }
    reasons = {
        "overshoot_pct": "there is no step",
        "settling_time": "not on target",
        "steady_error": "still settling",
        "expected_steady_error": "unstable",
        **dict.fromkeys(("phase_margin_deg", "delay_margin_ms"), "no feedback" if loop.margins.stable else "unstable"),
    }
    every = int(params.rate_hz // LEAST_STEP_RATE_HZ) or 1
    return Run(
        params=params,
        signals={name: signals[name][::every].copy() for name in UNITS},
        units=UNITS,
        metrics=metrics,
        reasons={name: reason for name, reason in reasons.items() if metrics[name] is None},
        verdict=_verdict(params, signals, metrics, loop, rest),
        events=tuple(Event(float(at), ("Payload added", "Payload dropped")[i % 2]) for i, at in enumerate(changes)),
        scene={"emptyMass": params.mass, "thrustMax": params.thrust_max, "restError": rest.error},
        detail=Detail({"altitude": loop}),
    )


def _fly(params: AltitudeParams) -> tuple[Signals, dict[str, float]]:
    """The signals at every step of the physics, and the noise in the thrust."""
    step_rate = params.step_rate_hz
    every, time = round(step_rate / params.rate_hz), np.arange(params.steps + 1) / step_rate
    masses = params.mass_at(time)
    lag = lag_decay(params.motor_lag_s, 1 / step_rate) if params.motor_lag_s else (0.0, 0.0)
    hold = HeightHold(
        params.gains, params.feed_forward_n, params.anti_windup, params.target, params.thrust_max, every, lag
    )
    stream = np.random.SeedSequence(params.seed).generate_state(1, np.uint64)[0]
    trace = climb(hold, masses, DRAG, POSITION_NOISE * params.noise, stream, 1 / step_rate)
    flown = dict(zip(COLUMNS, trace.T, strict=True))
    signals = flown | {
        "time": time,
        "target": np.full_like(time, params.target),
        "error": params.target - flown["z"],
        "feed_forward": np.full_like(time, params.feed_forward_n),
        "p_term": params.kp * (params.target - flown["measured"]),
        "i_term": params.ki * flown["integral"],
        "d_term": 0.0 - params.kd * flown["slope"],
        "mass": masses,
    }
    through_p = params.kp * (flown["measured"] - flown["z"])[::every]
    through_d = params.kd * (flown["slope"] - flown["true_slope"])[::every]
    return signals, {"thrust_noise": float(np.std(through_p + through_d)), "d_term_noise": float(np.std(through_d))}


def _last_quarter(values: Array) -> Array:
    return values[3 * len(values) // 4 :]


def _steady_error(params: AltitudeParams, signals: Signals, changed_at: float) -> float | None:
    """The mean error at the end, or None if the mass changed too late for the craft to have come to rest."""
    time, error = _last_quarter(signals["time"]), _last_quarter(signals["error"])
    if changed_at and _last_quarter(signals["z"]).any():
        error = error[time >= changed_at + transient_s(params, float(signals["mass"][-1]))]
    return float(error.mean()) if error.size else None


def _verdict(
    params: AltitudeParams, signals: Signals, metrics: Mapping[str, Any], loop: OpenLoop, rest: Rest
) -> Verdict:
    cut_off = np.mean(_last_quarter(signals["limited"] != signals["command"]))
    if params.noise and cut_off > 0.1 and loop.margins.stable and rest.error != params.target:
        return Verdict(
            "warn",
            f"Noise drives the thrust to a limit {metrics['saturated_pct']:.0f} % of the time, so the predicted "
            f"steady error does not hold. Lower Kd or the control rate.",
        )
    level, finding = _judge(params, signals, metrics, loop)
    return Verdict(level, f"{finding} {rest.why}")


def _judge(params: AltitudeParams, signals: Signals, metrics: Mapping[str, Any], loop: OpenLoop) -> Verdict:
    """The one thing most worth mending."""
    late, overshoot = _last_quarter(signals["z"]), metrics["overshoot_pct"] or 0
    if not metrics["stays_up"]:
        return Verdict("bad", "It does not stay up." if metrics["peak_altitude"] else "It never takes off.")
    if not loop.margins.stable:
        too_fast = (loop.margins.crossover_rad_s or math.inf) > params.rate_hz / 2
        cure = "lower the gains or raise the control rate" if too_fast else "raise Kd or lower Ki and Kp"
        cure += ", or shorten the motor lag" if params.motor_lag_s else ""
        return Verdict("bad", f"The loop is unstable: {cure}.")
    turns = np.count_nonzero(np.diff(np.sign(late - late.mean())))
    if turns >= 2 and np.ptp(late) > max(0.1, 2 * SETTLING_BAND * params.target):
        return Verdict("warn", f"It is still bouncing by ±{np.ptp(late) / 2:.2f} m: raise Kd.")
    if overshoot > 15:
        wound_up = params.ki and not params.anti_windup and (signals["command"] > params.thrust_max).any()
        cure = "switch on anti-windup" if wound_up else "raise Kd or lower Ki" if params.ki else "raise Kd"
        return Verdict("warn", f"It overshoots by {overshoot:.0f} %: {cure}.")
    if metrics["expected_steady_error"]:
        return Verdict("warn", "It hangs below the target: add Ki.")
    if metrics["settling_time"] is None:
        return Verdict("warn", "It has not settled by the end of the flight.")
    if params.target and (touches := np.flatnonzero((signals["z"][1:] == 0) & (signals["z"][:-1] > 0))).size:
        return Verdict("warn", f"It settles, but it hits the ground at {signals['time'][touches[0] + 1]:.1f} s.")
    return Verdict("good", f"It settles in {metrics['settling_time']:.1f} s with {overshoot:.0f} % overshoot.")
