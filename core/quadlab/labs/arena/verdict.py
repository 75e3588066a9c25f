"""One sentence on how a flight went, and what to try next."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quadlab.analysis.hover import Analysis
from quadlab.analysis.margins import Status
from quadlab.analysis.step import LEAST_STEP, settling_time
from quadlab.base.numeric import Array
from quadlab.base.result import Run, Verdict, combined, listed
from quadlab.flight.mission import RECOVERY_S
from quadlab.flight.outer import Command
from quadlab.flight.sampling import confidence_interval, count_verdict
from quadlab.flight.simulator import FlightBatch
from quadlab.flight.worlds import EFFECTS, MOST_DRIFT_M, OUTCOMES, SATURATED_SHARE, MonteCarloResult
from quadlab.labs.arena.lost_motor import after_losing_a_motor
from quadlab.labs.arena.metrics import ON_HEADING_DEG, heading_error_deg, last_upset, overshoots, steps_of
from quadlab.labs.arena.params import ArenaParams
from quadlab.labs.arena.signals import as_steered
from quadlab.model.config import Controller
from quadlab.model.names import OUTER_GROUPS, Group
from quadlab.sim import GRAVITY
from quadlab.sim.setup import GROUND
from quadlab.workflow.tune import CONTROLLERS

JITTER_M = 0.25  # how far the usual sensors move a hovering craft's estimate about its target
STILL_M = 0.1  # A craft that is asked to hover has settled once it stays this near.
# How each field of a World is named as a cause.
_CAUSES = {
    "wind_n": "the wind of {:.2g} N",
    "wind_m_s": "the wind of {:.3g} m/s",
    "drag": "the drag of ×{:.2f}",
    "sensor_errors": "the sensors' error of {:.2g}×",
    "turbulence_n": "the turbulence of {:.2g} N",
    "mass": "the mass of ×{:.2f}",
    "inertia": "the inertia of ×{:.2f}",
    "thrust": "the thrust of ×{:.2f}",
    "lag_s": "the motor lag of {:.0f} ms",
    "delay_s": "the delay of {:.3g} ms",
    "noise": "the sensor noise of {:.2g}×",
}


def judge(
    params: ArenaParams,
    flown: FlightBatch,
    signals: Mapping[str, Array],
    metrics: Mapping[str, Any],
    analysis: Analysis,
    causes: Sequence[tuple[str, ...]],
    without_gusts: Mapping[str, float],
    command: Command | None = None,
) -> Verdict:
    """The verdict on one flight. `causes` are those that `worlds.culprits` found, if the flight failed.

    `without_gusts` holds each axis's overshoot in calm air, if a gust came before it could be seen. `command` is what a
    user's own controller returns.
    """
    true_signals, signals = signals, as_steered(signals, params.estimator)
    has_limits = command in (None, Command.ACCELERATION)  # The arena then bounds the demand, and holds the heading.
    lost_motor = None if analysis.unstable else after_losing_a_motor(params, flown, signals)
    failure = lost_motor or _failure(params, flown, analysis, has_limits)
    failure = failure or (_blown_away(params, signals) if has_limits else None)
    astray, flaw = _astray(params, flown), _flaw(params, signals, metrics, analysis, without_gusts)
    if failure:
        findings = [failure]
        if failure.level == "good" and (doubt := flaw or _unsettled(params, signals, metrics)):
            findings.append(doubt)
    elif astray and (causes or params.world):
        findings = [astray, *([flaw] if flaw and not causes else [])]
    else:
        findings = [
            flaw
            or _unsettled(params, signals, metrics)
            or astray
            or (_turned_away(params, signals) if has_limits else None)
            or _praise(params, signals, metrics, analysis, math.sqrt(flown.final("late_error")[0]))
        ]
    if (below := np.flatnonzero(signals["target_z"] < -GROUND)).size:
        is_smooth = params.path == "minimum-snap"
        why = "a smooth curve swings wide between unevenly timed waypoints" if is_smooth else "here z points up"
        underground = f"The path is below the ground at {signals['time'][below[0]]:.1f} s: {why}."
        findings.insert(0, Verdict("bad", underground))
    if params.estimator:
        findings = [_after_the_truth(params, flown, true_signals, combined(*findings))]
    if causes:
        findings.append(Verdict("warn", _blame(params, causes, bool(failure))))
    if failed := metrics["mpc_failures"]:
        findings.append(
            Verdict("warn", f"{failed} of the MPC's solves failed, and the clipped LQR flew in their place.")
        )
    return combined(*findings)


def with_crashes_first(verdict: Verdict, controller: str, runs: Mapping[str, Run]) -> Verdict:
    """A compared flight's verdict, after a sentence on who crashed, if any did."""
    failures = {
        CONTROLLERS[name]: min((event for event in run.events if event.kind == "failure"), default=None)
        for name, run in runs.items()
    }
    lost = [
        f"the {name} {'crashes' if event.label == 'Crash' else 'loses control'} at {event.time:.1f} s"
        for name, event in failures.items()
        if event
    ]
    if not lost:
        return verdict
    survivors = [f"the {name}" for name, event in failures.items() if not event]
    rest = f", and {listed(survivors)} {'stays' if len(survivors) == 1 else 'stay'} up" if survivors else ""
    own = Verdict(verdict.level, f"With the {CONTROLLERS[controller]}: {verdict.text}")
    return combined(Verdict("warn", f"T{listed(lost)[1:]}{rest}."), own)


