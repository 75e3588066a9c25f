"""The lab's quad X, in PX4's frame: x forward, y right, z down. The mixers themselves work forward-left-up."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from quadlab.sim import GRAVITY
from quadlab.sim.desaturation import mix_clipped, mix_px4
from quadlab.sim.mixer import Rotors, mix_prioritised, motor_thrusts, wrench
from quadlab.sim.vectors import Vector

LEVER = 0.25 / math.sqrt(2)  # m, from each rotor to the roll axis and to the pitch axis
DRAG = 0.016  # m: yaw torque per newton of thrust
MOTOR_MAX = 8.0  # N
HOVER_N = round(1.5 * GRAVITY, 6)
ROTORS = Rotors((LEVER, LEVER, DRAG), MOTOR_MAX)
ROUNDING = 1e-9


class Wrench(NamedTuple):
    thrust: float  # N
    roll: float  # N·m
    pitch: float
    yaw: float


def _turned_over(torque: Sequence[float]) -> Vector:
    """Forward-right-down to forward-left-up, or back."""
    return torque[0], 0.0 - torque[1], 0.0 - torque[2]


def effect(motors: Sequence[float]) -> Wrench:
    """The thrust and torques that these motor thrusts give: B f."""
    thrust, torque = wrench((motors[0], motors[1], motors[2], motors[3]), ROTORS.levers)
    return Wrench(thrust, *_turned_over(torque))


MATRIX = tuple(zip(*(effect([float(motor == one) for motor in range(4)]) for one in range(4)), strict=True))  # B


def wanted(command: Wrench) -> Sequence[float]:
    """B⁻¹ × command: motor thrusts with no regard for their range."""
    return motor_thrusts(command.thrust, _turned_over(command[1:]), ROTORS.levers)


def mix(command: Wrench, strategy: str, air_mode: str = "0") -> Sequence[float]:
    """Motor thrusts in range, N."""
    request = command.thrust, _turned_over(command[1:]), ROTORS
    if strategy == "px4":
        return mix_px4(*request, int(air_mode))
    return mix_clipped(*request) if strategy == "clip" else mix_prioritised(*request)


def reachable_tilt(thrust: float, yaw: float) -> list[tuple[float, float]]:
    """The corners of all (roll, pitch) that fit together with this thrust and yaw. Empty if none does."""
    level = wanted(Wrench(thrust, 0, 0, yaw))
    # The two motors of a diagonal move by equal and opposite amounts, until one of them meets a limit.
    first, second = (min(motor, MOTOR_MAX - motor) for motor in (level[0], level[2]))
    if min(first, second) < -ROUNDING:
        return []
    corners = ((first, second), (first, -second), (-first, -second), (-first, second))
    return [effect((one, -one, other, -other))[1:3] for one, other in corners]


def reachable_yaw(thrust: float, roll: float, pitch: float) -> tuple[float, float] | None:
    """The least and the most yaw that fit together with the rest of a command."""
    motors = wanted(Wrench(thrust, roll, pitch, 0))
    counter, clockwise = motors[:2], motors[2:]
    most = min(MOTOR_MAX - max(counter), min(clockwise))
    least = -min(min(counter), MOTOR_MAX - max(clockwise))
    return (4 * DRAG * least, 4 * DRAG * most) if least <= most + ROUNDING else None
