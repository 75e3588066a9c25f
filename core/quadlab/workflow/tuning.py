"""The tuner, applied to a tune, and what it changed."""

from dataclasses import replace
from typing import Any

from quadlab.analysis.hover import analyse
from quadlab.analysis.plant import Plant
from quadlab.base.cache import cached
from quadlab.base.params import InputError, Settings, unknown
from quadlab.base.result import listed
from quadlab.firmware import FIRMWARES
from quadlab.firmware.stock import Board, overlap
from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Gains, significant
from quadlab.model.names import Group
from quadlab.model.vehicle import Span, Vehicle
from quadlab.tuning.defaults import default_gains
from quadlab.tuning.problems import POINTS, STYLES, Stock
from quadlab.tuning.retune import STEP, retune
from quadlab.tuning.tuner import LOOPS, TunerResult, tune
from quadlab.vehicles.registry import find_vehicle
from quadlab.workflow.tune import TuneParams

# A vehicle with none of the three firmwares is kept within the ranges of these. ArduPilot's lower ends would conflict.
LIKELY_TARGETS = ("betaflight", "px4")


def stock_for(vehicle: Vehicle, board: Board | None = None) -> Stock:
    """The stock tune that the tuner measures against. With none of the three firmwares, the defaults stand in."""
    board = board or (Board(vehicle.firmware) if vehicle.firmware else None)
    vehicle = board.vehicle(vehicle) if board else vehicle
    gains = default_gains(vehicle)._replace(**(board.stock_gains(vehicle) if board else {}))
    plant = Plant(vehicle, points=POINTS)
    noise = {axis: plant.gyro_noise(axis, gains.pid(axis)) for axis in AXES}
    ranges: dict[str, Span] = {}
    outer: dict[str, tuple[Span, Span, Span]] = {}
    for target in [board] if board else map(Board, LIKELY_TARGETS):
        outer |= {loop: found for loop in ("altitude", "position") if (found := target.outer_ranges(vehicle, loop))}
        for name, span in target.gain_ranges(vehicle).items():
            ranges[name] = overlap([span, ranges.get(name, span)])
    if board is None:
        return Stock(gains, noise, ranges=ranges, outer_ranges=outer)
    release = board.conversion(vehicle).release
    return Stock(gains, noise, True, release.usual_yaw_p, release.velocity_error_hz, ranges, outer)


def tune_for(params: TuneParams, style: str, board: Board | None = None) -> TunerResult:
    """The PID gains for this vehicle, flight controller, filters, and tilt and thrust limits.

    A `board` takes the place of their flight controller and filters.
    """
    config = params.config
    vehicle = board.vehicle(config.vehicle) if board else config.vehicle
    board = board or (Board(vehicle.firmware, params.first_flight) if vehicle.firmware else None)
    bare = ControllerConfig(
        vehicle=vehicle, gains=Gains(), tilt_max_rad=config.tilt_max_rad, thrust_max_g=config.thrust_max_g
    )
    return _tune(bare, board, style)


def advice(found: TunerResult) -> list[str]:
    """What a tune's user should know of how it came about."""
    kept = [LOOPS[loop].lower() for loop in found.kept_stock if loop != "heading"]  # Betaflight has none.
    notes = []
    if {*AXES, "angle"} <= {*found.kept_stock}:
        notes.append("Keep stock: the tuner finds no rate or angle gains that are clearly better.")
    elif kept:
        notes.append(f"Keep stock for {listed(kept)}: the tuner finds nothing clearly better there.")
    if found.measured is not None:
        kept = [axis for axis in AXES if axis not in found.measured]
        notes.append(
            f"The firmware's gains are one step from the flown ones: at most {100 * (STEP[1] - 1):.0f} % up or "
            f"{100 * (1 - STEP[0]):.0f} % down. Fly them with care, record another log, and measure again."
            + (f" Not measured, and so kept as flown: {listed(kept)}." if kept else "")
        )
    if found.noisy:
        notes.append("This craft is slow, so its gains send the motors more gyro noise than usual. Watch their heat.")
    if found.eased:
        missed = "; ".join(dict.fromkeys(limit for loop in found.eased for limit in found.held_by[loop]))
        loops = listed(LOOPS[loop].lower() for loop in found.eased)
        notes.append(
            f"The {loops} gains are the nearest that the tuner can get. They cannot keep all of these: {missed}."
        )
    return notes


def tuned(settings: Settings, style: str) -> tuple[TuneParams, TunerResult]:
    """These settings with the tuner's gains. Raises InputError if it finds none."""
    if not isinstance(style, str) or style.lower() not in STYLES:
        raise unknown("style", style, STYLES)
    found = tune_for(TuneParams.build(settings), style.lower())
    if found.gains is None:
        raise InputError(found.failure)
    return TuneParams.build({**settings, **found.gains._asdict()}), found


def next_step(settings: Settings, firmware: str) -> tuple[dict[str, float], list[str]]:
    """For a vehicle that was measured from a log, with no gain named: the balanced tuner's gains, and its advice."""
    if not find_vehicle(settings.get("vehicle", "arena")).flown or settings.keys() & Gains._fields:
        return {}, []
    params, found = tuned({**settings, **({"firmware": firmware} if firmware in FIRMWARES else {})}, "balanced")
    return params.gains._asdict(), advice(found)


def tuner_record(style: str, found: TunerResult) -> dict[str, Any]:
    """What a gains file says of how it was tuned."""
    return {"style": style.lower(), "held_by": found.held_by, "kept_stock": found.kept_stock, "advice": advice(found)}


def replaced_by_the_tuner(settings: Settings) -> list[str]:
    """A warning for each gain among these settings."""
    return [f"{name} is not used, since the tuner finds every gain anew" for name in settings if name in Gains._fields]


@cached(megabytes=2)
def _tune(config: ControllerConfig, board: Board | None, style: str) -> TunerResult:
    vehicle, stock = config.vehicle, stock_for(config.vehicle, board)
    flown = board.flown_gains(vehicle) if board else {}
    if not (board and vehicle.flown and all(flown.get(f"{axis}_kp") for axis in AXES)):
        return tune(config, stock, style)
    gains, plant = stock.gains._replace(**flown), Plant(Board(board.firmware).vehicle(vehicle), points=POINTS)
    noise = {axis: plant.gyro_noise(axis, gains.pid(axis)) for axis in AXES}
    return retune(config, replace(stock, gains=gains, noise=noise), style, flown, vehicle.flown.axes)


COMPARISON_HEADER = ["Loop", "Before", "After", "Held back by"]


def compare(before: TuneParams, after: TuneParams, tune: TunerResult) -> list[list[str]]:
    """Each loop's gains and phase margin before and after, and what stopped them from going higher."""
    old, new = _described(before), _described(after)
    return [
        [label, old[loop], new[loop], "; ".join(tune.held_by[loop]) or "none: more gain would do worse"]
        for loop, label in LOOPS.items()
    ]


def _described(params: TuneParams) -> dict[str, str]:
    loops, gains = analyse(replace(params.config, controller="pid")).every_loop, params.gains._asdict()
    described = {}
    for loop in LOOPS:
        worst = min((loops[name].margins for name in Group(loop).loops), key=lambda one: one.rank)
        margin = worst.phase_text if worst.stable else "unstable"
        values = " / ".join(
            f"{significant(value, 4):g}" for name, value in gains.items() if name.startswith(f"{loop}_")
        )
        described[loop] = f"{values} ({margin})"
    return described
