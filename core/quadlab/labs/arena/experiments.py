"""The arena's questions, with answers worked out from the flights that they set up."""

import math

import numpy as np

from quadlab.flight.mission import GUST_S
from quadlab.labs.arena.metrics import overshoots
from quadlab.labs.arena.presets import DIVE
from quadlab.labs.arena.simulate import ArenaRun
from quadlab.labs.lab import Experiment
from quadlab.model.names import CASCADES


def _step(run: ArenaRun) -> str:
    metrics, loops = run.metrics, run.detail.analysis.loops
    crossovers = [loops[name].margins.crossover_rad_s for name in CASCADES["roll"]]
    return (
        f"Height does. Thrust can lift the craft at once, but it must tilt before it can move sideways. All three axes "
        f"are within 5 % after **{metrics['settling_time']:.1f} s**, with **{metrics['overshoot_pct']:.1f} %** "
        f"overshoot. Each loop is a few times slower than the one inside it: rate {crossovers[0]:.0f}, angle "
        f"{crossovers[1]:.0f} and position {crossovers[2]:.1f} rad/s. That spacing leaves every loop at least "
        f"**{metrics['phase_margin_deg']:.0f}°** of phase margin."
    )


def _p_only(soft: ArenaRun, stiff: ArenaRun) -> str:
    first_swings = []
    for run in (soft, stiff):
        first = run.signals["time"] <= math.tau / math.sqrt(run.params.altitude_kp)
        first_swings.append(overshoots(run.params, {name: values[first] for name, values in run.signals.items()})["z"])
    return (
        f"No. P alone is a spring with no damper, so the craft reaches the target at full speed and swings as far past "
        f"it. The first overshoot is **{first_swings[0]:.0f} %** with Kp {soft.params.altitude_kp:g} and "
        f"**{first_swings[1]:.0f} %** with Kp {stiff.params.altitude_kp:g}. Kp sets only how fast it swings, ω = √Kp. "
        f"Air drag takes a little from each swing and motor lag adds a little. Damping must come from Kd: try 2√Kp."
    )


def _gust(run: ArenaRun) -> str:
    signals, params = run.signals, run.params
    blown = int(np.argmax(signals["distance"]))
    back = signals["time"][np.flatnonzero(signals["distance"] > 0.1)[-1]] - params.gust_at[0]
    return (
        f"Into the gust. Only tilted thrust can push sideways. The gust of {params.gust_force:g} N lasts {GUST_S:g} s "
        f"and carries the craft **{signals['distance'][blown]:.2f} m**. It leans up to "
        f"**{run.metrics['max_tilt_deg']:.0f}°** against it, and is back within 10 cm **{back:.1f} s** after it began. "
        f"The controller never sees the wind, only the speed and the error that it causes."
    )


def _dive(lqr: ArenaRun, mpc: ArenaRun) -> str:
    return (
        f"Only the MPC. The LQR assumes that any thrust is there for the asking, so it falls at up to "
        f"**{-lqr.signals['vz'].min():.1f} m/s** and brakes late. But thrust stops at {lqr.params.thrust_max_g:g} "
        f"times the weight, and it hits the ground at **{lqr.events[0].time:.1f} s**. The MPC minimises the same cost "
        f"with the limits in its plan. It keeps to {-mpc.signals['vz'].min():.1f} m/s, brakes in time, and never goes "
        f"under **{mpc.metrics['min_altitude']:.2f} m**."
    )


def _preview(pid: ArenaRun, mpc: ArenaRun) -> str:
    return (
        f"The PID turns only once there is an error, so it swings wide on each bend: **{pid.metrics['rms_error']:.2f} "
        f"m** RMS. The MPC is told the next {mpc.params.mpc_horizon:g} s of the path and starts to lean before the "
        f"bend: **{mpc.metrics['rms_error']:.2f} m**. The PID here is told the path's speed but not its "
        f"acceleration, so an error is the only thing that can make it turn."
    )


_HOVER = {"start_z": 2, "target_x": 0, "target_y": 0, "target_z": 2}
_P_ONLY = {**_HOVER, "target_z": 3, "altitude_ki": 0, "altitude_kd": 0}

EXPERIMENTS = (
    Experiment("The target is 2 m away on each axis. Which axis gets there first?", {"Fly the step": {}}, _step),
    Experiment(
        "With P alone on altitude, can any Kp stop the overshoot?",
        {"Kp 3": {**_P_ONLY, "altitude_kp": 3}, "Kp 9": {**_P_ONLY, "altitude_kp": 9}},
        _p_only,
    ),
    Experiment(
        "A gust hits a hovering craft. Which way does it lean?", {"Throw a gust": {**_HOVER, "gust_at": 1}}, _gust
    ),
    Experiment(
        "Dive from 20 m to 0.5 m. The LQR and the MPC have the same weights. Do both stop in time?",
        {"LQR": {**DIVE, "controller": "lqr"}, "MPC": {**DIVE, "controller": "mpc"}},
        _dive,
    ),
    Experiment(
        "How much closer does a controller follow a figure eight if it can see the path ahead?",
        {"PID": {"path": "figure-eight"}, "MPC": {"path": "figure-eight", "controller": "mpc"}},
        _preview,
    ),
)
