"""One arena run: the flight, its margins and, when asked for, its rivals and its random worlds."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from quadlab.analysis.hover import Analysis, analyse
from quadlab.base import progress
from quadlab.base.numeric import Array
from quadlab.base.params import InputError
from quadlab.base.result import Event, Run, combined
from quadlab.flight.mission import GPS_DROPOUT_S, GUST_S, Mission
from quadlab.flight.mpc import Plans
from quadlab.flight.mpc_problem import LIMITS
from quadlab.flight.outer import Command, FunctionController, sampled_path
from quadlab.flight.sampling import count_verdict
from quadlab.flight.simulator import FlightBatch, Simulator
from quadlab.flight.worlds import PERCENTILES, MonteCarloResult, culprits, draws_for, survey, survey_under
from quadlab.flight.worlds import judge as judge_worlds
from quadlab.labs.arena.metrics import WORLD_METRICS, measure, overshoots, world_metrics
from quadlab.labs.arena.params import MOST_WORLDS, MPC_AT_LIMITS, THROUGH_WAYPOINTS, ArenaParams
from quadlab.labs.arena.signals import UNITS, as_steered, read_signals
from quadlab.labs.arena.verdict import judge, with_crashes_first
from quadlab.labs.lab import cached_run
from quadlab.model.config import Controller
from quadlab.model.names import ANGLE_LOOPS, RATE_LOOPS
from quadlab.workflow.tune import CONTROLLERS

MOST_WORK_ON_A_CAUSE = 5_000_000  # steps
MOST_OWN_WORLDS = 10_000  # under a user's controller. A vectorized one has them all in memory at once.
_LOOPS_BELOW = {  # the arena's own loops that still fly under each kind of command
    **dict.fromkeys((Command.ACCELERATION, Command.ATTITUDE), (*RATE_LOOPS.values(), *ANGLE_LOOPS.values())),
    Command.RATES: tuple(RATE_LOOPS.values()),
    **dict.fromkeys((Command.WRENCH, Command.MOTORS), ()),
}
RIVAL_SIGNALS = ("time", "x", "y", "z", "qw", "qx", "qy", "qz", "distance")


class Detail(NamedTuple):
    analysis: Analysis
    survey: MonteCarloResult | None
    rivals: dict[str, "ArenaRun"]  # by controller, this flight's own included
    share_at_limits: float  # of the MPC's plans


ArenaRun = Run[ArenaParams, Detail]


def simulate(params: ArenaParams) -> ArenaRun:
    if not (params.compare or params.worlds):
        return _one_flight(params, params.mission)
    names = [*CONTROLLERS] if params.compare else [params.controller]
    alone = [replace(params, controller=name, compare=False, worlds=0) for name in names]
    amounts = [*map(params.flight_work, names)]
    flights_end = sum(amounts) / params.work()
    with progress.part(0, flights_end):
        runs: dict[str, Any] = dict(
            zip(names, progress.in_turn(alone, partial(cached_run, simulate), amounts), strict=True)
        )
    with progress.part(flights_end, 1):
        worlds = fly_worlds(params)
    run = replace(runs[params.controller], params=params)
    run = _with_rivals(run, runs) if params.compare else run
    return _with_worlds(run, worlds) if worlds else run


def worlds_within(most_work: float, run: ArenaRun, pinned: ArenaRun | None = None) -> int:
    """How many random worlds fit in this much work, beside this flight, its rivals and a pinned run. At least one."""

    def work(flight: ArenaRun) -> float:
        params = flight.params
        return params.flight_work(params.controller) * (1 + (MPC_AT_LIMITS - 1) * flight.detail.share_at_limits)

    flights = [*(run.detail.rivals.values() or [run]), *([pinned] if pinned else [])]
    return max(1, min(MOST_WORLDS, int((most_work - sum(map(work, flights))) / work(run))))


def simulate_with(
    params: ArenaParams,
    path: Callable[..., Any] | None,
    controller: Callable[..., Any] | None,
    command: Command = Command.ACCELERATION,
    vectorized: bool = False,
) -> ArenaRun:
    """A run along a user's own path, under their own controller, or both. It starts where the path does."""
    if params.compare:
        raise InputError("compare cannot be flown with a path or a controller of your own")
    if controller and params.worlds > MOST_OWN_WORLDS:
        raise InputError(f"worlds: at most {MOST_OWN_WORLDS:,} can be flown under a controller of your own")
    mission, own = params.mission, None
    if path:
        trajectory = sampled_path(path, params.duration)
        x, y, z = trajectory.rows[0, :3].tolist()
        mission, params = replace(mission, trajectory=trajectory, start=(x, y, z)), replace(params, path="function")
    if controller:
        params = replace(params, controller=Controller.FUNCTION.value, mpc_authority=1.0)
        own = FunctionController(controller, command, vectorized, params.config, mission)
    run = _one_flight(params, mission, own)
    if not params.worlds:
        return run
    draws = draws_for(params.ranges, params.worlds, params.seed)
    return _with_worlds(run, survey_under(own, params.config, mission, params.base_world, draws, params.tolerance))


