"""What the tuner asks of each loop: a cost to make small, and the limits to keep.

A PID loop's cost is the integral of its squared error after a step disturbance, by Parseval's theorem. A P loop's
error under a steady disturbance is 1/Kp, so that is its cost.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from quadlab.analysis.cascade import Cascade, close_cascade
from quadlab.analysis.margins import Margins
from quadlab.analysis.plant import Plant
from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Gains, Pid
from quadlab.model.vehicle import Span, Vehicle, World
from quadlab.sim import GRAVITY
from quadlab.tuning.defaults import stoppable_angle_kp
from quadlab.tuning.search import Point, Problem, Unknown


class Style(NamedTuple):
    phase_deg: float
    gain_db: float
    noise: float  # multiples of the stock tune's
    angle: float  # the most angle gain, in multiples of the stock tune's
    damping: float  # the least Kd / (2√Kp) of the position and altitude loops
    full_effort_m: float  # the position error at which P alone may ask for all the tilt or thrust there is


STYLES = {
    "smooth": Style(50.0, 9.0, 0.85, 1.5, 0.95, 1.3),
    "balanced": Style(45.0, 6.0, 1.0, 2.0, 0.9, 1.0),
    "sharp": Style(45.0, 6.0, 1.5, 2.5, 0.9, 0.9),
}


class RobustnessSpec(NamedTuple):
    worlds: tuple[World, ...]  # in which every loop must stay stable
    left: Mapping[str, tuple[float, float]]  # the degrees and dB to be left there, by level of the cascade
    yaw_noise_share: float = 0.0  # of the motors' noise power, that yaw may take from roll and pitch
    angle_room: float = 0.0  # the share of the stock angle gain that the roll and pitch loops must leave room for


def robustness_specs(vehicle: Vehicle) -> list[RobustnessSpec]:
    """What the tuner tries in turn. The last is the least that a tune must bear."""
    nominal, ends = vehicle.world(), vehicle.uncertainty

    def world(inertia: float = 1.0, lag: float = 1.0, delay: float = 1.0) -> World:
        return nominal._replace(inertia=inertia, lag_s=lag * nominal.lag_s, delay_s=delay * nominal.delay_s)

    least = (world(0.5), world(1.5), world(lag=2.0))
    light, heavy, slow = min(0.5, ends.inertia[0]), max(1.5, ends.inertia[1]), max(2.0, ends.lag[1])
    # Two errors at once, as the export checks. An inner loop keeps more in hand, for the sake of those around it.
    pairs = (world(light, slow), world(heavy, slow), world(light, ends.lag[0]), world(light, delay=ends.delay[1]))
    strict = RobustnessSpec((*least, *pairs), {"rate": (20, 2.5), "angle": (17, 3), "outer": (5, 1)})
    plain = RobustnessSpec(least, dict.fromkeys(strict.left, (3, 0.3)), yaw_noise_share=0.1)
    return [strict._replace(angle_room=0.8), strict._replace(yaw_noise_share=0.1), plain]


# Room for rounding the gains, first to three digits and then to a firmware's integers.
SPARE_DEG, SPARE_DB, SPARE_SHARE = 1.0, 0.3, 0.01
POINTS = 260

FIRMWARE_RANGE = "the firmware's range"
ROBUSTNESS = "stability if the model is wrong"


@dataclass(frozen=True)
class Stock:
    """What a firmware brings to the tuner."""

    gains: Gains
    noise: Mapping[str, float]  # `Plant.gyro_noise` of its own gains through its own filters, by axis
    ranges: Mapping[str, Span] = field(default_factory=dict)  # by gain
    outer_ranges: Mapping[str, tuple[Span, Span, Span]] = field(default_factory=dict)  # see `cascade_as_pid`


def cascade_as_pid(point: Point) -> Pid:
    """The PID that equals a position P around a velocity PI, given as (position P, velocity P, velocity I).

    The outer loops are searched in this form because PX4 and ArduPilot can run no other.
    """
    position_p, velocity_p, velocity_i = point
    return position_p * velocity_p + velocity_i, position_p * velocity_i, velocity_p


def rate_pid(point: Point) -> Pid:
    """Yaw has no D: speeding the rotors up already gives it a torque with no lag."""
    return point[0], point[1], point[2] if len(point) > 2 else 0.0


class Problems:
    """The problem of each loop, for one vehicle and style. An outer loop's depends on the gains found inside it."""

    def __init__(self, config: ControllerConfig, stock: Stock, style: Style, robustness: RobustnessSpec) -> None:
        self.config, self.stock, self.style, self.robustness = config, stock, style, robustness
        vehicle = config.vehicle
        self.plants = [Plant(vehicle, world, POINTS) for world in (vehicle.world(), *robustness.worlds)]
        self.nominal = self.plants[0]

    def rate(self, axis: str, start: Gains) -> Problem:
        kp, ki, _ = start.pid(axis)
        spans = {"kp": (kp / 8, kp * 12), "ki": (ki / 8, ki * 150)}
        if axis != "yaw":
            spans["kd"] = (kp * self.config.vehicle.motor_lag_s / 60, kp * self.config.vehicle.motor_lag_s * 8)
        unknowns = [_unknown(span, self.stock.ranges.get(f"{axis}_{term}")) for term, span in spans.items()]
        plant, most_noise = self.nominal, (1 - SPARE_SHARE) * self.style.noise * self._noise_budget(axis)

        def loops(world: int, point: Point) -> list[Cascade]:
            return [close_cascade(self.plants[world], axis, rate_pid(point))]

        longest_lag = max(world.lag_s for world in self.robustness.worlds)
        limits = {
            # Beyond Ki = Kp/τ, the loop would stand only on D or on the rotors' twist, the least certain part of all.
            "the most Ki for the motor lag": lambda point: 1 - point[1] * longest_lag / point[0],
            "gyro noise at the motors": lambda point: 1 - plant.gyro_noise(axis, rate_pid(point)) / most_noise,
        }
        judged = cache(loops)  # The cost is asked for at far more points, whose responses are not worth keeping.
        limits |= self._margins(judged, "rate")
        useful = self.robustness.angle_room * self.stock.gains.angle_kp
        if least := self._least("heading_kp") if axis == "yaw" else max(self._least("angle_kp"), useful):

            def around(world: int, point: Point) -> list[Cascade]:
                return [rate.around(least) for rate in judged(world, point)]

            outer = self._margins(around, "angle").values()
            limits["room for the loop around it"] = lambda point: min(one(point) for one in outer) - 0.04
        return Problem(unknowns, self._squared_error(loops, 1), limits)

    def _noise_budget(self, axis: str) -> float:
        """This axis's part of the stock tune's noise. The three parts add up to the same noise at a motor."""
        vehicle = self.config.vehicle
        to_thrust = dict(zip(AXES, np.divide(vehicle.inertia_kg_m2, vehicle.levers_m), strict=True))
        power = {one: (self.stock.noise[one] * to_thrust[one]) ** 2 for one in AXES}
        total = sum(power.values())
        yaw = max(power["yaw"], self.robustness.yaw_noise_share * total)
        scale = yaw / power["yaw"] if axis == "yaw" else (total - yaw) / (total - power["yaw"])
        return self.stock.noise[axis] * math.sqrt(scale)

    def _least(self, name: str) -> float:
        """A little above the lowest value of a gain that the firmware takes."""
        return self.stock.ranges.get(name, (0.0, math.inf))[0] * (1 + 4 * SPARE_SHARE)

    def angle(self, name: str, axes: Iterable[str], inner: Gains) -> Problem:
        """The problem of the gain `name`, which is "angle_kp" or "heading_kp"."""
        rates = [[close_cascade(plant, axis, inner.pid(axis)) for axis in axes] for plant in self.plants]
        stoppable = max(min(stoppable_angle_kp(self.config.vehicle, axis) for axis in axes), self._least(name))
        most = self.style.angle * getattr(self.stock.gains, name)

        def loops(world: int, point: Point) -> list[Cascade]:
            return [rate.around(float(point[0])) for rate in rates[world]]

        limits = {
            f"{self.style.angle:g} times the stock gain": lambda point: 1 - point[0] / most,
            "the torque to stop a large turn": lambda point: 1 - point[0] / stoppable,
        }
        unknowns = [_unknown((0.2, 40.0), self.stock.ranges.get(name))]
        return Problem(unknowns, lambda point: 1 / point[0], limits | self._margins(loops, "angle"))

    def position(self, inner: Gains) -> Problem:
        angles = [
            [close_cascade(plant, axis, inner.pid(axis), inner.angle_kp) for axis in ("roll", "pitch")]
            for plant in self.plants
        ]

        def loops(world: int, point: Point) -> list[Cascade]:
            return [angle.around(cascade_as_pid(point)) for angle in angles[world]]

        return self._outer("position", loops, "tilt", GRAVITY * math.tan(self.config.tilt_max_rad))

    def altitude(self) -> Problem:
        def loops(world: int, point: Point) -> list[Cascade]:
            return [close_cascade(self.plants[world], "altitude", cascade_as_pid(point))]

        return self._outer("altitude", loops, "thrust", self.config.climb_limits[1])

    def _outer(self, loop: str, loops: "Loops", effort: str, most_acceleration: float) -> Problem:
        most_kp = most_acceleration / self.style.full_effort_m
        ranges = self.stock.outer_ranges.get(loop, (None,) * 3)
        unknowns = [_unknown(*pair) for pair in zip(((0.05, 4.0), (0.3, 12.0), (0.02, 12.0)), ranges, strict=True)]

        def damping(point: Point) -> float:
            kp, _, kd = cascade_as_pid(point)
            return kd / (2 * math.sqrt(kp)) / self.style.damping - 1

        limits = {
            f"the {effort} limit": lambda point: 1 - cascade_as_pid(point)[0] / most_kp,
            "damping": damping,
            # The integrator stays about half as quick as the position P. Any quicker, and a step overshoots by 5 %.
            "overshoot from the integrator": lambda point: 1 - 1.9 * point[2] / (point[0] * point[1]),
        }
        return Problem(unknowns, self._squared_error(loops, 2), limits | self._margins(loops, "outer"))

    def _squared_error(self, loops: "Loops", integrators: int) -> Callable[[Point], float]:
        omega = self.nominal.omega
        weights = np.gradient(omega) / math.pi / omega ** (2 * integrators + 2)

        @cache
        def cost(point: Point) -> float:
            return max(float(weights @ np.abs(1 + one.open_loop) ** -2) for one in loops(0, point))

        return cost

    def _margins(self, loops: "Loops", level: str) -> dict[str, Callable[[Point], float]]:
        @cache
        def found(world: int, point: Point) -> list[Margins]:
            return [one.margins for one in loops(world, point)]

        def phase(world: int, point: Point, least: float) -> float:
            return min(((one.phase_margin_deg or -180.0) - least) / 45 for one in found(world, point))

        def gain(world: int, point: Point, least: float) -> float:
            return min((_gain_margin(one) - least) / 12 for one in found(world, point))

        def robust(point: Point) -> float:
            degrees, db = self.robustness.left[level]
            return min(
                min(phase(world, point, degrees), gain(world, point, db)) for world in range(1, len(self.plants))
            )

        style = self.style
        return {
            f"{style.phase_deg:g}° of phase margin": lambda point: phase(0, point, style.phase_deg + SPARE_DEG),
            f"{style.gain_db:g} dB of gain margin": lambda point: gain(0, point, style.gain_db + SPARE_DB),
            ROBUSTNESS: robust,
        }


Loops = Callable[[int, Point], list[Cascade]]  # the loops in one of the plants, for a point


def _gain_margin(margins: Margins) -> float:
    if not margins.stable:
        return 0.0
    return 40.0 if margins.least_gain_margin_db is None else min(40.0, margins.least_gain_margin_db)


def _unknown(searched: Span, allowed: Span | None) -> Unknown:
    """The part of a firmware's range that is worth searching, or its nearest end if they do not meet."""
    if allowed is None:
        return Unknown(*searched)
    least, most = allowed[0] * (1 + 3 * SPARE_SHARE), allowed[1] * (1 - 3 * SPARE_SHARE)
    low, high = min(max(searched[0], least), max(least, most / 30)), max(min(searched[1], most), min(most, 3 * least))
    return Unknown(low, high, FIRMWARE_RANGE * (low == least), FIRMWARE_RANGE * (high == most))
