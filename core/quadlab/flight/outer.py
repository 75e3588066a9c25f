"""The seam for a controller that runs in Python, and a user's own path and controller."""

import math
import reprlib
from collections.abc import Callable
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from quadlab.base.numeric import Array
from quadlab.base.params import InputError
from quadlab.flight.mission import Mission
from quadlab.flight.mpc import Plans
from quadlab.flight.trajectories import Sampled
from quadlab.model.config import ControllerConfig
from quadlab.sim import setup
from quadlab.sim.fleet import LANES

FUNCTION_RATE_HZ = 250.0  # about how often a function above the rate loops is called, unless the loop rate is lower
LARGEST = 1e6  # of a user's coordinates and commands


class Command(StrEnum):
    """What a user's controller returns. The arena runs the loops below that."""

    ACCELERATION = "acceleration"
    ATTITUDE = "attitude"
    RATES = "rates"
    WRENCH = "wrench"
    MOTORS = "motors"

    @property
    def level(self) -> int:
        """As the kernel knows it."""
        return int(getattr(setup, self.name))


_RETURNS = {  # what a function must return, and the fleet's fields that take it in turn
    Command.ACCELERATION: ("three numbers (an acceleration, unless `command` says otherwise)", ("planned",)),
    Command.ATTITUDE: ("five numbers (a thrust, then w, x, y and z)", ("collective", "attitude_wanted")),
    Command.RATES: ("four numbers (a thrust, then three body rates)", ("collective", "stick")),
    Command.WRENCH: ("four numbers (a thrust, then three torques)", ("collective", "torque")),
    Command.MOTORS: ("{rotors} numbers (a thrust for each rotor)", ("thrusts_wanted",)),
}


class OuterController(Protocol):
    """Takes the place of the cascade's upper loops. The kernel's own loops below them deliver what it asks for."""

    every: int  # controller steps between two commands
    level: int  # where the kernel takes over
    senses_ahead: bool  # whether it reads the sensors of the step that it acts on, and not those of the last

    def start(self, fleets: NDArray[np.void], worlds: int) -> "OuterRun":
        """Begin a flight of these fleets."""


class OuterRun(Protocol):
    def replan(self, tick: int) -> None:
        """Read the fleets, and write each world's command into them."""

    def plans(self) -> Plans | None:
        """What it had in mind along the way, if it looks ahead."""


class State(NamedTuple):
    """What a user's controller is told of the craft. The world has z up, and the body is forward-left-up."""

    position: Array  # m, world
    velocity: Array  # m/s, world
    attitude: Array  # w, x, y, z: turns the body's vectors into the world's
    rates: Array  # rad/s, body
    memory: dict[str, Any]  # empty at the start of each flight, and the controller's own to keep things in


class Target(NamedTuple):
    """What it is told of the target, in the world."""

    position: Array  # m
    velocity: Array  # m/s
    acceleration: Array  # m/s²
    jerk: Array  # m/s³
    yaw: Any  # rad, positive to the left


class FunctionController:
    """A user's function as the controller: of one world, or if it is vectorized, of any number at once."""

    senses_ahead = True

    def __init__(
        self,
        function: Callable[..., Any],
        command: Command,
        vectorized: bool,
        config: ControllerConfig,
        mission: Mission,
    ) -> None:
        flight_controller = config.vehicle.flight_controller
        self.function, self.command, self.level, self.vectorized = function, command, command.level, vectorized
        self.rotors, self.yaw = config.vehicle.frame.rotor_count, mission.heading_rad
        # Below the rate loops it is the flight controller itself.
        self.every = 1 if self.level > setup.RATES else max(1, round(flight_controller.rate_hz / FUNCTION_RATE_HZ))
        self.dt = self.every * flight_controller.dt
        # A flight is rounded to whole samples, which may lengthen it a little.
        self.targets = mission.reference(np.arange(0.0, 1.01 * mission.duration_s + 0.1, self.dt))

    def start(self, fleets: NDArray[np.void], worlds: int) -> "_FunctionRun":
        return _FunctionRun(self, fleets, worlds)


