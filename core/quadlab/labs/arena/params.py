"""The arena's parameters. Each group is a class: the tune, the flight, the world, and how they are tried."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from quadlab.base.cache import cached
from quadlab.base.numeric import clamp
from quadlab.base.params import (
    DERIVED,
    InputError,
    Number,
    Params,
    Settings,
    after_the_end,
    choice,
    integer,
    number,
    span,
    switch,
    timed_item,
    timed_points,
    times,
)
from quadlab.flight.mission import GPS_DROPOUT_S, Mission, MotorFailure
from quadlab.flight.trajectories import Lap, MinimumSnap, Step, Trajectory, Waypoints
from quadlab.flight.worlds import Ranges, draws_for, varied
from quadlab.model.gains import AXES, significant
from quadlab.model.names import CASCADES, OUTER_GROUPS, Group
from quadlab.model.vehicle import Span, Vehicle, World
from quadlab.sim import MOST_ROTORS
from quadlab.workflow.tune import CONTROLLERS, TuneParams, flown_vehicle

LONGEST_S = 60
MOST_STEPS = 240_000  # duration × rate
MOST_WORLDS = 100_000
MOST_WORK = 1_000_000_000  # steps over all worlds: about two minutes
MOST_WORK_ON_SITE = 50_000_000  # about five seconds
MPC_WORK_PER_S = 50_000  # What a second of MPC flight may cost, in steps, at the default horizon.
MPC_AT_LIMITS = 10  # how many times that it costs while a limit is reached

PATHS = {
    "step": "Step",
    "circle": "Circle",
    "figure-eight": "Figure eight",
    "waypoints": "Waypoints",
    "minimum-snap": "Minimum snap",
}
THROUGH_WAYPOINTS = ("waypoints", "minimum-snap")
SHORTEST_SMOOTH_LEG_S = 0.1
REACH_M = 50  # of a target
AFTER_A_FAILURE_S = 6
AFTER_A_GUST_S = 5
MOST_TRIPS = 100
LOWEST_TAP_M = 0.4  # A craft that overshoots a lower place would hit the ground.
_TIMED_PLACE = {"t": (0, LONGEST_S), "x": (-REACH_M, REACH_M), "y": (-REACH_M, REACH_M), "z": (0, REACH_M)}
_SQUARE = ((2.5, 2.0, 0.0, 2.0), (5.0, 2.0, 2.0, 2.0), (7.5, 0.0, 2.0, 2.0))
# In newtons or milliseconds, or from the vehicle's own uncertainty. They would be wrong for another craft.
SIZED_TO_THE_CRAFT = (
    *("wind", "turbulence", "gust_force", "motor_lag_ms", "delay_ms"),
    *(f"range_{effect}" for effect in Ranges._fields if effect != "noise"),
)


def _range(label: str, high: float) -> Span:
    help = "The random worlds draw this from the range, as a multiple of its value in the flight above."
    return span(DERIVED, 0.1, 5, label, help, unit="×", step=0.05, slider=(0.1, high))


@dataclass(frozen=True, kw_only=True)
class FlightParams(Params):
    """What the craft is asked to do."""

    path: str = choice("step", PATHS, "Path", "A moving path starts at the craft. A lap runs at the target's height.")
    start_z: float = number(1, 0, 50, "Start height", "The flight starts in a hover here.", unit="m", slider=(0, 20))
    target_x: float = number(2, -50, 50, "Target x", "Forward of the start.", unit="m", slider=(-10, 10))
    target_y: float = number(2, -50, 50, "Target y", "Left of the start.", unit="m", slider=(-10, 10))
    target_z: float = number(3, 0, 50, "Target height", "Above the ground.", unit="m", slider=(0, 20))
    target_yaw_deg: float = number(0, -180, 180, "Target heading", "Positive turns the nose left.", unit="°", step=5)
    path_size: float = number(2, 0.2, 20, "Path radius", "Half of the path's width.", unit="m", slider=(0.2, 8))
    lap_time: float = number(8, 2, 60, "Lap time", "Once around the path.", unit="s", slider=(2, 20), step=0.5)
    waypoints: tuple[tuple[float, ...], ...] = timed_points(
        _SQUARE,
        _TIMED_PLACE,
        "Waypoints",
        "The target reaches each at its time. It goes straight there and stops, or with minimum snap curves through.",
    )
    go_to: tuple[tuple[float, ...], ...] = timed_points(
        (),
        _TIMED_PLACE,
        "Sent to",
        "At each time the target leaves its path, jumps to that place and stays. A tap in the picture adds one.",
        most=MOST_TRIPS,
    )
    duration: float = number(10, 0.5, LONGEST_S, "Duration", "How long the flight lasts.", unit="s", step=0.5)
    feedforward: bool = switch(
        False,
        "Feedforward",
        "Tell the PID cascade the path's acceleration and jerk, so that it need not wait for an error.",
    )
    gust_at: tuple[float, ...] = times(LONGEST_S, "Gusts at", "When each gust starts.")


@dataclass(frozen=True, kw_only=True)
class WorldParams(Params):
    """How the truth differs from what the controller believes."""

    wind_speed: float = number(
        0,
        0,
        50,
        "Wind",
        "It blows toward +x, and pushes through the craft's drag.",
        unit="m/s",
        slider=(0, 20),
        step=0.5,
    )
    drag: float = number(
        1, 0, 10, "Drag", "A multiple of the vehicle's. At 0 there is no air.", unit="×", slider=(0, 3), step=0.05
    )
    wind: float = number(0, 0, 500, "Steady push", "A level force toward +x, whatever the craft's speed.", unit="N")
    turbulence: float = number(0, 0, 500, "Turbulence", "A random level push that changes over a second.", unit="N")
    motor_lag_ms: float = number(DERIVED, 0, 500, "Motor lag", "The true time constant of a rotor's speed.", unit="ms")
    delay_ms: float = number(
        DERIVED, 0, 250, "Delay", "The true delay from sensor to motor.", unit="ms", slider=(0, 60), step=0.5
    )
    noise: float = number(
        0,
        0,
        10,
        "Sensor noise",
        "1× is 2 cm, 5 cm/s, 0.5° and 2°/s in each sample. With the estimator, only the gyro's 2°/s is added.",
        unit="×",
        slider=(0, 5),
    )
    mass_error_pct: float = number(
        0, -50, 100, "Mass error", "True mass and inertia, over what the controller believes.", unit="%", step=1
    )
    motor_failure: tuple[float, int] | tuple[()] = timed_item(
        LONGEST_S, "motor", MOST_ROTORS, "Motor failure", "When a motor stops, and which: 2.5:1 stops M1 at 2.5 s."
    )
    failure_told: bool = switch(
        False, "Told of a failure", "The controller learns at once that a motor has stopped, and mixes for the others."
    )
    estimator: bool = switch(
        False,
        "Estimator",
        "The controller sees only an estimate, from a gyro, an accelerometer, a late GPS, a barometer and a compass.",
    )
    sensor_errors: float = number(
        1,
        0,
        10,
        "Sensor errors",
        "A multiple of the noise and bias of the estimator's sensors. 0 is perfect.",
        unit="×",
        slider=(0, 3),
        step=0.1,
    )
    gps_dropout_at: tuple[float, ...] = times(LONGEST_S, "GPS lost at", f"Each dropout lasts {GPS_DROPOUT_S:g} s.")
    world: int = integer(0, 0, MOST_WORLDS, "World shown", "Show this random world's flight. 0 is the usual one.")


@dataclass(frozen=True, kw_only=True)
class ArenaParams(WorldParams, FlightParams, TuneParams):
    gust_force: float = number(DERIVED, 0, 1000, "Gust force", "A level push for 0.5 s.", unit="N")
    compare: bool = switch(False, "Fly PID, LQR and MPC together", "All three meet the same path, gusts and noise.")
    seed: int = integer(0, 0, 2**31 - 1, "Seed", "Picks the noise, turbulence and random worlds.", slider=(0, 50))

    worlds: int = integer(0, 0, MOST_WORLDS, "Random worlds", "How many worlds to fly this tune in.", slider=(0, 1000))
    tolerance: float = number(
        DERIVED, 0.01, 10, "Tolerance", "A good world stays this near the target in the flight's second half.", unit="m"
    )
    range_mass: Span = _range("Mass range", 2)
    range_inertia: Span = _range("Inertia range", 3)
    range_thrust: Span = _range("Thrust range", 2)
    range_lag: Span = _range("Motor lag range", 5)
    range_delay: Span = _range("Delay range", 5)
    range_noise: Span = span((0.0, 1.0), 0, 10, "Noise range", "Added to the sensor noise.", unit="×", slider=(0, 5))
    range_wind: Span = span(DERIVED, 0, 500, "Wind range", "Added to the steady wind, from any side.", unit="N")
    range_drag: Span = _range("Drag range", 3)

    @classmethod
    def derived(cls, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**super().derived(values), **_defaults(flown_vehicle(values)), "tolerance": _usual_tolerance(values)}

    def check(self, most_work: float = MOST_WORK) -> None:
        steps = self.duration * self.rate_hz
        if steps > MOST_STEPS:
            message = f"duration × rate_hz is {steps:,.0f} steps, and the limit is {MOST_STEPS:,}"
            raise InputError(message, ["duration", "rate_hz"])
        for name, points in (("waypoints", self.waypoints), ("go_to", self.go_to)):
            if len({time for time, *_ in points}) < len(points):
                raise InputError(f"{name}: two of them have the same time", [name])
        if self.path == "minimum-snap":
            legs = np.diff(sorted({0.0, *(time for time, *_ in self.waypoints)}))
            if legs.min(initial=math.inf) < SHORTEST_SMOOTH_LEG_S - 1e-9:
                message = f"waypoints: for minimum snap, they must be at least {SHORTEST_SMOOTH_LEG_S:g} s apart"
                raise InputError(message, ["waypoints"])
        if self.motor_failure:
            frame, (time, motor) = self.nominal_vehicle.frame, self.motor_failure
            frame.check_motor(motor, "motor_failure", (time, frame.rotor_count))
        if self.worlds > (most := self.most_worlds(most_work)):
            message = f"worlds: at most {most:,} can be flown with this controller, duration and rate_hz"
            raise InputError(message, ["worlds"], instead={"worlds": most})

    def idle(self) -> Mapping[str, str]:
        flown = set(CONTROLLERS) if self.compare else {self.controller}
        overruled = "pid" not in flown and self.mpc_authority == 1
        flier = f"the {CONTROLLERS[self.controller]}" if self.controller in CONTROLLERS else "your own controller"
        under_full_authority = f"while {flier} has full authority"
        ranges = [f"range_{effect}" for effect in Ranges._fields]
        cases = [
            (flown == {"pid"}, ["mpc_authority"], "while the PID flies alone"),
            ("mpc" not in flown, ["mpc_horizon", "mpc_speed_max", "mpc_floor"], "unless the MPC flies"),
            (
                not self.mpc_authority,
                ["controller", "mpc_horizon", "mpc_speed_max", "mpc_floor"],
                "while the authority is 0",
            ),
            (not self.gust_force, ["gust_at"], "while the gust force is 0"),
            (overruled, ["altitude_kp", "altitude_ki", "altitude_kd"], under_full_authority),
            (
                overruled and self.controller != "lqr",
                ["position_kp", "position_ki", "position_kd"],
                under_full_authority,
            ),
            (self.path not in Lap.SHAPES, ["path_size", "lap_time"], "unless the path is a circle or a figure eight"),
            (self.path not in THROUGH_WAYPOINTS, ["waypoints"], "unless the path is waypoints or minimum snap"),
            (overruled and self.controller != "lqr", ["feedforward"], under_full_authority),
            (self.path == "step", ["feedforward"], "while the target stands still"),
            (not self.estimator, ["sensor_errors", "gps_dropout_at"], "without the estimator"),
            (not self.drag, ["wind_speed"], "while the drag is 0"),
            (self.path in THROUGH_WAYPOINTS, ["target_z"], "on a path of waypoints"),
            (self.path != "step", ["target_x", "target_y"], "on a moving path"),
            (self.path == "function", ["start_z", "target_z"], "on a path of your own"),
            (not self.gust_at, ["gust_force"], "until a gust is thrown"),
            (not self.failure, ["failure_told"], "until a motor stops"),
            (not (self.worlds or self.world), ranges, "without random worlds"),
            (
                not (self.worlds or self.world or self.noise or self.turbulence or self.estimator),
                ["seed"],
                "without noise, turbulence, the estimator or random worlds",
            ),
        ]
        idle = {name: why for applies, names, why in cases if applies for name in names}
        late = [time for time, *_ in self.waypoints if time > self.duration]
        moments = {"gust_at": self.gust_at, "waypoints": late, "motor_failure": self.motor_failure[:1]}
        moments |= {"gps_dropout_at": self.gps_dropout_at, "go_to": [time for time, *_ in self.go_to]}
        return after_the_end(moments, self.duration) | idle

    def reaches(self) -> Mapping[str, float]:
        return _reaches(self.vehicle, self.firmware, self.first_flight)

    def flight_work(self, controller: str) -> float:
        """What one flight under this controller costs, in steps."""
        planning = MPC_WORK_PER_S * max(1.0, self.mpc_horizon / 2) ** 2 if controller == "mpc" else 0
        return self.duration * (self.rate_hz + planning)

    def work(self) -> float:
        """What the whole run costs, in steps: its flight, its rivals and its random worlds."""
        flights = sum(map(self.flight_work, CONTROLLERS if self.compare else [self.controller]))
        return flights + self.worlds * self.flight_work(self.controller)

    def most_worlds(self, most_work: float) -> int:
        return min(MOST_WORLDS, int(most_work / self.flight_work(self.controller)))

    @property
    def failure(self) -> MotorFailure | None:
        """The motor failure, if there is one before the flight ends."""
        return (
            MotorFailure(*self.motor_failure) if self.motor_failure and self.motor_failure[0] < self.duration else None
        )

    @property
    def trips(self) -> tuple[tuple[float, ...], ...]:
        """Those of `go_to` that come before the flight ends."""
        return tuple(point for point in self.go_to if point[0] < self.duration)

    @property
    def is_step(self) -> bool:
        """Whether the target stands in one place for the whole flight."""
        return self.path == "step" and not self.trips

    @property
    def upsets(self) -> tuple[float, ...]:
        """When the craft is hit by a gust, loses a motor or its GPS, or is sent elsewhere."""
        gusts = (time for time in self.gust_at if time < self.duration and self.gust_force)
        dropouts = (time for time in self.gps_dropout_at if time < self.duration and self.estimator)
        return *gusts, *dropouts, *(self.failure or ())[:1], *(time for time, *_ in self.trips)

    @property
    def trajectory(self) -> Trajectory:
        if self.path == "step":
            return Step((self.target_x, self.target_y, self.target_z))
        if self.path == "waypoints":
            return Waypoints(self.waypoints, self.start_z)
        if self.path == "minimum-snap":
            return MinimumSnap(self.waypoints, self.start_z)
        return Lap(self.path, self.start_z, self.target_z, self.path_size, self.lap_time)

    @property
    def mission(self) -> Mission:
        return Mission(
            trajectory=self.trajectory,
            start=(0.0, 0.0, self.start_z),
            heading_rad=math.radians(self.target_yaw_deg),
            go_to=self.trips,
            gust_times=self.gust_at,
            gust_n=self.gust_force,
            failure=self.failure,
            failure_is_told=self.failure_told,
            has_feedforward=self.feedforward and self.path != "step",
            has_estimator=self.estimator,
            gps_dropouts=self.gps_dropout_at,
            duration_s=self.duration,
        )

    @property
    def ranges(self) -> Ranges:
        return Ranges(*(getattr(self, f"range_{effect}") for effect in Ranges._fields))

    @property
    def base_world(self) -> World:
        return World(
            lag_s=self.motor_lag_ms / 1000,
            delay_s=self.delay_ms / 1000,
            mass=1 + self.mass_error_pct / 100,
            inertia=1 + self.mass_error_pct / 100,
            noise=self.noise,
            wind_n=self.wind,
            turbulence_n=self.turbulence,
            seed=self.seed,
            wind_m_s=self.wind_speed,
            drag=self.drag,
            sensor_errors=self.sensor_errors,
        )

    @cached_property
    def shown_world(self) -> World:
        if not self.world:
            return self.base_world
        return varied(
            self.nominal_vehicle, self.base_world, draws_for(self.ranges, self.world, self.seed), self.world - 1
        )


def with_trip(params: ArenaParams, time: float, place: Sequence[float]) -> dict[str, Any]:
    """The settings that send the craft to a place at this time, and make the flight long enough to arrive.

    Any later trip goes, since it would call the craft away again.
    """
    x, y, z = (round(clamp(value, -REACH_M, REACH_M), 2) for value in place)
    if (trip := (time, x, y, max(z, LOWEST_TAP_M))) in params.go_to:  # One tap can reach the server twice.
        return {"go_to": params.go_to, "duration": params.duration}
    go_to = (*(point for point in params.go_to if point[0] < time), trip)
    _, due = replace(params.mission, go_to=go_to).trips()[-1]
    return {"go_to": go_to, "duration": _lasting(params, due + 1)}


def with_gust(params: ArenaParams, time: float) -> dict[str, Any]:
    """The settings that throw a gust at this time, and show what comes of it.

    Unless a force has been chosen, a first gust is as strong as the craft's weight, and moves it by about 1.5 m.
    """
    changes = {"gust_at": sorted({*params.gust_at, time}), "duration": _lasting(params, time + AFTER_A_GUST_S)}
    if params.gust_at or "gust_force" in params.settings():
        return changes
    strongest = cast(Number, params.declared()["gust_force"]).high
    return changes | {"gust_force": min(significant(params.nominal_vehicle.weight_n, 2), strongest)}


def _lasting(params: ArenaParams, until: float) -> float:
    return max(params.duration, min(math.ceil(until), LONGEST_S))


def with_motor_stopped(params: ArenaParams, time: float) -> dict[str, Any]:
    """The settings that stop a motor at this time, M1 unless another is named, and show what comes of it."""
    motor = params.motor_failure[1] if params.motor_failure else 1
    return {"motor_failure": (time, motor), "duration": _lasting(params, time + AFTER_A_FAILURE_S)}


def duration_for(params: ArenaParams, arrival_s: float) -> float:
    """The flight's duration, lengthened if need be to show the craft arriving at a waypoint."""
    return max(params.duration, min(arrival_s + 2, LONGEST_S))


