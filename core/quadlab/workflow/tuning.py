"""The tuner, applied to the arena's parameters."""

from dataclasses import replace

from quadlab.analysis.hover import analyse
from quadlab.analysis.plant import Plant
from quadlab.base.cache import cached
from quadlab.firmware.stock import gain_ranges, outer_ranges, overlap, stock_flight_controller, stock_gains
from quadlab.labs.arena.params import ArenaParams
from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Gains
from quadlab.model.vehicle import Span, Vehicle
from quadlab.tuning.defaults import default_gains
from quadlab.tuning.problems import POINTS, Stock
from quadlab.tuning.tuner import LOOPS, TunerResult, tune

# A vehicle with none of the three firmwares is kept within the ranges of these. ArduPilot's lower ends would conflict.
LIKELY_TARGETS = ("betaflight", "px4")


def stock_for(vehicle: Vehicle) -> Stock:
    """For a vehicle with none of the three firmwares, its default gains stand in for a stock tune."""
    firmware = vehicle.firmware
    if firmware:
        vehicle = replace(vehicle, flight_controller=stock_flight_controller(firmware, vehicle))
    gains = default_gains(vehicle)._replace(**(stock_gains(firmware, vehicle) if firmware else {}))
    plant = Plant(vehicle, points=POINTS)
    noise = {axis: plant.gyro_noise(axis, gains.pid(axis)) for axis in AXES}
    ranges: dict[str, Span] = {}
    outer: dict[str, tuple[Span, Span, Span]] = {}
    for target in [firmware] if firmware else LIKELY_TARGETS:
        outer |= {loop: found for loop in ("altitude", "position") if (found := outer_ranges(target, loop))}
        for name, span in gain_ranges(target, vehicle).items():
            ranges[name] = overlap([span, ranges.get(name, span)])
    return Stock(gains, noise, ranges, outer)


def tune_for(params: ArenaParams, style: str) -> TunerResult:
    """The PID gains for this vehicle, flight controller, filters, and tilt and thrust limits."""
    config = params.config
    bare = ControllerConfig(
        vehicle=config.vehicle, gains=Gains(), tilt_max_rad=config.tilt_max_rad, thrust_max_g=config.thrust_max_g
    )
    return _tune(bare, style)


@cached(megabytes=0.5)
def _tune(config: ControllerConfig, style: str) -> TunerResult:
    return tune(config, stock_for(config.vehicle), style)


COMPARISON_HEADER = ["Loop", "Before", "After", "Held back by"]
_ANALYSED_AS = {"angle": ("roll_angle", "pitch_angle"), "position": ("position_x", "position_y")}


def compare(before: ArenaParams, after: ArenaParams, tune: TunerResult) -> list[list[str]]:
    """Each loop's gains and phase margin before and after, and what stopped them from going higher."""
    old, new = _described(before), _described(after)
    return [
        [label, old[loop], new[loop], "; ".join(tune.held_by[loop]) or "none: more gain would do worse"]
        for loop, label in LOOPS.items()
    ]


def _described(params: ArenaParams) -> dict[str, str]:
    loops, gains = analyse(replace(params.config, controller="pid")).loops, params.gains._asdict()
    described = {}
    for loop in LOOPS:
        margins = [loops[name].margins if name in loops else None for name in _ANALYSED_AS.get(loop, (loop,))]
        if all(one and one.stable for one in margins):
            degrees = [one.phase_margin_deg for one in margins if one and one.phase_margin_deg is not None]
            margin = f"{min(degrees):.0f}°" if degrees else "no feedback"
        else:
            margin = "unstable"
        values = " / ".join(f"{value:g}" for name, value in gains.items() if name.startswith(f"{loop}_"))
        described[loop] = f"{values} ({margin})"
    return described