def _blame(params: ArenaParams, causes: Sequence[tuple[str, ...]], is_lost: bool) -> str:
    world = params.shown_world
    if len(causes[0]) > 1:
        return "No one thing causes it: the flight is good in the nominal world, and fails with these errors together."
    named = [
        _CAUSES[name].format(getattr(world, name) * (1000 if name in ("lag_s", "delay_s") else 1)) for (name,) in causes
    ]
    if causes[0] == ("wind_m_s",) and params.controller == Controller.PID and not is_lost:
        return f"The cause is {named[0]}. More Position Ki would learn to lean into it sooner."
    if len(named) == 1:
        return f"The cause is {named[0]}: without it, the same flight is good."
    return f"The cause is {named[0]}, together with {named[1]}: without either, the same flight is good."


def _stable(params: ArenaParams) -> str:
    """Nothing is known of the stability of a user's own controller."""
    return "Still flying" if params.controller == Controller.FUNCTION else "Stable"


def _is_optimal(params: ArenaParams, loop: str) -> bool:
    """Whether the LQR or MPC has most of this outer loop."""
    return (params.config.climb_authority if loop == "altitude" else params.config.level_authority) > 0.5


def _remedy(params: ArenaParams, analysis: Analysis) -> str:
    """What would help the worst loop."""
    worst = analysis.worst
    group = next(name.group for name, loop in analysis.loops.items() if loop is worst)
    label, outer = group.capitalize(), group in OUTER_GROUPS
    if group in (Group.ANGLE, Group.HEADING):
        return f"lower {label} Kp"
    if outer and _is_optimal(params, group):
        return "raise R"
    kp, ki, kd = params.gains.pid(group)
    crossover = worst.margins.crossover_rad_s
    if crossover is None:
        return f"lower {label} Kd" if kd else f"lower {label} Kp"
    if outer and kd * crossover < kp:
        return f"raise {label} Kd or lower its Kp"
    if ki > 0.3 * kp * min(kd if outer else math.inf, crossover):
        return f"lower {label} Ki or raise its Kp"
    return f"lower {label} Kd" if kd * crossover > 2 * kp else f"lower {label} Kp"


def _ends_in_a_hover(params: ArenaParams) -> bool:
    """Whether the target has long stood still when the flight ends."""
    trips = params.mission.trips()
    return max(due for _, due in trips) <= params.duration if trips else params.path == "step"


def _arrival_s(params: ArenaParams, signals: Mapping[str, Array]) -> float | None:
    """When the craft comes within the tolerance of the last place that it is sent to, for good."""
    arrived = settling_time(signals["time"], signals["distance"], params.tolerance, last_upset(params))
    return None if arrived is None else max(arrived, params.trips[-1][0])


def _blown_away(params: ArenaParams, signals: Mapping[str, Array]) -> Verdict | None:
    world, most = params.shown_world, math.tan(params.config.tilt_max_rad)
    downwind = np.array([math.cos(world.wind_direction_rad), math.sin(world.wind_direction_rad)])
    demand, velocity = (np.array([signals[prefix + axis][-1] for axis in "xy"]) for prefix in ("demand_", "v"))
    leans_fully = -demand @ downwind > 0.95 * most * (GRAVITY + signals["demand_z"][-1])
    drifts = world.wind_m_s and leans_fully and velocity @ downwind > 0 and _ends_in_a_hover(params)
    if drifts or world.wind_n > params.nominal_vehicle.weight_n * world.mass * most:
        return Verdict("bad", "Blown away: the wind is stronger than the tilt limit lets the craft push back.")
    return None


def _astray(params: ArenaParams, flown: FlightBatch) -> Verdict | None:
    """What would make this a bad one among random worlds."""
    if (strayed := math.sqrt(flown.final("late_error")[0])) > params.tolerance:
        return Verdict(
            "warn", f"{_stable(params)}, but up to {strayed:.2f} m from the target in the second half of the flight."
        )
    if (share := flown.final("late_saturation")[0] / (flown.time[-1] / 2)) > SATURATED_SHARE:
        return Verdict(
            "warn", f"{_stable(params)}, but its motors are at a limit for {100 * share:.0f} % of the second half."
        )
    return None