def _one_flight(params: ArenaParams, mission: Mission, outer: FunctionController | None = None) -> ArenaRun:
    config, world = params.config, params.shown_world
    flights = Simulator(config, mission, outer=outer)
    flown_by = 1.0 if world == config.vehicle.world() else 0.5  # In any other world, a failure has a cause to look for.
    with progress.part(0, flown_by):
        flown = flights.fly(world)
    signals, analysis = read_signals(flights, flown, world), analyse(config, world)
    analysis = analysis.only(_LOOPS_BELOW[outer.command]) if outer else analysis
    metrics, reasons = measure(params, flown, signals, analysis)

    causes = []
    if flown_by < 1 and outer is None and judge_worlds(flown, params.tolerance)[0][0]:
        most_flights = max(1, int(MOST_WORK_ON_A_CAUSE / params.flight_work(params.controller)))
        with progress.part(flown_by, 1):
            causes = culprits(flights, world, params.tolerance, most_flights)

    without_gusts: Mapping[str, float] = {}
    if params.is_step and params.gust_at and metrics["overshoot_pct"] is None and not (outer or params.failure):
        calm = Simulator(config, replace(mission, gust_times=()))
        with progress.part(1, 1):
            calm_signals = as_steered(read_signals(calm, calm.fly(world), world), params.estimator)
        without_gusts = overshoots(replace(params, gust_at=()), calm_signals)

    impacts = _impacts(flown, signals["time"][-1])
    events = [Event(time, "Gust") for time in params.gust_at if time < signals["time"][-1]]
    dropouts = [time for time in params.gps_dropout_at if params.estimator and time < signals["time"][-1]]
    events += [Event(time, "No GPS", lasts=GPS_DROPOUT_S) for time in dropouts]
    if params.failure and params.failure.time < signals["time"][-1]:
        events.append(Event(params.failure.time, f"M{params.failure.motor} stops"))
    events += [Event(time, "Crash", "failure") for time, _ in impacts[:5]]
    if metrics["diverged"]:
        events.append(Event(float(signals["time"][-1]), "Out of control", "failure"))
    return Run(
        params=params,
        signals=signals,
        units=UNITS,
        metrics=metrics,
        reasons=reasons,
        verdict=judge(
            params, flown, signals, metrics, analysis, causes, without_gusts, outer.command if outer else None
        ),
        events=tuple(events),
        scene=_scene(params, impacts, flown.plans),
        detail=Detail(analysis, None, {}, float(flown.plans.active.any(axis=1).mean()) if flown.plans else 0.0),
    )


def _with_rivals(run: ArenaRun, runs: dict[str, ArenaRun]) -> ArenaRun:
    """Add the other controllers' flights. Only what a comparison shows is kept, so that the run stays small."""
    rivals = {
        name: replace(one, signals={signal: one.signals[signal] for signal in RIVAL_SIGNALS}, scene={})
        for name, one in runs.items()
    }
    distances = {f"distance_{name}": (one.signals["time"], one.signals["distance"], "m") for name, one in runs.items()}
    verdict = with_crashes_first(run.verdict, run.params.controller, runs)
    return replace(_with_signals(run, distances), verdict=verdict, detail=run.detail._replace(rivals=rivals))


