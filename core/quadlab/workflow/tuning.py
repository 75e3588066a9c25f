"""The tuner, applied to a tune, and what it changed."""

from dataclasses import replace
from typing import Any

from quadlab.analysis.hover import analyse
from quadlab.analysis.plant import Plant
from quadlab.base.cache import cached
from quadlab.base.params import Settings, unknown
from quadlab.base.result import listed
from quadlab.firmware.board import Board, overlap
from quadlab.firmware.releases.release import ANGLE_SLOTS, RATE_SLOTS, SLOTS
from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Gains, significant
from quadlab.model.names import OUTER_GROUPS, Axis, Group
from quadlab.model.vehicle import Span, Vehicle
from quadlab.tuning.bounds import FIRMWARE_RANGE, STEP, Bound, axes_left_alone, bounds, in_physical_units
from quadlab.tuning.defaults import default_gains
from quadlab.tuning.problems import POINTS, Stock
from quadlab.tuning.quieten import quieten
from quadlab.tuning.retune import retune
from quadlab.tuning.styles import QUIET_STYLE, STYLES, USUAL_STYLE, Style, for_a_measured_craft
from quadlab.tuning.tuner import TunerResult, tune
from quadlab.workflow.tune import TuneParams

# A vehicle with none of the three firmwares is kept within the ranges of these. ArduPilot's lower ends would conflict.
LIKELY_TARGETS = ("betaflight", "px4")


def stock_for(vehicle: Vehicle, board: Board | None = None, style: str = USUAL_STYLE) -> Stock:
    """The tune that the tuner measures against: the owner's, or stock. With no firmware, the defaults stand in."""
    board = board or (Board(vehicle.firmware) if vehicle.firmware else None)
    if board is None:
        return _defaults_as_stock(vehicle, STYLES[style])
    vehicle, board = board.vehicle(vehicle), board.settled(vehicle)
    conversion, owners = board.conversion(vehicle), board.owners(vehicle)
    release = conversion.release
    numbers = owners.numbers_on(release) if owners else release.numbers(release.stock)
    gains = default_gains(vehicle)._replace(**conversion.to_gains(numbers))
    physical = conversion.physical(numbers)
    angles = {axis: physical.get(slot, gains.heading_kp) for axis, slot in ANGLE_SLOTS.items()}
    ranges = {ANGLE_SLOTS[Axis.YAW]: _times_stock(gains.heading_kp, STYLES[style].angle, "angle gain")}
    ranges |= in_physical_units(bounds(board, vehicle, STYLES[style]), conversion)
    usual_yaw_p, outer = 1.0 if owners else release.usual_yaw_p, _outer_ranges(vehicle, [board])
    return Stock(gains, angles, _noise(vehicle, gains), True, usual_yaw_p, release.velocity_error_hz, ranges, outer)


def _defaults_as_stock(vehicle: Vehicle, style: Style) -> Stock:
    gains, boards = default_gains(vehicle), [*map(Board, LIKELY_TARGETS)]
    spans, ranges = [board.gain_ranges(vehicle) for board in boards], {}
    for slot in (*RATE_SLOTS, *ANGLE_SLOTS.values()):
        name = SLOTS[slot].gain
        ranges[slot] = Bound(*overlap([one[name] for one in spans if name in one]), FIRMWARE_RANGE, FIRMWARE_RANGE)
        if slot in ANGLE_SLOTS.values() or SLOTS[slot].key == "p":
            times, what = (style.rate, "P") if slot in RATE_SLOTS else (style.angle, "angle gain")
            most = _times_stock(getattr(gains, name), times, what)
            ranges[slot] = ranges[slot].at_most(most.high, most.high_limit)
    angles = {axis: getattr(gains, SLOTS[slot].gain) for axis, slot in ANGLE_SLOTS.items()}
    return Stock(gains, angles, _noise(vehicle, gains), ranges=ranges, outer_ranges=_outer_ranges(vehicle, boards))


def _times_stock(gain: float, times: float, what: str) -> Bound:
    return Bound().at_most(times * gain, f"{times:g} times the stock {what}")


def _noise(vehicle: Vehicle, gains: Gains) -> dict[str, float]:
    plant = Plant(vehicle, points=POINTS)
    return {axis: plant.gyro_noise(axis, gains.pid(axis)) for axis in AXES}