def only_the_tune(raw: Settings) -> tuple[dict[str, Any], list[str]]:
    """Of some arena settings, those that belong to a tune, and a warning for each of the others."""
    settings = ArenaParams.parse(raw)
    instead = dict.fromkeys(
        ("motor_lag_ms", "delay_ms"), "; give the vehicle this figure, in its file or its custom: text"
    )
    unused = [name for name in settings if name not in TuneParams.declared()]
    warnings = [
        f"{name} is not used, since it belongs to a flight and not to a tune{instead.get(name, '')}" for name in unused
    ]
    return {name: value for name, value in settings.items() if name not in unused}, warnings


@cached(megabytes=0.5)
def _defaults(vehicle: Vehicle) -> Mapping[str, Any]:
    return {
        **{f"range_{effect}": ends for effect, ends in vehicle.uncertainty._asdict().items()},
        "range_drag": vehicle.air.range,
        "range_wind": (0.0, significant(0.05 * vehicle.weight_n, 2)),
        "gust_force": significant(0.5 * vehicle.weight_n, 2),
        "motor_lag_ms": significant(1000 * vehicle.motor_lag_s, 6),
        "delay_ms": significant(1000 * vehicle.flight_controller.delay_s, 6),
    }


def _usual_tolerance(values: Mapping[str, Any]) -> float:
    """A craft that never moves is within a metre of a small path, so there the tolerance goes with the path's size."""
    size = values["path_size"]
    if values["path"] in THROUGH_WAYPOINTS:
        size = max(math.dist(point[1:], (0, 0, values["start_z"])) for point in values["waypoints"] or [(0,) * 4])
    return 0.5 if values["path"] == "step" else clamp(significant(size / 2, 2), 0.1, 1.0)


