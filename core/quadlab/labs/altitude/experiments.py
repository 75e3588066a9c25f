"""The altitude lab's presets and questions, with answers worked out from the flights that they set up."""

import math

import numpy as np

from quadlab.labs.altitude.params import PAYLOAD
from quadlab.labs.altitude.simulate import AltitudeRun
from quadlab.labs.lab import Experiment, Preset
from quadlab.sim import GRAVITY

_P_ONLY = {"kp": 10, "ki": 0, "kd": 0, "feed_forward": False}
_PD = {"kp": 10, "ki": 0, "kd": 5, "feed_forward": True}
_WINDUP = {**_PD, "ki": 5, "thrust_max": 12, "target": 3, "anti_windup": False}
# With this lag, P alone swings for ever at Ku, once every Tu. The recipe's gains are 0.6 Ku, 1.2 Ku/Tu and 0.075 Ku·Tu.
_LAGGING = {"motor_lag_ms": 50, "duration": 30}
_ULTIMATE = {**_LAGGING, "kp": 2.74, "ki": 0, "kd": 0}
_ZIEGLER_NICHOLS = {**_LAGGING, "kp": 1.64, "ki": 0.87, "kd": 0.78}

PRESETS = {
    "p-only": Preset("P only", _P_ONLY),
    "pd-feed-forward": Preset("PD", _PD),
    "pid": Preset("PID", {}),
    "windup": Preset("Windup", _WINDUP),
}


def _swing(run: AltitudeRun) -> float:
    """Half the range of the height over the last 5 s, in m."""
    time = run.signals["time"]
    return float(np.ptp(run.signals["z"][time >= time[-1] - 5])) / 2


def _p_only(bouncing: AltitudeRun, damped: AltitudeRun) -> str:
    return (
        f"No. P is a spring, and a spring must stretch to carry a weight. The gap is mg/Kp = "
        f"**{bouncing.metrics['expected_steady_error']:.3f} m**. A spring also bounces: near the end the craft still "
        f"swings by **±{_swing(bouncing):.2f} m**. Kd is a damper and cuts that to ±{_swing(damped):.2f} m. But a "
        f"damper gives no force at rest, so the gap stays: **{damped.metrics['steady_error']:.3f} m**."
    )


def _payload(pd: AltitudeRun, pid: AltitudeRun) -> str:
    return (
        f"Only with Ki. The feed-forward still carries {pd.params.mass:g} kg, so P must find the other "
        f"{PAYLOAD * GRAVITY:.2f} N. That takes a sag of {pd.metrics['expected_steady_error']:.4f} m in theory, and "
        f"**{pd.metrics['steady_error']:.4f} m** in the flight. The integral grows for as long as any error is left. "
        f"It ends at **{pid.signals['i_term'][-1]:.2f} N**, the payload's weight, and the sag falls to "
        f"**{abs(pid.metrics['steady_error']):.3f} m**."
    )


def _windup(wound: AltitudeRun, held: AltitudeRun) -> str:
    spare = wound.params.thrust_max - wound.params.mass * GRAVITY
    return (
        f"The integral winds up. With only {spare:.1f} N to spare the climb is slow, and the I term grows to "
        f"**{wound.signals['i_term'].max():.1f} N** although the rotors can give no more. Only an error of the other "
        f"sign can unwind it, so the craft goes on to **{wound.metrics['peak_altitude']:.2f} m**. Anti-windup stops "
        f"integrating at the limit. The I term then reaches {held.signals['i_term'].max():.1f} N, and the peak is "
        f"**{held.metrics['peak_altitude']:.2f} m**."
    )


def _noise(slow: AltitudeRun, fast: AltitudeRun) -> str:
    found = [
        f"at {run.params.rate_hz:g} Hz, {run.metrics['expected_d_term_noise']:.3g} N predicted and "
        f"**{run.metrics['d_term_noise']:.3g} N** measured"
        for run in (slow, fast)
    ]
    return (
        f"Not with a plain difference. D divides the change between two readings by the time between them. The time "
        f"shrinks, but the noise σ does not. So the D term's noise is Kd·σ·√2·rate: {'; '.join(found)}. The fast loop "
        f"has its thrust at a limit **{fast.metrics['saturated_pct']:.0f} %** of the time, which drowns the real "
        f"command. Real controllers filter the D term."
    )


def _ziegler_nichols(ultimate: AltitudeRun, recipe: AltitudeRun, placed: AltitudeRun) -> str:
    period = math.tau / (ultimate.detail.loops["altitude"].margins.crossover_rad_s or math.inf)
    return (
        f"Badly. P alone swings steadily at Ku = {ultimate.params.kp:g} N/m, once every Tu = {period:.1f} s. The "
        f"recipe then gives Kp = 0.6 Ku, Ki = 1.2 Ku/Tu and Kd = 0.075 Ku·Tu. Those overshoot by "
        f"**{recipe.metrics['overshoot_pct']:.0f} %**, with **{recipe.metrics['phase_margin_deg']:.0f}°** of phase "
        f"margin. The recipe is for plants that damp themselves, such as an oven, where Ku marks the limit that lag "
        f"sets. A craft in the air has almost no damping, so Ku ≈ drag ÷ lag only measures how little drag there is. "
        f"With no drag it would be zero. Supply the damping yourself: choose a speed ω, and set Kp = mω² and "
        f"Kd = 2ζmω. With the same lag and no Ki, ω = 3.2 rad/s and ζ = 0.8 give "
        f"**{placed.metrics['overshoot_pct']:.0f} %** and "
        f"**{placed.metrics['phase_margin_deg']:.0f}°**."
    )


EXPERIMENTS = (
    Experiment(
        "With P alone and no feed-forward, does the craft settle at the target? Does Kd help?",
        {"P only": _P_ONLY, "Add Kd": {**_P_ONLY, "kd": 5}},
        _p_only,
    ),
    Experiment(
        "The craft hovers on target, then picks up 0.4 kg. Does it get back to the target?",
        {"PD": {**_PD, "payload_at": 5}, "Add Ki": {**_PD, "ki": 5, "payload_at": 5}},
        _payload,
    ),
    Experiment(
        "Weak motors climb slowly. Why, then, does this craft shoot so far past the target?",
        {"Weak motors": _WINDUP, "Add anti-windup": {**_WINDUP, "anti_windup": True}},
        _windup,
    ),
    Experiment(
        "The sensor is noisy. Is a faster control loop a better one?",
        {"20 Hz": {**_PD, "noise": True, "rate_hz": 20}, "1000 Hz": {**_PD, "noise": True, "rate_hz": 1000}},
        _noise,
    ),
    Experiment(
        "Ziegler and Nichols say: raise Kp until it swings steadily, and work all three gains out from that. How "
        "does their recipe do here?",
        {"Find Ku": _ULTIMATE, "The recipe": _ZIEGLER_NICHOLS, "Choose ω and ζ": {**_LAGGING, **_PD}},
        _ziegler_nichols,
    ),
)