def fly_worlds(params: ArenaParams) -> MonteCarloResult | None:
    if not params.worlds:
        return None
    config, mission = params.config, params.mission
    return survey(config, mission, params.base_world, params.ranges, params.worlds, params.seed, params.tolerance)


def _with_worlds(run: ArenaRun, worlds: MonteCarloResult) -> ArenaRun:
    envelopes = {
        f"worlds_{signal}_p{percentile}": (worlds.time, values, UNITS[signal])
        for signal, envelope in worlds.envelope.items()
        for percentile, values in zip(PERCENTILES, envelope, strict=True)
    }
    return replace(
        _with_signals(run, envelopes),
        metrics={**run.metrics, **world_metrics(worlds)},
        reasons={name: reason for name, reason in run.reasons.items() if name not in WORLD_METRICS},
        verdict=combined(run.verdict, count_verdict(worlds.good, run.params.worlds)),
        detail=run.detail._replace(survey=worlds),
    )


def _with_signals(run: ArenaRun, more: Mapping[str, tuple[Array, Array, str]]) -> ArenaRun:
    """Each is given as its own times, its values and its unit. One that ends early keeps its last value."""
    signals = {name: np.interp(run.signals["time"], time, values) for name, (time, values, _) in more.items()}
    units = {name: unit for name, (_, _, unit) in more.items()}
    return replace(run, signals={**run.signals, **signals}, units={**run.units, **units})


def _impacts(flown: FlightBatch, until: float) -> list[tuple[float, float]]:
    """Each crash's time (s) and m·|v|² (J)."""
    times, first = np.unique(flown.signal("impact_at"), return_index=True)
    return [
        (float(at), float(flown.signal("impact")[i])) for at, i in zip(times, first, strict=True) if 0 < at <= until
    ]


def _scene(params: ArenaParams, impacts: list[tuple[float, float]], plans: Plans | None) -> dict[str, Any]:
    vehicle, world = params.nominal_vehicle, params.shown_world
    scene = {
        "name": vehicle.name,
        "controller": CONTROLLERS.get(params.controller, "Your controller"),
        "rotors": [  # forward and left (m), the sign of its yaw torque, and its deck
            (-pitch, roll, rotor.spin, rotor.deck)
            for (_, roll, pitch, _), rotor in zip(vehicle.effectiveness.T.tolist(), vehicle.frame.rotors, strict=True)
        ],
        "failure": params.failure and params.failure._asdict(),
        "propRadius": vehicle.prop_diameter_m / 2,
        "weight": float(vehicle.weight_n * world.mass),
        "thrustMax": float(vehicle.thrust_max_n * world.thrust),
        "wind": [
            world.wind_m_s * math.cos(world.wind_direction_rad),
            world.wind_m_s * math.sin(world.wind_direction_rad),
        ],
        "heading": params.mission.heading_rad,
        "moving": params.path != "step",
        "waypoints": [point[1:] for point in params.waypoints] if params.path in THROUGH_WAYPOINTS else None,
        "trips": params.trips,
        "gusts": params.mission.gusts() if params.gust_force else [],
        "gustForce": params.gust_force,
        "gustLasts": GUST_S,
        "impacts": impacts,
    }
    if plans:
        every = max(1, len(plans.time) // 250)
        path = plans.path[::every, 1::2]
        scene["mpc"] = {
            "dt": float(plans.time[1] * every),
            "points": path.shape[1],
            "path": path.ravel(),
            "limits": [*LIMITS, "failed"],
            "active": np.column_stack([plans.active, plans.failed])[::every] @ 2.0 ** np.arange(len(LIMITS) + 1),
            "floor": params.mpc_floor,
        }
    return scene
