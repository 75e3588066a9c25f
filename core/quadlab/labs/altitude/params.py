"""The altitude lab's craft and parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadlab.base.params import Params, after_the_end, integer, number, switch, times
from quadlab.sim import GRAVITY
from quadlab.sim.control import Pid

PAYLOAD = 0.4  # kg
DRAG = 0.15  # N·s/m
LONGEST_S = 60
LEAST_STEP_RATE_HZ = 100  # of the physics, and of the record


@dataclass(frozen=True, kw_only=True)
class AltitudeParams(Params):
    kp: float = number(
        10,
        0,
        200,
        "Kp",
        "Thrust added for each metre below the target: a spring.",
        unit="N/m",
        slider=(0, 40),
        step=0.5,
    )
    ki: float = number(
        2, 0, 200, "Ki", "Thrust that builds up while an error lasts.", unit="N per m·s", slider=(0, 20), step=0.25
    )
    kd: float = number(
        5, 0, 100, "Kd", "Thrust taken off for each m/s of climb: a damper.", unit="N·s/m", slider=(0, 20), step=0.25
    )
    feed_forward: bool = switch(True, "Feed-forward", "Add the weight of the empty craft to the thrust.")
    anti_windup: bool = switch(
        True, "Anti-windup", "Stop integrating while the thrust is at a limit and the error asks for more."
    )
    target: float = number(2, 0, 20, "Target", "The height to hold.", unit="m", slider=(0.5, 5), step=0.1)
    mass: float = number(
        1, 0.2, 10, "Mass", "Of the craft, without the payload.", unit="kg", slider=(0.5, 2.5), step=0.05
    )
    thrust_max: float = number(
        20, 1, 100, "Thrust limit", "The most that the rotors can give.", unit="N", slider=(10, 30), step=0.5
    )
    motor_lag_ms: float = number(
        0,
        0,
        500,
        "Motor lag",
        "The time constant with which the thrust follows its command.",
        unit="ms",
        slider=(0, 300),
        step=5,
    )
    rate_hz: float = number(
        100, 20, 1000, "Control rate", "How often the controller reads the height and acts.", unit="Hz", log=True
    )
    noise: bool = switch(False, "Sensor noise", "Add 2 cm of white noise to each reading of the height.")
    payload_at: tuple[float, ...] = times(
        LONGEST_S, "Payload at", "When 0.4 kg is added. A second time drops it, a third adds it again, and so on."
    )
    duration: float = number(20, 1, LONGEST_S, "Duration", "The length of the flight.", unit="s", step=1)
    seed: int = integer(1, 0, 2**32 - 1, "Seed", "Chooses the noise.", slider=(0, 100))

    def idle(self) -> Mapping[str, str]:
        idle = after_the_end({"payload_at": self.payload_at}, self.duration)
        idle |= {} if self.noise else {"seed": "without sensor noise"}
        return idle | ({} if self.ki else {"anti_windup": "while Ki is 0"})

    @property
    def gains(self) -> Pid:
        return Pid(self.kp, self.ki, self.kd)

    @property
    def motor_lag_s(self) -> float:
        return round(self.motor_lag_ms, 6) / 1000

    @property
    def step_rate_hz(self) -> float:
        """Of the physics: a whole number of steps for each of the controller's."""
        return self.rate_hz * math.ceil(LEAST_STEP_RATE_HZ / self.rate_hz)

    @property
    def steps(self) -> int:
        return round(self.duration * self.step_rate_hz)

    def mass_at(self, time: Any) -> Any:
        """The mass at a time, or at each of many, in kg."""
        return self.mass + PAYLOAD * (np.searchsorted(self.payload_at, time, side="right") % 2)

    @property
    def final_mass(self) -> float:
        return float(self.mass_at(self.steps / self.step_rate_hz))

    @property
    def feed_forward_n(self) -> float:
        return self.mass * GRAVITY * self.feed_forward
