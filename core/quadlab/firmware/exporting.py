"""From physical gains to what a flight controller will really fly: convert, round, clamp and check."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from quadlab.base.params import InputError
from quadlab.base.result import listed
from quadlab.firmware.check import MarginCheck, check, instability
from quadlab.firmware.convert import Conversion, vehicle_cautions
from quadlab.firmware.first_flight import first_flight_settings
from quadlab.firmware.loops import ByLoop, failing, margins_of
from quadlab.firmware.reading import ParsedConfig
from quadlab.firmware.release import (
    ANGLE_SLOTS,
    RATE_SLOTS,
    SLOTS,
    TERMS,
    FirmwareGains,
    FirmwareSettings,
    Release,
    clamp,
)
from quadlab.firmware.responses import stick_response
from quadlab.firmware.stock import Board
from quadlab.firmware.versions import RELEASES
from quadlab.model.gains import AXES, Gains, significant
from quadlab.model.names import OUTER_GROUPS
from quadlab.model.vehicle import Vehicle

FAR_ABOVE_STOCK = 1.5  # a rate loop's P or D, as a multiple of stock
ANGLE_FAR_ABOVE_STOCK = 2.0
FAR_BELOW_STOCK = 0.25  # roll or pitch P
COARSE = 0.15  # the share of a gain that rounding may take without a warning
MORE_OVERSHOOT_PCT = 5.0  # of a flick of the stick, beyond that of the gains before
_NO_MAPPING = (
    "no position P around a velocity PI has the same feedback. That takes Kp and Kd above 0, and Kp² of at least "
    "4·Kd·Ki."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Export:
    conversion: Conversion  # as the flight controller will be set up
    before: Conversion  # as it is now
    current: ParsedConfig | None  # what the flight controller has now, if that is known
    first_flight: bool
    wanted: FirmwareGains  # before rounding and clamping
    numbers: FirmwareGains  # as written
    values: FirmwareSettings  # everything that is written, in order, by the firmware's names
    check: MarginCheck  # of `flown`
    refusal: str | None  # why this must not be flown
    warnings: tuple[str, ...]
    left_out: tuple[str, ...]
    is_unstable_now: bool  # in rate or angle, on the current gains, or on stock ones where those are not known

    @property
    def release(self) -> Release:
        return self.conversion.release

    @property
    def now(self) -> FirmwareGains:
        """All the gains that the flight controller has now. Stock ones stand in for those that are not known."""
        return self.release.numbers(self.before.setup)

    @property
    def flown(self) -> FirmwareGains:
        """All the gains that it will have."""
        return {**self.now, **self.numbers}

    @property
    def previous(self) -> FirmwareSettings:
        """What the written settings are now, as far as that is known."""
        known = self.current.values if self.current else {}
        return {name: known[name] for name in self.values if name in known}


def export_tune(
    release: Release,
    vehicle: Vehicle,
    gains: Gains,
    current: ParsedConfig | None = None,
    *,
    asked: Collection[str] = Gains._fields,
    first_flight: bool = False,
    typed: FirmwareGains = MappingProxyType({}),
    stock_peak_d: bool = False,
) -> Export:
    """Convert gains to a firmware's numbers, round and clamp them, and check the result.

    With `current`, the gains are converted and checked through its filters, output limit and thrust curve, and only
    those named in `asked` are written. `typed` numbers go on top, just as they are. A new D is constant, except that
    with `stock_peak_d` an axis whose P, I and D become the stock ones gets the stock peak D too.
    """
    if current and current.release is not release:
        raise InputError(f"the current settings are those of {current.label}, and the export is for {release.label}")
    before = Board(release.firmware, False, current, release).conversion(vehicle)
    conversion = Board(release.firmware, first_flight, current, release).conversion(vehicle)
    now, asked = release.numbers(before.setup), asked if current else Gains._fields
    present = conversion.to_gains(now)
    gains = gains._replace(**{name: gain for name, gain in present.items() if name not in asked})
    unrounded = conversion.to_numbers(gains)
    slots = [slot for slot in release.gains if slot in unrounded and any(name in asked for name in gains_of(slot))]
    # A gain that is asked for as it already is keeps its own number, which may say more than the gain does.
    same = [slot for slot in slots if current and slot in current.numbers and _is_as_now(slot, gains, present)]
    wanted = {slot: now[slot] if slot in same else unrounded[slot] for slot in slots} | dict(typed)
    same = [slot for slot in same if slot not in typed]
    added = first_flight_settings(release, before.setup, vehicle) if first_flight else {}
    values = _values(conversion, wanted, same, typed)
    for slot in release.peak if stock_peak_d else ():
        if slot in wanted and slot not in (*same, *typed) and _is_stock(release, SLOTS[slot].group, unrounded):
            values |= {name: release.stock[name] for name in (release.gains[slot].name, *_second_d(release, slot))}
    values |= added
    numbers = {slot: number for slot, number in release.numbers({**before.setup, **values}).items() if slot in wanted}
    checked = check(conversion, now | numbers, release.peaks({**before.setup, **values}))

    loops_now = margins_of(before, now)
    outer = {loop: gains.pid(loop) for loop in release.outer_loops}
    unmapped = [loop for loop in outer if f"{loop}_p" not in unrounded and {*gains_of(f"{loop}_p")} & {*asked}]
    as_asked = {slot: number for slot, number in (now | wanted).items() if SLOTS[slot].group not in unmapped}
    # Where only some gains change, a loop that was unstable in the model and gets no worse is not their doing.
    is_partial = current is not None and len(wanted) < len(release.gains)
    excused = [
        name for name in failing(loops_now) if is_partial and checked.hover[name].rank > loops_now[name].rank - 1
    ]
    refusal = _refusal(release, current, margins_of(conversion, as_asked, outer=outer), checked.hover, excused)
    changed = {slot: number for slot, number in numbers.items() if slot not in same}
    warnings = (
        *([f"DO NOT FLY: {refusal}."] if refusal else []),
        *checked.warnings,
        *dict.fromkeys(_changes(release, wanted, changed)),
        *_against_stock(release, changed),
        *_out_of_range(release, typed),
        *(_side_effects(before, conversion, values) if current else ()),
        *_stick_warning(before, now, conversion, now | numbers),
        *release.cautions(conversion.setup),
        *vehicle_cautions(conversion),
    )
    return Export(
        conversion=conversion,
        before=before,
        current=current,
        first_flight=first_flight,
        wanted=wanted,
        numbers=numbers,
        values=values,
        check=checked,
        refusal=refusal,
        warnings=warnings,
        left_out=(*(f"{loop.capitalize()}: {_NO_MAPPING}" for loop in unmapped), *release.left_out),
        is_unstable_now=any(name.axis and name.group not in OUTER_GROUPS for name in failing(loops_now)),
    )


def check_writable(current: ParsedConfig) -> None:
    if not current.release.is_written:
        oldest = RELEASES[current.release.firmware][0].label
        raise InputError(f"the current settings are those of {current.label}, and exports start at {oldest}")


def gains_of(slot: str) -> list[str]:
    """The physical gains that a slot's number follows from."""
    names = SLOTS[slot]
    return [names.gain] if names.gain else [f"{names.group}_k{term}" for term in "pid"]


