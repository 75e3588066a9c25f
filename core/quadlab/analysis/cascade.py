"""The cascade's loops, linearised at hover.

These are the z-domain responses of what the kernel runs: its filter sections, its motor step, its hold and its
interpolated delay. Each loop is opened with the loops inside it closed and those outside it open.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quadlab.analysis.margins import Loop, Margins, Response, frequencies, loop, margins
from quadlab.base.cache import cached
from quadlab.model.config import OBSERVER_S, ControllerConfig
from quadlab.model.flight_controller import response, smoothing
from quadlab.model.gains import AXES, Gains
from quadlab.model.vehicle import Vehicle, World, lag_decay

Pid = tuple[float, float, float]

LABELS = {
    "roll": "Roll rate",
    "pitch": "Pitch rate",
    "yaw": "Yaw rate",
    "roll_angle": "Roll angle",
    "pitch_angle": "Pitch angle",
    "heading": "Heading",
    "position_x": "Forward position",
    "position_y": "Sideways position",
    "altitude": "Altitude",
}
# Each body axis with the loops around it, from the inside out.
CASCADES = {
    "roll": ("roll", "roll_angle", "position_y"),
    "pitch": ("pitch", "pitch_angle", "position_x"),
    "yaw": ("yaw", "heading"),
}
_GAINS_OF = {
    axis: [name for name in Gains._fields if name.startswith(loops)]
    for axis, loops in {
        "altitude": ("altitude",),
        "roll": ("roll", "angle", "position"),
        "pitch": ("pitch", "angle", "position"),
        "yaw": ("yaw", "heading"),
    }.items()
}


class Plant:
    """One vehicle in one world, at each frequency of `omega`. Its methods close loops around it."""

    def __init__(self, vehicle: Vehicle, world: World | None = None, points: int = 600) -> None:
        world = world or vehicle.world()
        self.flight_controller = flight_controller = vehicle.flight_controller
        dt = flight_controller.dt
        self.omega = frequencies(math.pi / dt * 1.002, points)  # just past Nyquist, where the response is real
        self.s: Response = self.omega.astype(complex) * 1j
        z = np.exp(self.s * dt)
        self.sum: Response = np.divide(dt, np.expm1(self.s * dt))
        # An input held over each step and then integrated once, twice, three and four times.
        self.integrals = (
            self.sum,
            self.sum**2 * (z + 1) / 2,
            self.sum**3 * (z * z + 4 * z + 1) / 6,
            self.sum**4 * (z + 1) * (z * z + 10 * z + 1) / 24,
        )
        self.drag = self.s / (self.s + vehicle.drag_per_s)
        self.gyro = response(flight_controller.gyro, dt, z)
        self.setpoint = response(flight_controller.setpoint, dt, z)
        self.derivative = response(flight_controller.dterm, dt, z) / (z * self.sum)
        shares = [smoothing(hz, dt) for hz in flight_controller.output_hz]
        self.output = {axis: share * z / (z - 1 + share) for axis, share in zip(AXES, shares, strict=True)}

        whole, part = divmod(world.delay_s / dt, 1)
        delay = np.exp(-self.s * dt * whole) * (1 - part + part / z)
        decay, mean_decay = lag_decay(world.lag_s, dt)
        speed = (1 - decay) / (z - decay)
        thrust = 1 - mean_decay + mean_decay * speed
        hover_speed = vehicle.hover_speed * math.sqrt(world.mass / world.thrust)
        drag_torque_slope = 2 * vehicle.levers_m[2] * vehicle.thrust_max_n * world.thrust * hover_speed
        twist_s = vehicle.rotor_momentum * world.lag_s / vehicle.motor_lag_s / drag_torque_slope
        self.lift = world.thrust / world.mass
        # True acceleration over commanded acceleration.
        turning = delay * (world.thrust / world.inertia)
        self.motors = {
            "roll": turning * thrust,
            "pitch": turning * thrust,
            "yaw": turning * (thrust + twist_s * speed / self.sum),
            "altitude": delay * self.lift * thrust,
        }

    def rate_controller(self, axis: str, gains: Pid) -> tuple[Response, Response]:
        """Commanded angular acceleration per unit of wanted rate, and (negated) per unit of true rate."""
        kp, ki, kd = gains
        on_rest = 1.0 if self.flight_controller.output_on_p_only else self.output[axis]
        on_error = kp * self.output[axis] + ki * self.sum * on_rest
        damping = kd * self.derivative * on_rest
        forward = on_error + damping if self.flight_controller.d_on_error else on_error
        return forward if axis == "yaw" else forward * self.setpoint, (on_error + damping) * self.gyro

    def rate(self, axis: str, gains: Pid) -> "Inner":
        forward, feedback = self.rate_controller(axis, gains)
        open_loop = feedback * self.motors[axis] * self.integrals[0]
        return Inner(open_loop, forward * self.motors[axis] / (1 + open_loop))

    def angle(self, rate: "Inner", kp: float) -> "Inner":
        open_loop = kp * rate.closed * self.integrals[1]
        return Inner(open_loop, kp * rate.closed / (1 + open_loop))

    def position(self, angle: "Inner", gains: Pid) -> Response:
        return self.through_tilt(angle, *self.outer_controller(gains))

    def altitude(self, gains: Pid) -> Response:
        return self.through_thrust(*self.outer_controller(gains))

    def outer_controller(self, gains: Pid) -> tuple[Response, float]:
        """Commanded acceleration per metre and per m/s."""
        return self.sum * gains[1] + gains[0], gains[2]

    def through_tilt(self, angle: "Inner", on_position: Response, on_velocity: Response | float) -> Response:
        moved = on_position * self.integrals[3] + on_velocity * self.integrals[2]
        return angle.closed * self.lift * self.drag * moved

    def through_thrust(self, on_position: Response, on_velocity: Response | float) -> Response:
        moved = on_position * self.integrals[1] + on_velocity * self.integrals[0]
        return self.motors["altitude"] * self.drag * moved

    def margins(self, open_loop: Response) -> Margins:
        return margins(self.omega, open_loop)

    def gyro_noise(self, axis: str, gains: Pid) -> float:
        """RMS of the angular acceleration that P and D command, per unit of white gyro noise density."""
        power = np.abs(self.rate_controller(axis, (gains[0], 0.0, gains[2]))[1]) ** 2
        return math.sqrt(np.trapezoid(power, self.omega))


class Inner(NamedTuple):
    open_loop: Response
    closed: Response  # true angular acceleration per unit of this loop's setpoint


class Analysis(NamedTuple):
    loops: dict[str, Loop]  # by the names of LABELS; a loop around an unstable one is left out
    spare_delay_s: float | None  # extra delay at the motors that the whole cascade bears; None if unstable

    @property
    def unstable(self) -> list[Loop]:
        return [found for found in self.loops.values() if not found.margins.stable]

    @property
    def worst(self) -> Loop:
        def phase_margin(found: Loop) -> float:
            margin = found.margins.phase_margin_deg
            return margin if margin is not None else math.inf if found.margins.stable else -math.inf

        return min(self.loops.values(), key=phase_margin)


@cached(megabytes=2)
def _plant(vehicle: Vehicle, world: World) -> Plant:
    return Plant(vehicle, world)


def analyse(config: ControllerConfig, world: World | None = None) -> Analysis:
    """Every loop's margins. An MPC is taken as the linear controller that it is away from its limits."""
    world = world or config.vehicle.world()
    found: dict[str, Loop] = {}
    at_motors = []
    linear = replace(config, tilt_max_rad=0.0, thrust_max_g=0.0)  # Near hover, no limit is reached.
    for axis in ("altitude", *CASCADES):
        # Each is given only the gains that it uses, so that one slider leaves the others in the cache.
        used = {name: getattr(config.gains, name) for name in _GAINS_OF[axis]}
        loops, together = _cascade(replace(linear, gains=Gains(**used)), world, axis)
        found |= loops
        at_motors.append(together)
    stable = all(one.margins.stable for one in found.values())
    spare = [one.delay_margin_s for one in at_motors if one.delay_margin_s is not None]
    return Analysis({name: found[name] for name in LABELS if name in found}, min(spare) if stable and spare else None)