class _FunctionRun:
    def __init__(self, owner: FunctionController, fleets: NDArray[np.void], worlds: int) -> None:
        def by_world(name: str) -> Array:
            """A view of a field: fleet, lane, row."""
            return fleets[name].reshape(len(fleets), -1, LANES).transpose(0, 2, 1)[:, :worlds, : owner.rotors]

        self.owner, self.worlds, self.memory = owner, worlds, dict[str, Any]()
        self.seen = [by_world(name) for name in ("seen_position", "seen_velocity", "seen_attitude", "gyro")]
        self.diverged_at, self.written = fleets["diverged_at"], [*map(by_world, _RETURNS[owner.command][1])]
        self.ends = np.cumsum([0, *(field.shape[2] for field in self.written)]).tolist()
        self.commands = np.zeros((*self.written[0].shape[:2], self.ends[-1]))
        self.shape = (worlds, self.ends[-1]) if owner.vectorized else (self.ends[-1],)
        self.form = _RETURNS[owner.command][0].format(rotors=owner.rotors) + (
            f" for each world, in an array of shape {self.shape}" if owner.vectorized else " in one flat sequence"
        )

    def replan(self, tick: int) -> None:
        owner, worlds = self.owner, self.worlds
        if owner.vectorized:
            flying = (self.diverged_at == math.inf).ravel()[:worlds]
            seen = [field.copy().reshape(-1, field.shape[2])[:worlds] for field in self.seen]
            target = Target._make([*owner.targets[tick, :, None].repeat(worlds, axis=1), np.full(worlds, owner.yaw)])
        elif flying := self.diverged_at[0, 0] == math.inf:
            seen = [field[0, 0].copy() for field in self.seen]
            target = Target._make([*owner.targets[tick].copy(), owner.yaw])
        else:
            return
        time = tick * owner.dt
        returned = _call("controller", owner.function, time, State._make([*seen, self.memory]), target)
        commands = _checked("controller", returned, time, self.shape, self.form, flying)
        if owner.command is Command.ATTITUDE:
            commands = _with_an_attitude(commands, flying, time)
        self.commands.reshape(-1, self.ends[-1])[:worlds] = commands
        for field, first, last in zip(self.written, self.ends, self.ends[1:], strict=False):
            field[:] = self.commands[..., first:last]

    def plans(self) -> None:
        return None


def sampled_path(function: Callable[[float], Any], duration_s: float) -> Sampled:
    time, form = (
        np.linspace(0, duration_s, round(duration_s * FUNCTION_RATE_HZ) + 1),
        "three numbers (x, y and z; the heading is the setting target_yaw_deg)",
    )
    return Sampled(
        time, np.array([_checked("path", _call("path", function, one), one, (3,), form) for one in time.tolist()])
    )


def _call(role: str, function: Callable[..., Any], time: float, *more: object) -> Any:
    """Whatever goes wrong in a user's function is reported with the time."""
    try:
        return function(time, *more)
    except Exception as error:
        raise InputError(f"the {role} raised {type(error).__name__} at t = {time:.3f} s: {error}") from error


def _checked(role: str, returned: Any, time: float, shape: tuple[int, ...], form: str, flying: Any = True) -> Array:
    """What a function returned, as numbers. What it returns for a world that has diverged does not count."""
    try:
        numbers = np.array(returned, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        numbers = np.empty(0)
    if numbers.shape == shape:
        if numbers.ndim > 1:
            numbers[~flying] = 0.0
        if np.abs(numbers).max() <= LARGEST:
            return numbers
        rows = np.atleast_2d(numbers)
        row = int(np.argmin(np.abs(rows).max(axis=1) <= LARGEST))
        shown = reprlib.repr(rows[row].tolist()) + f" in row {row}" * (len(rows) > 1)
        form = f"finite numbers under {LARGEST:g}"
    else:
        shown = f"an array of shape {numbers.shape}" if numbers.ndim > 1 else reprlib.repr(returned)
    raise InputError(f"the {role} returned {shown} at t = {time:.3f} s; it must return {form}")


def _with_an_attitude(commands: Array, flying: Any, time: float) -> Array:
    commands[..., 1] += np.logical_not(flying)  # The zeros of a diverged world become a quaternion.
    if np.abs(commands[..., 1:]).max(axis=-1).min() < 1e-6:
        raise InputError(f"the controller returned a quaternion of zeros at t = {time:.3f} s; level is (1, 0, 0, 0)")
    return commands