def _is_as_now(slot: str, gains: Gains, present: Mapping[str, float]) -> bool:
    return all(math.isclose(getattr(gains, name), present[name], rel_tol=1e-4) for name in gains_of(slot))


def _is_stock(release: Release, axis: str, numbers: FirmwareGains) -> bool:
    stock, slots = release.numbers(release.stock), (f"{axis}_{term}" for term in TERMS)
    return all(_written(release, slot, numbers[slot]) == stock[slot] for slot in slots)


def _values(
    conversion: Conversion, wanted: FirmwareGains, same: Collection[str], typed: Collection[str]
) -> dict[str, Any]:
    """The settings that give these gains: first those that decide what the gains mean, and then the gains."""
    release, setup = conversion.release, conversion.setup
    first: dict[str, Any] = {}
    gains: dict[str, Any] = {}
    for slot, number in wanted.items():
        name, multiplier = release.gains[slot].name, release.multipliers.get(slot)
        if multiplier and all(one in wanted for one, other in release.multipliers.items() if other == multiplier):
            first[multiplier] = 1.0
            gains[name] = significant(number, 7) if slot in (*same, *typed) else _written(release, slot, number)
        elif slot in same:
            first |= {one: setup[one] for one in _second_d(release, slot)}
            gains[name] = setup[name]
        else:  # A multiplier that other gains share stays as it is.
            first |= release.pinned.get(slot, {})
            alone = number / (setup[multiplier] or 1) if multiplier else number
            gains[name] = significant(alone, 7) if slot in typed else _written(release, slot, alone)
    return first | gains


def _second_d(release: Release, slot: str) -> list[str]:
    """Betaflight's other setting for the same D, if this slot has one."""
    return [
        one for one in (release.resting.get(slot), release.peak.get(slot)) if one and one != release.gains[slot].name
    ]


