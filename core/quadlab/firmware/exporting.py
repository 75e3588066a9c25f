"""An export: what will be written, how it checks out, and what its pilot should know of its numbers."""

from dataclasses import dataclass

from quadlab.base.result import Finding, Verdict, listed, texts
from quadlab.firmware.changes import Changes
from quadlab.firmware.check import SAID_BY_THE_VERDICT, MarginCheck
from quadlab.firmware.codes import Code
from quadlab.firmware.convert import Conversion
from quadlab.firmware.files.reading import ParsedConfig
from quadlab.firmware.releases.release import (
    ANGLE_SLOTS,
    D_SLOTS,
    I_SLOTS,
    P_SLOTS,
    PEAK_SLOTS,
    RATE_SLOTS,
    FirmwareGains,
    FirmwareSettings,
    Release,
)
from quadlab.firmware.responses import stick_response
from quadlab.model.names import RATE_LOOPS, Axis

FAR_ABOVE_STOCK = 1.5  # a rate loop's P or D, as a multiple of stock
ANGLE_FAR_ABOVE_STOCK = 2.0
FAR_BELOW_STOCK = 0.25  # a rate loop's P or I
MORE_OVERSHOOT_PCT = 5.0  # of a flick of the stick, beyond that of the gains before


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    """Get one from `workflow.export.plan_export`, and from nowhere else."""

    changes: Changes
    current: ParsedConfig | None  # what the flight controller has now, or what a link says that it has
    first_flight: bool
    check: MarginCheck  # of what will be flown
    findings: tuple[Finding, ...]
    refusal: str | None  # why the file is held back
    is_impossible: bool  # No tune within the bounds is stable, so there is no file to insist on.
    left_out: tuple[str, ...]
    is_unstable_now: bool  # in rate or angle, on stock gains

    @property
    def release(self) -> Release:
        return self.changes.release

    @property
    def before(self) -> Conversion:
        return self.changes.before

    @property
    def conversion(self) -> Conversion:
        """The flight controller as it will be set up."""
        return self.changes.after

    @property
    def values(self) -> FirmwareSettings:
        return self.changes.values

    @property
    def now(self) -> FirmwareGains:
        return self.changes.now

    @property
    def flown(self) -> FirmwareGains:
        return self.changes.flown

    @property
    def has_undo(self) -> bool:
        return bool(self.current and self.current.is_opened)

    @property
    def previous(self) -> FirmwareSettings:
        """What the written settings are now, as far as that is known."""
        return {name: self.changes.known[name] for name in self.values if name in self.changes.known}

    @property
    def whose(self) -> str:
        """The settings that it starts from, in words."""
        if not self.current:
            return "stock"
        return "your settings" if self.current.is_opened else "the link's settings"

    @property
    def warnings(self) -> list[str]:
        return texts(self.findings)

    @property
    def notes(self) -> list[Finding]:
        return [one for one in self.findings if one.level == "note"]

    @property
    def cautions(self) -> list[Finding]:
        """The warnings that the verdict does not give already."""
        return [one for one in self.findings if one.level == "warn" and one.code not in SAID_BY_THE_VERDICT]

    @property
    def verdict(self) -> Verdict:
        if self.refusal:
            return Verdict(
                "bad", f"{'There is no file' if self.is_impossible else 'Held back'}, because {self.refusal}."
            )
        return self.check.verdict_with(self.findings)


def about_numbers(changes: Changes, typed: FirmwareGains, has_known_stock: bool) -> list[Finding]:
    """What is unusual about the numbers that are written, or what they do on the side."""
    far = _against_stock(changes) if has_known_stock else []
    return [*far, *_out_of_range(changes.release, typed), *_side_effects(changes), *_stick(changes)]


def _out_of_range(release: Release, typed: FirmwareGains) -> list[Finding]:
    settings = ((release.gains[slot], number) for slot, number in typed.items() if slot in release.gains)
    return [
        Finding(
            Code.OUT_OF_RANGE,
            "warn",
            f"{setting.name} is {number:g}, outside its documented range of {setting.low:g} to {setting.high:g}.",
        )
        for setting, number in settings
        if not setting.low <= number <= setting.high
    ]


def _side_effects(changes: Changes) -> list[Finding]:
    release, before, after, found = changes.release, changes.before.setup, changes.after.setup, []
    for slot in release.peaks(before):
        if slot not in release.peaks(after):  # Only a typed number does this.
            resting, peak = (f"{changes.names[one]} {after[changes.names[one]]:g}" for one in (slot, PEAK_SLOTS[slot]))
            found.append(f"With {resting} and {peak}, D is a constant {changes.flown[slot]:g} and has no peak.")
    moved = [one.name for one in release.others if before[one.name] != after[one.name]]
    moved = [name for name in moved if name not in changes.cutoffs]
    if moved and changes.known and not {*RATE_SLOTS} & {*changes.slots}:
        found.append(f"Your gains stay, but these new settings change how they act: {', '.join(moved)}.")
    return [Finding(Code.SIDE_EFFECT, "warn", text) for text in found]


def _stick(changes: Changes) -> list[Finding]:
    """Feedforward stays as it is while P falls, and may then be too much."""
    after, roll_p = changes.after, RATE_LOOPS[Axis.ROLL].slots[0]
    if (
        not after.release.stick_path(after.setup, "roll").per_acceleration
        or changes.flown[roll_p] >= changes.now[roll_p]
    ):
        return []
    old, new = stick_response(changes.before, changes.now, "roll"), stick_response(after, changes.flown, "roll")
    if not old or not new or new.overshoot_pct < old.overshoot_pct + MORE_OVERSHOOT_PCT:
        return []
    text = (
        f"A flick of the roll stick overshoots by {new.overshoot_pct:.0f} %, against {old.overshoot_pct:.0f} % before. "
        "If the craft bounces back, lower the feedforward."
    )
    return [Finding(Code.SIDE_EFFECT, "warn", text)]


def _against_stock(changes: Changes) -> list[Finding]:
    release, numbers = changes.release, {slot: changes.flown[slot] for slot in changes.slots}
    stock = release.numbers(release.stock)
    limits = dict.fromkeys((*P_SLOTS, *D_SLOTS), FAR_ABOVE_STOCK) | {P_SLOTS[2]: FAR_ABOVE_STOCK * release.usual_yaw_p}
    limits |= dict.fromkeys(ANGLE_SLOTS.values(), ANGLE_FAR_ABOVE_STOCK)
    if changes.known:  # A number that moves toward stock, from where its owner had it, is no news.
        numbers = {
            slot: number
            for slot, number in numbers.items()
            if abs(number - stock[slot]) > abs(changes.now[slot] - stock[slot])
        }
    high = [slot for slot, limit in limits.items() if slot in numbers and numbers[slot] > limit * stock[slot]]
    low = [slot for slot in (*P_SLOTS, *I_SLOTS) if slot in numbers and numbers[slot] < FAR_BELOW_STOCK * stock[slot]]
    found = []
    for side, slots, risk in (
        ("above", high, "The model has no frame flex or vibration, so watch for buzz and hot motors."),
        ("below", low, "The model has no prop wash or off-centre weight, so the craft may feel loose and drift."),
    ):
        named = dict.fromkeys(f"{changes.names[slot]} {numbers[slot]:g} (stock {stock[slot]:g})" for slot in slots)
        found += [Finding(Code.FAR_FROM_STOCK, "warn", f"Far {side} stock: {listed(named)}. {risk}")] if slots else []
    return found
