"""The loops that a firmware's numbers close on a vehicle."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from quadlab.analysis.cascade import Cascade, close_cascade
from quadlab.analysis.domains import Frequencies
from quadlab.analysis.margins import Margins, OpenLoop, Response, Status
from quadlab.analysis.plant import Plant
from quadlab.base.numeric import Array
from quadlab.firmware.convert import Conversion, outer_slots
from quadlab.firmware.releases.release import ANGLE_SLOTS, FirmwareGains
from quadlab.model.gains import AXES, Pid
from quadlab.model.names import RATE_LOOPS, Group, Loop
from quadlab.model.vehicle import World

ByLoop = dict[Loop, Margins]

VELOCITY_D_HZ = 5.0  # the stock low-pass on the velocity D of both PX4 and ArduPilot
POINTS = 400


def margins_of(
    conversion: Conversion,
    numbers: FirmwareGains,
    plants: Mapping[str, Plant] | None = None,
    outer: Mapping[Group, Pid] | None = None,
) -> ByLoop:
    """The margins of every loop that these numbers close, by default around the nominal plants.

    `outer` gives position and altitude PIDs for the loops that the numbers lack.
    """
    release, plants = conversion.release, plants or plants_of(conversion)
    feedback = {loop: (pid, 0.0) for loop, pid in (outer or {}).items()}
    feedback |= {
        loop: conversion.outer_feedback(loop, numbers)
        for loop in release.outer_loops
        if outer_slots(loop)[0] in numbers
    }

    def outer_loop(loop: Group, inner: Cascade) -> Response:
        (pid, on_acceleration), plant = feedback[loop], inner.plant
        on_position, on_velocity = plant.outer_controller(pid, release.velocity_error_hz)
        damping = on_acceleration * plant.s * plant.low_pass(VELOCITY_D_HZ) * plant.low_pass(release.velocity_error_hz)
        return inner.through(on_position, on_velocity + damping)

    found: dict[Loop, OpenLoop] = {}
    for axis in AXES:
        cascade = attitude_loops(plants[axis], conversion, numbers, axis)
        has_outer = axis != "yaw" and Group.POSITION in feedback
        found |= (cascade.around(partial(outer_loop, Group.POSITION)) if has_outer else cascade).loops
    if Group.ALTITUDE in feedback:
        found |= close_cascade(plants["yaw"], "altitude", partial(outer_loop, Group.ALTITUDE)).loops
    return {name: found[name].margins for name in Loop if name in found}


def plants_of(conversion: Conversion, lag: float = 1.0, delay: float = 1.0, points: int = POINTS) -> dict[str, Plant]:
    """Each axis's plant, with the lag and the delay times a factor. Axes with the same filters share one."""
    flight_controllers = {axis: conversion.flight_controller(axis) for axis in AXES}
    world = World(lag_s=conversion.vehicle.motor_lag_s * lag, delay_s=flight_controllers["roll"].delay_s * delay)
    plants = {
        one: Plant(conversion.vehicle.with_flight_controller(one), world, points)
        for one in {*flight_controllers.values()}
    }
    return {axis: plants[flight_controller] for axis, flight_controller in flight_controllers.items()}


def rate_pid(conversion: Conversion, numbers: FirmwareGains, axis: str) -> Pid:
    kp, ki, kd = (numbers[slot] * conversion.factors[slot] for slot in RATE_LOOPS[axis].slots)
    return kp, ki, kd


def motor_noise(conversion: Conversion, numbers: FirmwareGains, plants: Mapping[str, Plant] | None = None) -> float:
    """The RMS of the three axes' mixer output together. Without a measured noise, only its ratios mean anything."""
    plants = plants or plants_of(conversion)
    return math.hypot(
        *(
            plants[axis].gyro_noise(axis, rate_pid(conversion, numbers, axis)) / conversion.authority(axis)
            for axis in AXES
        )
    )


def term_responses(conversion: Conversion, axis: str, hz: Array) -> tuple[Response, Response, Response]:
    """The mixer output of the P, I and D that are set up, per rad/s of the gyro after its own filters."""
    vehicle = conversion.vehicle.with_flight_controller(replace(conversion.flight_controller(axis), gyro=()))
    plant = Plant(vehicle, points=2, domain=Frequencies(math.tau * hz))
    gains = np.diag(rate_pid(conversion, conversion.release.numbers(conversion.setup), axis)) / conversion.authority(
        axis
    )
    p, i, d = (plant.rate_controller(axis, tuple(one))[1] for one in gains)
    return p, i, d


def attitude_loops(plant: Plant, conversion: Conversion, numbers: FirmwareGains, axis: str) -> Cascade:
    """An axis's rate loop, and its angle loop if the firmware has one."""
    rate, slot = close_cascade(plant, axis, rate_pid(conversion, numbers, axis)), ANGLE_SLOTS[axis]
    return rate.around(numbers[slot] * conversion.factors[slot]) if slot in conversion.factors else rate


def failing(loops: Mapping[Loop, Margins]) -> list[Loop]:
    """The unstable loops, without those around them. A rate loop with no feedback lets the craft tumble too."""
    return [
        name
        for name, one in loops.items()
        if one.status is Status.UNSTABLE or (not name.inside and name.axis and one.status is Status.NO_FEEDBACK)
    ]