def _written(release: Release, slot: str, number: float) -> float:
    setting = release.gains[slot]
    within = clamp(number, setting.low, setting.high)
    return round(within) if release.whole_numbers else round(significant(within, 4), 9)


def _refusal(
    release: Release, current: ParsedConfig | None, as_asked: ByLoop, as_written: ByLoop, excused: Collection[str]
) -> str | None:
    def unstable(loops: ByLoop) -> str | None:
        return instability({name: one for name, one in loops.items() if name not in excused})

    if current and current.craft:
        return f"the current settings are those of {current.craft.name}, and these numbers hold for a quad X only"
    # A clamp may happen to tame a wild tune, but nobody chose the result.
    if reason := unstable(as_asked):
        return f"this tune is unstable on the nominal vehicle under {release.label}: {reason}"
    if reason := unstable(as_written):
        return f"rounded and clamped for {release.label}, this tune is unstable on the nominal vehicle: {reason}"
    return None


def _out_of_range(release: Release, typed: FirmwareGains) -> list[str]:
    settings = ((release.gains[slot], number) for slot, number in typed.items())
    return [
        f"{setting.name} is {number:g}, outside its documented range of {setting.low:g} to {setting.high:g}."
        for setting, number in settings
        if not setting.low <= number <= setting.high
    ]


def _side_effects(before: Conversion, after: Conversion, values: FirmwareSettings) -> list[str]:
    """What an export changes about the current settings that its gains do not show."""
    release, found = before.release, []
    peaks = release.peaks({**before.setup, **values})
    if lost := [slot.removesuffix("_d") for slot in release.peaks(before.setup) if slot not in peaks]:
        found.append(f"The D of {listed(lost)} becomes constant: it no longer rises in sharp moves.")
    moved = [one.name for one in release.others if before.setup[one.name] != after.setup[one.name]]
    if moved and any(release.gains[slot].name not in values for slot in RATE_SLOTS):
        found.append(f"These change under gains that stay as they are: {', '.join(moved)}.")
    return found


def _stick_warning(before: Conversion, now: FirmwareGains, after: Conversion, flown: FirmwareGains) -> list[str]:
    """Feedforward stays as it is while P falls, and may then be too much."""
    if not after.release.stick_path(after.setup, "roll").per_acceleration or flown["roll_p"] >= now["roll_p"]:
        return []
    old, new = stick_response(before, now, "roll"), stick_response(after, flown, "roll")
    if not old or not new or new.overshoot_pct < old.overshoot_pct + MORE_OVERSHOOT_PCT:
        return []
    return [
        f"A flick of the roll stick overshoots by {new.overshoot_pct:.0f} %, against {old.overshoot_pct:.0f} % before. "
        "If the craft bounces back, lower the feedforward."
    ]


def _changes(release: Release, wanted: FirmwareGains, numbers: FirmwareGains) -> list[str]:
    found = []
    for slot, number in numbers.items():
        setting, asked = release.gains[slot], wanted[slot]
        is_exact = math.isclose(number, round(asked) if release.whole_numbers else asked, rel_tol=6e-4, abs_tol=1e-9)
        if not is_exact:
            end = "highest" if asked > number else "lowest"
            found.append(f"{setting.name} is clamped from {asked:.4g} to {number:g}, its {end} value.")
        elif release.whole_numbers and abs(number - asked) > COARSE * asked:
            found.append(f"{setting.name} is rounded from {asked:.2g} to {number:g}.")
    return found


def _against_stock(release: Release, numbers: FirmwareGains) -> list[str]:
    stock = release.numbers(release.stock)
    limits = {f"{axis}_{term}": FAR_ABOVE_STOCK for axis in AXES for term in "pd"}
    limits["yaw_p"] *= release.usual_yaw_p
    limits |= dict.fromkeys(ANGLE_SLOTS.values(), ANGLE_FAR_ABOVE_STOCK)
    high = [slot for slot, limit in limits.items() if slot in numbers and numbers[slot] > limit * stock[slot]]
    low = [slot for slot in ("roll_p", "pitch_p") if slot in numbers and numbers[slot] < FAR_BELOW_STOCK * stock[slot]]
    found = []
    for side, slots, risk in (
        ("above", high, "The model has no frame flex or vibration, so watch for buzz and hot motors."),
        ("below", low, "The model has no prop wash or off-centre weight, so the craft may feel loose and drift."),
    ):
        named = (f"{release.gains[slot].name} {numbers[slot]:g} (stock {stock[slot]:g})" for slot in slots)
        found += [f"Far {side} stock: {', '.join(dict.fromkeys(named))}. {risk}"] if slots else []
    return found
