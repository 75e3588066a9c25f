"""From physical gains to what a flight controller will really fly: convert, round, clamp and check."""

from dataclasses import dataclass

from quadlab.base.params import InputError
from quadlab.firmware.check import MarginCheck, check, instability, margins_of
from quadlab.firmware.convert import Conversion, vehicle_cautions
from quadlab.firmware.reading import ParsedConfig
from quadlab.firmware.release import ANGLE_SLOTS, FirmwareGains, FirmwareSettings, Release, clamp
from quadlab.model.gains import AXES, Gains, significant
from quadlab.model.vehicle import Vehicle

FAR_ABOVE_STOCK = 1.5  # a rate loop's P or D, as a multiple of stock
ANGLE_FAR_ABOVE_STOCK = 2.0
FAR_BELOW_STOCK = 0.25  # roll or pitch P
COARSE = 0.15  # the share of a gain that rounding may take without a warning


@dataclass(frozen=True, eq=False)
class Export:
    conversion: Conversion
    current: ParsedConfig | None  # what the flight controller has now, if that is known
    wanted: FirmwareGains  # before rounding and clamping
    numbers: FirmwareGains  # as written
    check: MarginCheck  # of the written numbers, with the firmware's own for any loop that is left out
    refusal: str | None  # why this must not be flown
    warnings: tuple[str, ...]
    left_out: tuple[str, ...]
    is_unstable_now: bool  # in rate or angle, on the current gains, or on stock ones where those are not known

    @property
    def release(self) -> Release:
        return self.conversion.release

    @property
    def values(self) -> FirmwareSettings:
        """Everything that is written, in order, by the firmware's names."""
        return {**self.release.pinned, **{self.release.gains[slot].name: one for slot, one in self.numbers.items()}}

    @property
    def previous(self) -> FirmwareSettings:
        """What the written settings are now, as far as that is known."""
        known = self.current.values if self.current else {}
        return {name: known[name] for name in self.values if name in known}


def export_tune(release: Release, vehicle: Vehicle, gains: Gains, current: ParsedConfig | None = None) -> Export:
    """Convert gains to a firmware's numbers, round and clamp them, and check the result.

    With `current`, the gains are converted and checked through its filters, output limit and thrust curve.
    """
    if current and current.release is not release:
        raise InputError(f"the current settings are those of {current.label}, and the export is for {release.label}")
    conversion = Conversion(release, current.setup if current else release.stock, vehicle)
    unrounded = conversion.to_numbers(gains)
    wanted = {slot: unrounded[slot] for slot in release.gains if slot in unrounded}
    numbers = {slot: _written(release, slot, number) for slot, number in wanted.items()}
    checked = check(conversion, release.numbers(conversion.setup) | numbers)

    refusal = None
    # A clamp may happen to tame a wild tune, but nobody chose the result.
    if reason := instability(
        margins_of(conversion, wanted, outer={loop: gains.pid(loop) for loop in release.outer_loops})
    ):
        refusal = f"this tune is unstable on the nominal vehicle under {release.label}: {reason}"
    elif reason := instability(checked.hover):
        refusal = f"rounded and clamped for {release.label}, this tune is unstable on the nominal vehicle: {reason}"
    warnings = (
        *([f"DO NOT FLY: {refusal}."] if refusal else []),
        *checked.warnings,
        *dict.fromkeys(_changes(release, wanted, numbers)),
        *_against_stock(release, numbers),
        *release.cautions(conversion.setup),
        *vehicle_cautions(conversion),
    )
    unmapped = [
        f"{loop.capitalize()}: no position P around a velocity PI has the same feedback. That takes Kp and Kd above 0, "
        "and Kp² of at least 4·Kd·Ki."
        for loop in release.outer_loops
        if f"{loop}_p" not in numbers
    ]
    left_out, now = (*unmapped, *release.left_out), release.numbers(conversion.setup)
    is_unstable_now = bool(instability(margins_of(conversion, {slot: now[slot] for slot in conversion.factors})))
    return Export(conversion, current, wanted, numbers, checked, refusal, warnings, left_out, is_unstable_now)


def _written(release: Release, slot: str, number: float) -> float:
    setting = release.gains[slot]
    within = clamp(number, setting.low, setting.high)
    return round(within) if release.whole_numbers else round(significant(within, 4), 9)


def _changes(release: Release, wanted: FirmwareGains, numbers: FirmwareGains) -> list[str]:
    found = []
    for slot, number in numbers.items():
        setting, asked = release.gains[slot], wanted[slot]
        if not setting.low <= (round(asked) if release.whole_numbers else significant(asked, 4)) <= setting.high:
            end = "highest" if asked > number else "lowest"
            found.append(f"{setting.name} is clamped from {asked:.4g} to {number:g}, its {end} value.")
        elif release.whole_numbers and abs(number - asked) > COARSE * asked:
            found.append(f"{setting.name} is rounded from {asked:.2g} to {number:g}.")
    return found


def _against_stock(release: Release, numbers: FirmwareGains) -> list[str]:
    stock = release.numbers(release.stock)
    limits = {f"{axis}_{term}": FAR_ABOVE_STOCK for axis in AXES for term in "pd"}
    limits |= dict.fromkeys(ANGLE_SLOTS.values(), ANGLE_FAR_ABOVE_STOCK)
    high = [slot for slot, limit in limits.items() if slot in numbers and numbers[slot] > limit * stock[slot]]
    low = [slot for slot in ("roll_p", "pitch_p") if numbers[slot] < FAR_BELOW_STOCK * stock[slot]]
    found = []
    for side, slots, risk in (
        ("above", high, "The model has no frame flex or vibration, so watch for buzz and hot motors."),
        ("below", low, "The model has no prop wash or off-centre weight, so the craft may feel loose and drift."),
    ):
        listed = (f"{release.gains[slot].name} {numbers[slot]:g} (stock {stock[slot]:g})" for slot in slots)
        found += [f"Far {side} stock: {', '.join(dict.fromkeys(listed))}. {risk}"] if slots else []
    return found
