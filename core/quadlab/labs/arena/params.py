"""The arena's parameters, and the pilot, mission and world that they describe."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from quadlab.base.cache import cached
from quadlab.base.params import (
    DERIVED,
    InputError,
    Params,
    after_the_end,
    choice,
    integer,
    number,
    span,
    switch,
    text,
    times,
)
from quadlab.firmware import FIRMWARES
from quadlab.firmware.stock import gain_ranges, outer_ranges, stock_flight_controller, stock_gains
from quadlab.flight.mission import Mission
from quadlab.flight.worlds import Ranges, draws_for, varied
from quadlab.model.config import ControllerConfig
from quadlab.model.flight_controller import FlightController
from quadlab.model.gains import AXES, Gains, significant
from quadlab.model.lqr import Weights
from quadlab.model.vehicle import Span, Vehicle, World
from quadlab.tuning.defaults import default_gains
from quadlab.vehicles.registry import VEHICLE_NAMES, check_vehicle, find_vehicle, vehicle_pairs

LONGEST_S = 60
MOST_STEPS = 240_000  # duration × rate
MOST_WORLDS = 100_000
MOST_WORK = 1_000_000_000  # steps over all worlds: about two minutes
MOST_WORK_ON_SITE = 50_000_000  # about five seconds
MPC_WORK_PER_S = 50_000  # What a second of MPC flight may cost, in steps, at the default horizon.
MPC_AT_LIMITS = 10  # how many times that it costs while a limit is reached

CONTROLLERS = {"pid": "PID", "lqr": "LQR", "mpc": "MPC"}
PATHS = {"step": "Step", "circle": "Circle", "figure-eight": "Figure eight"}
# What belongs to a tune besides its gains.
TUNE_SETTINGS = (
    *("firmware", "filters", "rate_hz", "tilt_max_deg", "thrust_max_g"),
    *(
        "controller",
        "mpc_authority",
        "q_position",
        "q_velocity",
        "r_input",
        "mpc_horizon",
        "mpc_speed_max",
        "mpc_floor",
    ),
)


def _gain(high: float, label: str, unit: str, help: str) -> float:
    return number(DERIVED, 0, high, label, help, unit=unit)


def _rate_kp(axis: str) -> float:
    return _gain(5000, f"{axis} Kp", "1/s", "Angular acceleration per rad/s of rate error.")


def _rate_ki(axis: str) -> float:
    return _gain(100_000, f"{axis} Ki", "1/s²", "Trims out a steady torque, such as that of an off-centre battery.")


def _rate_kd(axis: str) -> float:
    return _gain(100, f"{axis} Kd", "", "Makes up for motor lag, and passes gyro noise on to the motors.")


def _range(label: str, high: float) -> Span:
    help = "The random worlds draw this from the range, as a multiple of its value in the flight above."
    return span(DERIVED, 0.1, 5, label, help, unit="×", step=0.05, slider=(0.1, high))


def _check_filters(filters: str) -> str:
    return (
        "stock"
        if filters.lower() == "stock"
        else FlightController(rate_hz=1, delay_s=0).with_filters(filters).filters_text
    )


@dataclass(frozen=True, kw_only=True)
class ArenaParams(Params):
    vehicle: str = text(
        "arena",
        check_vehicle,
        f"{', '.join(VEHICLE_NAMES)}, or one of your own",
        "Vehicle",
        "What is flown. Gains that you have not set follow the vehicle.",
        split=vehicle_pairs,
    )
    firmware: str = choice(
        "vehicle",
        {"vehicle": "The vehicle's own", **FIRMWARES},
        "Flight controller",
        "Whose loop rate, delay and filters to fly with.",
    )
    filters: str = text(
        "stock",
        _check_filters,
        "stock, none, or a list such as gyro:pt1:250,dterm:butter:30",
        "Filters",
        "Low-pass filters in place of the flight controller's own, each written as place:kind:hertz.",
    )
    rate_hz: float = number(DERIVED, 50, 8000, "Loop rate", "How often the controller runs.", unit="Hz", log=True)

    altitude_kp: float = _gain(200, "Altitude Kp", "1/s²", "Upward acceleration per metre below the target: a spring.")
    altitude_ki: float = _gain(500, "Altitude Ki", "1/s³", "Removes a lasting error, such as that of a wrong mass.")
    altitude_kd: float = _gain(50, "Altitude Kd", "1/s", "Braking per m/s of climb: a damper.")
    position_kp: float = _gain(200, "Position Kp", "1/s²", "Level acceleration per metre from the target.")
    position_ki: float = _gain(500, "Position Ki", "1/s³", "Removes a lasting error, such as that of a steady wind.")
    position_kd: float = _gain(50, "Position Kd", "1/s", "Braking per m/s of level speed.")
    angle_kp: float = _gain(100, "Angle Kp", "1/s", "Roll or pitch rate asked for, per radian of tilt error.")
    roll_kp: float = _rate_kp("Roll")
    roll_ki: float = _rate_ki("Roll")
    roll_kd: float = _rate_kd("Roll")
    pitch_kp: float = _rate_kp("Pitch")
    pitch_ki: float = _rate_ki("Pitch")
    pitch_kd: float = _rate_kd("Pitch")
    yaw_kp: float = _rate_kp("Yaw")
    yaw_ki: float = _rate_ki("Yaw")
    yaw_kd: float = _rate_kd("Yaw")
    heading_kp: float = _gain(100, "Heading Kp", "1/s", "Yaw rate asked for, per radian of heading error.")
    tilt_max_deg: float = number(35, 5, 60, "Tilt limit", "The most tilt that may be asked for.", unit="°", step=1)
    thrust_max_g: float = number(
        2.2, 1.1, 4, "Thrust limit", "The most thrust that may be asked for.", unit="× weight", step=0.1
    )

    controller: str = choice("pid", CONTROLLERS, "Controller", "The LQR flies altitude; the MPC flies all three axes.")
    mpc_authority: float = number(
        1, 0, 1, "Authority", "The LQR's or MPC's share of the command. The PID has the rest."
    )
    q_position: float = number(10, 0.1, 1000, "Q position", "The cost of each m² of position error.", log=True)
    q_velocity: float = number(1, 0, 1000, "Q velocity", "The cost of each (m/s)² of speed error.", slider=(0, 20))
    r_input: float = number(1, 0.01, 100, "R input", "The cost of each (m/s²)² of acceleration.", log=True)
    mpc_horizon: float = number(
        2, 0.16, 3.2, "Horizon", "How far the MPC looks ahead. It must cover the time to brake.", unit="s", step=0.08
    )
    mpc_speed_max: float = number(8, 0.5, 30, "Speed limit", "The MPC's soft limit on each axis.", unit="m/s", step=0.5)
    mpc_floor: float = number(0.4, 0, 10, "Floor", "The MPC's soft limit on height.", unit="m", slider=(0, 3))
    compare: bool = switch(False, "Fly PID, LQR and MPC together", "All three meet the same path, gusts and noise.")

    path: str = choice("step", PATHS, "Path", "A moving path starts at the craft and runs at the target's height.")
    start_z: float = number(1, 0, 50, "Start height", "The flight starts in a hover here.", unit="m", slider=(0, 20))
    target_x: float = number(2, -50, 50, "Target x", "Forward of the start.", unit="m", slider=(-10, 10))
    target_y: float = number(2, -50, 50, "Target y", "Left of the start.", unit="m", slider=(-10, 10))
    target_z: float = number(3, 0, 50, "Target height", "Above the ground.", unit="m", slider=(0, 20))
    target_yaw_deg: float = number(0, -180, 180, "Target heading", "Positive turns the nose left.", unit="°", step=5)
    path_size: float = number(2, 0.2, 20, "Path radius", "Half of the path's width.", unit="m", slider=(0.2, 8))
    lap_time: float = number(8, 2, 60, "Lap time", "Once around the path.", unit="s", slider=(2, 20), step=0.5)
    duration: float = number(10, 0.5, LONGEST_S, "Duration", "How long the flight lasts.", unit="s", step=0.5)

    gust_at: tuple[float, ...] = times(LONGEST_S, "Gusts at", "When each gust starts.")
    gust_force: float = number(DERIVED, 0, 200, "Gust force", "A level push for 0.5 s.", unit="N")
    wind: float = number(0, 0, 100, "Steady wind", "A level push toward +x.", unit="N")
    turbulence: float = number(0, 0, 100, "Turbulence", "A random level push that changes over a second.", unit="N")
    motor_lag_ms: float = number(DERIVED, 0, 500, "Motor lag", "The true time constant of a rotor's speed.", unit="ms")
    delay_ms: float = number(
        DERIVED, 0, 250, "Delay", "The true delay from sensor to motor.", unit="ms", slider=(0, 60), step=0.5
    )
    noise: float = number(
        0, 0, 10, "Sensor noise", "1× is 2 cm, 5 cm/s, 0.5° and 2°/s in each sample.", unit="×", slider=(0, 5)
    )
    mass_error_pct: float = number(
        0, -50, 100, "Mass error", "True mass and inertia, over what the controller believes.", unit="%", step=1
    )
    seed: int = integer(0, 0, 2**31 - 1, "Seed", "Picks the noise, turbulence and random worlds.", slider=(0, 50))

    worlds: int = integer(0, 0, MOST_WORLDS, "Random worlds", "How many worlds to fly this tune in.", slider=(0, 1000))
    world: int = integer(0, 0, MOST_WORLDS, "World shown", "Show this random world's flight. 0 is the usual one.")
    tolerance: float = number(
        DERIVED, 0.01, 10, "Tolerance", "A good world stays this near the target in the flight's second half.", unit="m"
    )
    range_mass: Span = _range("Mass range", 2)
    range_inertia: Span = _range("Inertia range", 3)
    range_thrust: Span = _range("Thrust range", 2)
    range_lag: Span = _range("Motor lag range", 5)
    range_delay: Span = _range("Delay range", 5)
    range_noise: Span = span((0.0, 1.0), 0, 10, "Noise range", "Added to the sensor noise.", unit="×", slider=(0, 5))
    range_wind: Span = span(DERIVED, 0, 100, "Wind range", "Added to the steady wind, from any side.", unit="N")

    @classmethod
    def derived(cls, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return _defaults(values["vehicle"], values["firmware"], values["path"] == "step")

    def check(self, most_work: float = MOST_WORK) -> None:
        steps = self.duration * self.rate_hz
        if steps > MOST_STEPS:
            message = f"duration × rate_hz is {steps:,.0f} steps, and the limit is {MOST_STEPS:,}"
            raise InputError(message, ["duration", "rate_hz"])
        if self.worlds > (most := self.most_worlds(most_work)):
            message = f"worlds: at most {most:,} can be flown with this controller, duration and rate_hz"
            raise InputError(message, ["worlds"], instead={"worlds": most})

    def idle(self) -> Mapping[str, str]:
        flown = set(CONTROLLERS) if self.compare else {self.controller}
        overruled = "pid" not in flown and self.mpc_authority == 1
        under_full_authority = f"while the {CONTROLLERS[self.controller]} has full authority"
        ranges = [f"range_{effect}" for effect in Ranges._fields]
        cases = [
            (flown == {"pid"}, ["mpc_authority"], "while the PID flies alone"),
            ("mpc" not in flown, ["mpc_horizon", "mpc_speed_max", "mpc_floor"], "unless the MPC flies"),
            (overruled, ["altitude_kp", "altitude_ki", "altitude_kd"], under_full_authority),
            (overruled and "mpc" in flown, ["position_kp", "position_ki", "position_kd"], under_full_authority),
            (self.path == "step", ["path_size", "lap_time"], "on a step"),
            (self.path != "step", ["target_x", "target_y"], "on a moving path"),
            (not self.gust_at, ["gust_force"], "until a gust is thrown"),
            (not (self.worlds or self.world), ranges, "without random worlds"),
            (
                not (self.worlds or self.world or self.noise or self.turbulence),
                ["seed"],
                "without noise, turbulence or random worlds",
            ),
        ]
        idle = {name: why for applies, names, why in cases if applies for name in names}
        return idle | after_the_end({"gust_at": self.gust_at}, self.duration)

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
    def gains(self) -> Gains:
        return Gains(*(getattr(self, name) for name in Gains._fields))

    @cached_property
    def nominal_vehicle(self) -> Vehicle:
        """The vehicle as the controller believes it to be, with the chosen flight controller, filters and rate."""
        vehicle = _with_firmware(self.vehicle, self.firmware)
        flight_controller = (
            vehicle.flight_controller
            if self.filters == "stock"
            else vehicle.flight_controller.with_filters(self.filters)
        )
        return replace(vehicle, flight_controller=replace(flight_controller, rate_hz=self.rate_hz))

    @cached_property
    def config(self) -> ControllerConfig:
        return ControllerConfig(
            vehicle=self.nominal_vehicle,
            gains=self.gains,
            tilt_max_rad=math.radians(self.tilt_max_deg),
            thrust_max_g=self.thrust_max_g,
            controller=self.controller,
            authority=self.mpc_authority,
            weights=Weights(self.q_position, self.q_velocity, self.r_input),
            horizon_s=self.mpc_horizon,
            speed_max=self.mpc_speed_max,
            floor_m=self.mpc_floor,
        )

    @property
    def mission(self) -> Mission:
        return Mission(
            start_z=self.start_z,
            target=(self.target_x, self.target_y, self.target_z),
            heading_rad=math.radians(self.target_yaw_deg),
            path=self.path,
            path_size_m=self.path_size,
            lap_s=self.lap_time,
            gust_times=self.gust_at,
            gust_n=self.gust_force,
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
        )

    @property
    def shown_world(self) -> World:
        if not self.world:
            return self.base_world
        return varied(self.base_world, draws_for(self.ranges, self.world, self.seed), self.world - 1)


@cached(megabytes=0.5)
def _with_firmware(vehicle_text: str, firmware: str) -> Vehicle:
    vehicle = find_vehicle(vehicle_text)
    if firmware in ("vehicle", vehicle.firmware):
        return vehicle
    return replace(vehicle, flight_controller=stock_flight_controller(firmware, vehicle), firmware=firmware)


@cached(megabytes=0.5)
def _defaults(vehicle_text: str, firmware: str, is_step: bool) -> Mapping[str, Any]:
    vehicle = _with_firmware(vehicle_text, firmware)
    return {
        **default_gains(vehicle, _firmware_bounds(vehicle))._asdict(),
        **{f"range_{effect}": ends for effect, ends in vehicle.uncertainty._asdict().items()},
        "range_wind": (0.0, significant(0.05 * vehicle.weight_n, 2)),
        "gust_force": significant(0.5 * vehicle.weight_n, 2),
        "rate_hz": vehicle.flight_controller.rate_hz,
        "motor_lag_ms": significant(1000 * vehicle.motor_lag_s, 6),
        "delay_ms": significant(1000 * vehicle.flight_controller.delay_s, 6),
        "tolerance": 0.5 if is_step else 1.0,
    }


def _firmware_bounds(vehicle: Vehicle) -> dict[str, Span]:
    """Default gains may be exported, so they keep to the firmware's ranges and to no more than its stock P and D."""
    if not vehicle.firmware:
        return {}
    bounds, stock = gain_ranges(vehicle.firmware, vehicle), stock_gains(vehicle.firmware, vehicle)
    for name in (f"{axis}_{term}" for axis in AXES for term in ("kp", "kd")):
        bounds[name] = bounds[name][0], stock[name]
    if climb := outer_ranges(vehicle.firmware, "altitude"):
        bounds["altitude_ki"] = 0, climb[2][1]  # Ki is the velocity I times a position P that is above 1.
    if bounds.get("heading_kp", (0, 0))[0]:  # A heading gain that cannot be lowered needs a quicker loop inside it.
        bounds["yaw_kp"] = bounds["yaw_kp"][0], 1.45 * stock["yaw_kp"]
    return bounds