@cached(megabytes=0.3)
def _reaches(vehicle: str, firmware: str, first_flight: bool) -> Mapping[str, float]:
    """Forces go with the weight. A default Ki is small on purpose, and its slider reaches far enough to show why."""
    tune = TuneParams.build({"vehicle": vehicle, "firmware": firmware, "first_flight": first_flight})
    weight, pids = (
        tune.nominal_vehicle.weight_n,
        {loop: tune.gains.pid(loop) for loop in ("altitude", "position", *AXES)},
    )
    forces = {"gust_force": 2 * weight, "wind": weight / 2, "turbulence": weight / 4}
    return forces | {Group(loop).gains[1]: 10 * ki or kp for loop, (kp, ki, _) in pids.items()}


def _loop_gains() -> dict[str, tuple[str, ...]]:
    """What moves each loop's poles: its own gains, then those of the loops inside it, then the plant."""
    found: dict[str, tuple[str, ...]] = {}
    for loops in CASCADES.values():
        gains: tuple[str, ...] = ("motor_lag_ms", "delay_ms", "mass_error_pct")
        for loop in loops:
            kp, *others = loop.group.gains
            own = (kp, *reversed(others))  # Kd moves the poles more than Ki does.
            optimal = ("r_input", "q_position", "q_velocity") if loop.group in OUTER_GROUPS else ()
            found[loop] = gains = (*own, *optimal, *gains)
    return found


LOOP_GAINS = _loop_gains()