def _unsettled(params: ArenaParams, signals: Mapping[str, Array], metrics: Mapping[str, Any]) -> Verdict | None:
    time, distance = signals["time"], signals["distance"]
    late_gusts = [start for start in params.gust_at if time[-1] - RECOVERY_S < start < time[-1]]
    if params.trips:
        settled = _arrival_s(params, signals) is not None
    # An estimate never comes to rest, so it is judged as a moving path is.
    elif params.path != "step" or params.estimator:  # Without a late gust, `_astray` has judged the end.
        settled = not late_gusts or settling_time(time, distance, params.tolerance, last_upset(params)) is not None
    elif overshoots(params, signals):
        settled = metrics["settling_time"] is not None and distance[-1] <= params.tolerance
    else:
        settled = settling_time(time, distance, min(STILL_M, params.tolerance), last_upset(params)) is not None
    if settled:
        return None
    since = f" The gust at {late_gusts[-1]:g} s leaves it little time to recover." if late_gusts else ""
    return Verdict(
        "warn", f"{_stable(params)}, but not settled when the flight ends, {distance[-1]:.2f} m away.{since}"
    )


def _turned_away(params: ArenaParams, signals: Mapping[str, Array]) -> Verdict | None:
    error = heading_error_deg(params, signals)
    if settling_time(signals["time"], error, ON_HEADING_DEG, last_upset(params)) is not None:
        return None
    text = f"{_stable(params)}, but its heading has not settled when the flight ends, {abs(error[-1]):.0f}° off."
    return Verdict("warn", text)


def _failure(params: ArenaParams, flown: FlightBatch, analysis: Analysis, has_limits: bool) -> Verdict | None:
    crashed_at, diverged_at = flown.final("crashed_at")[0], flown.final("diverged_at")[0]
    world, happened = params.shown_world, ""
    if diverged_at < math.inf:
        happened = f"Out of control: the flight ends at {diverged_at:.1f} s. "
    elif crashed_at < math.inf:
        happened = f"Crashes at {crashed_at:.1f} s. "
    if params.nominal_vehicle.thrust_to_weight * world.thrust <= world.mass:
        return Verdict("bad", f"{happened}The motors cannot lift this much weight.")
    if has_limits and params.thrust_max_g * world.thrust <= world.mass:
        return Verdict("bad", f"{happened}The thrust limit is too low to lift this much weight: raise it.")
    if analysis.unstable:
        return Verdict(
            "bad", f"{happened}The {analysis.worst.label.lower()} loop is unstable: {_remedy(params, analysis)}."
        )
    if idle := [loop.label.lower() for loop in analysis.loops.values() if loop.margins.status is Status.NO_FEEDBACK]:
        return Verdict("bad" if happened else "warn", f"{happened}The {idle[0]} loop has no feedback: give it some Kp.")
    heights = [z for time, *_, z in params.trips if time < min(crashed_at, diverged_at)]
    if happened and (heights[-1] <= GROUND if heights else params.path == "step" and params.target_z <= GROUND):
        return Verdict("bad", f"{happened}The target is on the ground, and it arrives there too fast for a landing.")
    if happened:
        if params.controller == Controller.FUNCTION:
            own = f"The {_arenas_loop(analysis)}s are stable near hover. " * bool(analysis.every_loop)
            return Verdict("bad", f"{happened}{own}Your controller is not analysed.")
        return Verdict("bad", f"{happened}Every loop is stable near hover, but this flight asks for more than that.")
    return None


def _flaw(
    params: ArenaParams,
    signals: Mapping[str, Array],
    metrics: Mapping[str, Any],
    analysis: Analysis,
    without_gusts: Mapping[str, float],
) -> Verdict | None:
    margin, overshoot = metrics["phase_margin_deg"], max(without_gusts.values(), default=metrics["overshoot_pct"])
    if params.controller == Controller.MPC and params.mpc_authority and signals["target_z"][-1] < params.mpc_floor:
        return Verdict("warn", f"The target is under the MPC's floor of {params.mpc_floor:g} m, which holds it up.")
    if overshoot is not None and overshoot > 10 + _jitter_pct(params):
        passed = without_gusts or overshoots(params, signals)
        loop = "altitude" if passed.get("z") == overshoot else "position"
        kp, ki, kd = params.gains.pid(loop)
        if params.controller == Controller.FUNCTION:
            remedy = ""
        elif loop == "position" and (params.shown_world.wind_m_s or params.shown_world.wind_n):
            remedy = "the wind carries it until it has learnt to lean"
        elif _is_optimal(params, loop):
            remedy = "raise Q velocity"
        elif kd * kd < 2.6 * kp:  # a damping ratio under 0.8
            remedy = f"raise {loop.capitalize()} Kd"
        else:
            remedy = f"lower {loop.capitalize()} Ki" if ki > 0.15 * kp * kd else ""
        subject = "Without the gust it overshoots" if without_gusts else "Overshoots"
        return Verdict("warn", f"{subject} {overshoot:.0f} % in {loop}" + (f": {remedy}." if remedy else "."))
    if margin is not None and margin < 44.5:
        thin = f"The {analysis.worst.label.lower()} loop has only {margin:.0f}° of phase margin"
        return Verdict("warn", f"{thin}: {_remedy(params, analysis)}.")
    return None


