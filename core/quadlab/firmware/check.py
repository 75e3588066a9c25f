"""The one check of a firmware's numbers: margins in hover, at high throttle and across the vehicle's uncertainty.

The numbers stay fixed while the vehicle changes under them, so each case is converted anew.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadlab.analysis.cascade import LABELS, Cascade, close_cascade
from quadlab.analysis.margins import Loop, Margins, Response, Status
from quadlab.analysis.plant import Plant
from quadlab.base.result import Verdict
from quadlab.firmware.convert import Conversion, outer_feedback
from quadlab.firmware.release import ANGLE_SLOTS, TERMS, FirmwareGains
from quadlab.model.gains import AXES, Pid
from quadlab.model.vehicle import Uncertainty, World
from quadlab.sim import GRAVITY

Array = NDArray[np.float64]
ByLoop = dict[str, Margins]  # by the names of LABELS

HIGH_THROTTLE = 0.8
# Below these (degrees, dB) a margin is thin. They are lower than a design would aim for, since stock tunes have 35°.
THIN_IN_HOVER = (30.0, 6.0)
THIN_AT_EXTREMES = (15.0, 2.0)
VELOCITY_D_HZ = 5.0  # the stock low-pass on the velocity D of both PX4 and ArduPilot


class MarginCheck(NamedTuple):
    hover: ByLoop
    high_throttle: ByLoop  # rate and angle loops only
    worst_case: ByLoop  # each loop's worst in hover, with any two of the vehicle's figures at an end of their range
    worst_with: dict[str, str]  # those figures, in words

    @property
    def warnings(self) -> list[str]:
        """One sentence for each kind of trouble in each place."""
        places: tuple[tuple[str, ByLoop, tuple[float, float], dict[str, str]], ...] = (
            ("in hover", self.hover, THIN_IN_HOVER, {}),
            (f"at {100 * HIGH_THROTTLE:.0f} % throttle", self.high_throttle, THIN_AT_EXTREMES, {}),
            ("at the edge of the vehicle's uncertainty", self.worst_case, THIN_AT_EXTREMES, self.worst_with),
        )
        found = []
        for place, loops, limits, cases in places:
            if loops is not self.hover:  # What fails in hover needs no second telling.
                loops = {name: one for name, one in loops.items() if name not in _failing(self.hover)}
            unstable = _failing(loops)
            thin = [name for name, one in loops.items() if one.stable and not one.meets(*limits)]
            for trouble, names in (("Unstable", unstable), ("Thin margins", [n for n in thin if n not in unstable])):
                if names:
                    found.append(f"{trouble} {place}: {_described(loops, names, cases)}.")
        return found

    @property
    def verdict(self) -> Verdict:
        if reason := instability(self.hover):
            return Verdict("bad", f"Unstable in hover: {reason}.")
        name = min(self.hover, key=lambda one: self.hover[one].rank)
        least = f"Stable in hover. The least phase margin is in {_described(self.hover, [name])}."
        if self.warnings:
            return Verdict("warn", f"{least} Read the warnings before you fly.")
        if not self.worst_case:
            return Verdict("good", least)
        return Verdict("good", f"{least} It holds at high throttle and across the vehicle's uncertainty.")


def check(conversion: Conversion, numbers: FirmwareGains) -> MarginCheck:
    vehicle = conversion.vehicle
    # Seen from the rate loops, high throttle is the hover of a heavier vehicle with the same inertia.
    speed = conversion.release.speed(conversion.setup, HIGH_THROTTLE)
    pulling = replace(conversion, vehicle=replace(vehicle, mass_kg=4 * vehicle.thrust_max_n * speed**2 / GRAVITY))
    high_throttle = margins_of(pulling, {slot: numbers[slot] for slot in conversion.factors})

    hover = margins_of(conversion, numbers)
    cases = {"the nominal figures": hover}
    for factors in _edges(vehicle.uncertainty):
        words = " and ".join(f"{figure} ×{factor:g}" for figure, factor in factors.items())
        cases[words] = _margins_with(conversion, numbers, **factors)
    worst_with = {name: _worst_case(cases, name) for name in hover}
    worst = {name: _with_least_gain_margins(cases[worst_with[name]][name], cases, name) for name in hover}
    return MarginCheck(hover, high_throttle, worst, worst_with)


def _edges(uncertainty: Uncertainty) -> list[dict[str, float]]:
    """Every two figures at every two ends. That all five should be at their worst together is too unlikely."""
    pairs = itertools.combinations(uncertainty._asdict().items(), 2)
    return [{one: a, other: b} for (one, ends), (other, more) in pairs for a, b in itertools.product(ends, more)]


def _margins_with(
    conversion: Conversion,
    numbers: FirmwareGains,
    mass: float = 1,
    inertia: float = 1,
    thrust: float = 1,
    lag: float = 1,
    delay: float = 1,
) -> ByLoop:
    vehicle = conversion.vehicle
    roll, pitch, yaw = (one * inertia for one in vehicle.inertia_kg_m2)
    changed = replace(
        vehicle,
        mass_kg=vehicle.mass_kg * mass,
        inertia_kg_m2=(roll, pitch, yaw),
        thrust_max_n=vehicle.thrust_max_n * thrust,
    )
    return margins_of(replace(conversion, vehicle=changed), numbers, lag, delay)


def margins_of(
    conversion: Conversion,
    numbers: FirmwareGains,
    lag: float = 1.0,
    delay: float = 1.0,
    outer: Mapping[str, Pid] | None = None,
) -> ByLoop:
    """The margins of every loop that these numbers close, with the lag and the delay times a factor.

    `outer` gives position and altitude PIDs for the loops that the numbers lack.
    """
    release, plants = conversion.release, _plants(conversion, lag, delay)
    feedback = {loop: (pid, 0.0) for loop, pid in (outer or {}).items()}
    feedback |= {loop: outer_feedback(release, loop, numbers) for loop in release.outer_loops if f"{loop}_p" in numbers}

    def outer_loop(loop: str, inner: Cascade) -> Response:
        (pid, on_acceleration), plant = feedback[loop], inner.plant
        on_position, on_velocity = plant.outer_controller(pid)
        damping = on_acceleration * plant.s * _low_pass(plant, VELOCITY_D_HZ)
        smoothed = _low_pass(plant, release.velocity_error_hz)
        return inner.through(on_position * smoothed, (on_velocity + damping) * smoothed)

    found: dict[str, Loop] = {}
    for axis in AXES:
        cascade = _close(plants[axis], conversion, numbers, axis)
        has_outer = axis != "yaw" and "position" in feedback
        found |= (cascade.around(partial(outer_loop, "position")) if has_outer else cascade).loops
    if "altitude" in feedback:
        found |= close_cascade(plants["yaw"], "altitude", partial(outer_loop, "altitude")).loops
    return {name: found[name].margins for name in LABELS if name in found}


def _low_pass(plant: Plant, hz: float) -> Response:
    return 1 / (1 + plant.s * (1 / (math.tau * hz) if hz else 0.0))


def instability(loops: ByLoop) -> str | None:
    """Which loops cannot fly, in words."""
    names = _failing(loops)
    return _described(loops, names) if names else None


def step_responses(conversion: Conversion, numbers: FirmwareGains, axis: str) -> tuple[Array, list[Array]]:
    """Time, and the rate and angle after a unit step of what is asked of each. An unstable loop ends the list."""
    plant = _plants(conversion, points=3000)[axis]
    dt = plant.flight_controller.dt
    samples = 2 ** math.ceil(math.log2(16 / dt))  # long enough for the slow tail of an I term not to wrap around
    omega = math.tau * np.fft.rfftfreq(samples, dt)
    responses = []
    for inner, integral in zip(_close(plant, conversion, numbers, axis).nested, plant.integrals, strict=False):
        if not inner.margins.stable:
            break
        responses.append(np.cumsum(np.fft.irfft(np.interp(omega, plant.omega, inner.closed * integral))))
    return np.arange(samples, dtype=np.float64) * dt, responses


def _plants(conversion: Conversion, lag: float = 1.0, delay: float = 1.0, points: int = 400) -> dict[str, Plant]:
    """Each axis's plant. Axes with the same filters share one."""
    flight_controllers = {axis: conversion.flight_controller(axis) for axis in AXES}
    world = World(lag_s=conversion.vehicle.motor_lag_s * lag, delay_s=flight_controllers["roll"].delay_s * delay)
    plants = {
        one: Plant(conversion.vehicle.with_flight_controller(one), world, points)
        for one in {*flight_controllers.values()}
    }
    return {axis: plants[flight_controller] for axis, flight_controller in flight_controllers.items()}