def _outer_ranges(vehicle: Vehicle, boards: list[Board]) -> dict[str, tuple[Span, Span, Span]]:
    return {group: found for one in boards for group in OUTER_GROUPS if (found := one.outer_ranges(vehicle, group))}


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
    return _tune(bare, board and board.settled(vehicle), style, params.motors_cool)


def advice(found: TunerResult) -> list[str]:
    """What a tune's user should know of how it came about."""
    kept = [group.label.lower() for group in found.kept if group is not Group.HEADING]  # Betaflight has none.
    keep, notes = "Keep the flown gains" if found.is_step else "Keep stock", []
    if {*AXES, Group.ANGLE} <= {*found.kept}:
        notes.append(f"{keep}: the tuner finds no rate or angle gains that are clearly better.")
    elif kept:
        notes.append(f"{keep} for {listed(kept)}: the tuner finds nothing clearly better there.")
    if found.is_step:
        notes.append(about_a_step("new", is_measured=True))
    if found.cutoffs:
        notes.append(
            f"These cut-offs come down too: {', '.join(f'{name} to {hz:g}' for name, hz in found.cutoffs.items())}."
        )
    if found.eased:
        missed = "; ".join(dict.fromkeys(limit for group in found.eased for limit in found.held_by[group]))
        loops = listed(group.label.lower() for group in found.eased)
        notes.append(
            f"The {loops} gains are the nearest that the tuner can get. They cannot keep all of these: {missed}."
        )
    return notes


def about_a_step(loops: str, is_measured: bool) -> str:
    then = "record another log, and measure again" if is_measured else "and record a log to measure the craft"
    return (
        f"The {loops} gains are one step from the flown ones: at most {100 * (STEP[1] - 1):.0f} % up or "
        f"{100 * (1 - STEP[0]):.0f} % down. Fly them with care, {then}."
    )


def style_named(style: object) -> str:
    if not isinstance(style, str) or style.lower() not in STYLES:
        raise unknown("style", style, STYLES)
    return style.lower()


def tuned_settings(settings: Settings, found: TunerResult, style: str) -> dict[str, Any]:
    """These settings with the tuner's gains, marked as its own."""
    filters = {"filters": found.filters} if found.filters else {}
    return {**settings, **found.nearest._asdict(), **filters, "tuned": style, "asked": "none"}


def tuner_record(style: str, found: TunerResult) -> dict[str, Any]:
    """What a gains file says of how it was tuned."""
    return {"style": style.lower(), "held_by": found.held_by, "kept_stock": list(found.kept), "advice": advice(found)}


def replaced_by_the_tuner(settings: Settings) -> list[str]:
    """A warning for each gain among these settings."""
    return [f"{name} is not used, since the tuner finds every gain anew" for name in settings if name in Gains._fields]


@cached(megabytes=2)
def _tune(config: ControllerConfig, board: Board | None, style: str, motors_cool: bool) -> TunerResult:
    vehicle, stock = config.vehicle, stock_for(config.vehicle, board, style)
    if not (board and board.owners(vehicle)):
        return tune(config, stock, style)
    release = board.conversion(vehicle).release
    # No export moves an owner's outer loops, or the angle gain that only Betaflight's self-levelling modes use.
    fixed = release.outer_loops or (Group.ANGLE, Group.HEADING)
    left_alone = axes_left_alone(board, vehicle)
    if not vehicle.flown:
        return retune(config, stock, STYLES[style], left_alone, fixed)
    if style == QUIET_STYLE and vehicle.flight_controller == board.flight_controller(vehicle):
        return quieten(board, vehicle, stock, left_alone, fixed)
    return retune(config, stock, for_a_measured_craft(STYLES[style], motors_cool), left_alone, fixed)


COMPARISON_HEADER = ["Loop", "Before", "After", "Held back by"]


def compare(before: TuneParams, after: TuneParams, tune: TunerResult) -> list[list[str]]:
    """Each loop's gains and phase margin before and after, and what stopped them from going higher."""
    old, new = _described(before), _described(after)
    return [
        [group.label, old[group], new[group], "; ".join(tune.held_by[group]) or "none: more gain would do worse"]
        for group in Group
    ]


def _described(params: TuneParams) -> dict[Group, str]:
    loops = analyse(replace(params.config, controller="pid")).every_loop
    described = {}
    for group in Group:
        worst = min((loops[name].margins for name in group.loops), key=lambda one: one.rank)
        margin = worst.phase_text if worst.stable else "unstable"
        values = " / ".join(f"{significant(value, 4):g}" for value in params.gains.of(group).values())
        described[group] = f"{values} ({margin})"
    return described