def _jitter_pct(params: ArenaParams) -> float:
    """How much overshoot the estimate's own unrest can pass for."""
    sizes = (abs(target - start) for start, target in steps_of(params).values())
    smallest = min((size for size in sizes if size >= LEAST_STEP), default=math.inf)
    return 100 * params.estimator * params.sensor_errors * JITTER_M / smallest


def _arenas_loop(analysis: Analysis) -> str:
    """What to call the loops that were judged, which a user's own are not."""
    if Group.ALTITUDE.loops[0] in analysis.every_loop:
        return "loop"
    return "attitude loop" if Group.HEADING.loops[0] in analysis.every_loop else "rate loop"


def _after_the_truth(params: ArenaParams, flown: FlightBatch, signals: Mapping[str, Array], seen: Verdict) -> Verdict:
    """Where the craft really is, and then the verdict on what its controller could see."""
    drift, away = math.sqrt(flown.final("drift")[0]), signals["distance"][len(signals["time"]) // 2 :].max()
    lost_gps = min(params.gps_dropout_at, default=math.inf) < params.duration
    truth = Verdict(
        "warn" if drift > MOST_DRIFT_M or (lost_gps and away > params.tolerance) else "good",
        f"{'Without GPS, its' if lost_gps else 'Its'} estimate drifts up to {drift:.2f} m, and it is really up to "
        f"{away:.2f} m from the target in the second half.",
    )
    if seen.level == "bad":
        return combined(seen, truth)
    return combined(truth, Verdict(seen.level, f"As the controller sees it: {seen.text}"))


def _praise(
    params: ArenaParams, signals: Mapping[str, Array], metrics: Mapping[str, Any], analysis: Analysis, strayed_m: float
) -> Verdict:
    loops, error = _arenas_loop(analysis), metrics["control_error" if params.estimator else "rms_error"]
    margin = metrics["phase_margin_deg"]
    spare = "" if margin is None else f", and every {loops} has at least {margin:.0f}° of phase margin"
    if params.trips:
        near = f"within {params.tolerance:g} m of the last place that it is sent to"
        return Verdict("good", f"From {_arrival_s(params, signals):.1f} s on it stays {near}{spare}.")
    if params.estimator and params.path == "step":
        return Verdict("good", f"Holds within {strayed_m:.2f} m of the target in the second half{spare}.")
    if metrics["settling_time"] is None:
        return Verdict("good", f"Keeps {error:.2f} m from the target (RMS){spare}.")
    overshoot = "" if metrics["overshoot_pct"] is None else f" with {metrics['overshoot_pct']:.0f} % overshoot"
    return Verdict("good", f"Settles in {metrics['settling_time']:.1f} s{overshoot}{spare}.")


def worlds_verdict(survey: MonteCarloResult) -> Verdict:
    """How many random worlds are good, how the others fail, and with which effects."""
    count = len(survey.outcome)
    low, high = (100 * end for end in confidence_interval(survey.good, count))
    level = count_verdict(survey.good, count).level
    text = f"{survey.good:,} of {count:,} worlds are good (95 % interval: {low:.1f} to {high:.1f} %)."
    if survey.good == count:
        return Verdict(level, text)
    tally = np.bincount(survey.outcome, minlength=len(OUTCOMES))
    failures = "; ".join(
        f"{outcome} ({found:,})" for outcome, found in zip(OUTCOMES[1:], tally[1:], strict=True) if found
    )
    named = [
        f"{'high' if cause.failing_high > cause.failing_low else 'low'} {EFFECTS[cause.effect].lower()}"
        for cause in survey.causes()
        if cause.significant
    ]
    if named:
        why = f"They come mostly with {listed(named[:2])}."
    elif survey.good:
        why = "No single effect stands out."
    else:
        why = "None is good, so look to the tune, the flight or the tolerance rather than to any one effect."
    return Verdict(level, f"{text} Failures: {failures}. {why}")