def _close(plant: Plant, conversion: Conversion, numbers: FirmwareGains, axis: str) -> Cascade:
    """An axis's rate loop, and its angle loop if the firmware has one."""
    gains = conversion.physical(numbers)
    kp, ki, kd = (gains[f"{axis}_{term}"] for term in TERMS)
    rate = close_cascade(plant, axis, (kp, ki, kd))
    return rate.around(gains[ANGLE_SLOTS[axis]]) if ANGLE_SLOTS[axis] in gains else rate


def _failing(loops: ByLoop) -> list[str]:
    """The unstable loops, without those around them. A rate loop with no feedback lets the craft tumble too."""
    return [
        name
        for name, one in loops.items()
        if one.status is Status.UNSTABLE or (name in AXES and one.status is Status.NO_FEEDBACK)
    ]


def _worst_case(cases: dict[str, ByLoop], name: str) -> str:
    return min(cases, key=lambda words: cases[words][name].rank)


def _with_least_gain_margins(worst: Margins, cases: dict[str, ByLoop], name: str) -> Margins:
    if not worst.stable:
        return worst
    every = [loops[name] for loops in cases.values()]
    return worst._replace(
        gain_margin_db=min((one.gain_margin_db for one in every if one.gain_margin_db), default=None),
        low_gain_margin_db=min((one.low_gain_margin_db for one in every if one.low_gain_margin_db), default=None),
    )


def _described(loops: ByLoop, names: list[str], cases: Mapping[str, str] | None = None) -> str:
    def figures(name: str) -> str:
        margins = loops[name]
        if cases and not margins.stable:
            return f"with {cases[name]}"
        if margins.phase_margin_deg is None:
            return "no feedback" if margins.stable else "far too much gain"
        phase, gain_db = f"{margins.phase_margin_deg:.0f}°", margins.least_gain_margin_db
        if cases:  # The least gain margin may come from another case than the least phase margin.
            is_phase = margins.phase_margin_deg < THIN_AT_EXTREMES[0]
            return f"{phase} with {cases[name]}" if is_phase else f"gain margin down to {gain_db:.1f} dB"
        return phase if gain_db is None else f"{phase}, {gain_db:.1f} dB"

    alike = itertools.groupby(names, figures)
    return ", ".join(f"{' and '.join(LABELS[name].lower() for name in group)} ({text})" for text, group in alike)