@cached(megabytes=3)
def _cascade(config: ControllerConfig, world: World, axis: str) -> tuple[dict[str, Loop], Margins]:
    """One axis's loops as far as the first unstable one, and the margins of them all together at the motors."""
    plant, gains = _plant(config.vehicle, world), config.gains
    if axis == "altitude":
        altitude = loop(LABELS[axis], plant.omega, _altitude(plant, config))
        return {axis: altitude}, altitude.margins
    names = CASCADES[axis]
    rate = plant.rate(axis, gains.pid(axis))
    angle = plant.angle(rate, gains.heading_kp if axis == "yaw" else gains.angle_kp)
    open_loop = [rate.open_loop, angle.open_loop, *([] if axis == "yaw" else [_position(plant, config, angle)])]
    nested = [loop(LABELS[name], plant.omega, one) for name, one in zip(names, open_loop, strict=True)]
    found, together = {}, _at_motors(plant, nested)
    for depth, (name, one) in enumerate(zip(names, nested, strict=True), 1):
        # Around a barely stable loop, a resonance can fall between grid points. At the motors there is none.
        if one.margins.stable and not together.stable:
            so_far = _at_motors(plant, nested[:depth])
            one = one if so_far.stable else one._replace(margins=so_far)
        found[name] = one
        if not one.margins.stable:
            break
    return found, together


def _at_motors(plant: Plant, nested: list[Loop]) -> Margins:
    """The margins of nested loops, all opened together at the motors."""
    return plant.margins(np.prod([1 + one.response for one in nested], axis=0) - 1)


def _mpc_sampling(plant: Plant, config: ControllerConfig) -> tuple[Response, Response]:
    """The lag of planning every few steps from the last step's sensors, and the observer's low-pass."""
    return np.exp(-plant.s * (config.mpc_every + 1) * plant.flight_controller.dt / 2), 1 / (1 + plant.s * OBSERVER_S)


def _altitude(plant: Plant, config: ControllerConfig) -> Response:
    share = config.climb_authority
    feedback = (1 - share) * plant.altitude(config.gains.pid("altitude"))
    if config.controller != "mpc":
        kp, kd = config.lqr_gain
        return feedback + share * plant.altitude((kp, 0.0, kd))
    hold, observer = _mpc_sampling(plant, config)
    kp, kd = config.mpc_axes[1].gain
    planned = plant.through_thrust(hold * kp, hold * (kd + observer * plant.s))
    return (feedback + share * planned) / (1 - share * hold * observer / (1 + plant.s * config.vehicle.motor_lag_s))


def _position(plant: Plant, config: ControllerConfig, angle: Inner) -> Response:
    share = config.level_authority
    feedback = (1 - share) * plant.position(angle, config.gains.pid("position"))
    if not share:
        return feedback
    hold, observer = _mpc_sampling(plant, config)
    kp, kd, ka = config.mpc_axes[0].gain
    learnt = (1 + ka) * observer
    planned = plant.through_tilt(angle, hold * kp, hold * (kd + learnt * plant.s))
    return feedback + share * (planned + hold * (ka - learnt) * angle.closed * plant.integrals[1])
