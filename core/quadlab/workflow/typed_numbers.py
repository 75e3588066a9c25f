"""Gains that are typed in a firmware's own units, as in "roll_p:44,pitch_angle:15". They are written as they are."""

from quadlab.base.params import InputError, Number, list_items, unknown
from quadlab.firmware.release import SLOTS, Release

NONE = "none"
LARGEST = 1000.0


def read_numbers(text: str) -> dict[str, float]:
    """The numbers by slot. Raises InputError."""
    found = {}
    for slot, _, number in (item.partition(":") for item in list_items(text.lower())):
        if slot not in SLOTS:
            raise unknown("gain", slot, SLOTS)
        found[slot] = Number(name=slot, default=0, label="", help="", low=0, high=LARGEST).parse(number)
    return found


def numbers_text(text: str) -> str:
    """The standard spelling."""
    return ",".join(f"{slot}:{number:.7g}" for slot, number in read_numbers(text).items()) or NONE


def numbers_for(release: Release, text: str) -> dict[str, float]:
    """The numbers by slot, if this firmware takes them. PX4 and ArduPilot take more than their documented ranges."""
    found: dict[str, float] = {}
    for slot, number in read_numbers(text).items():
        if slot not in release.gains:
            raise InputError(f"{release.label} has no {slot}")
        name = release.gains[slot].name
        # Betaflight has one angle gain for roll and pitch.
        found |= {one: _parse(release, slot, number) for one, setting in release.gains.items() if setting.name == name}
    return found


def with_number(release: Release, text: str, slot: str, typed: str) -> str:
    """The same numbers with one more, or one changed. Raises InputError."""
    name = release.gains[slot].name
    others = [f"{one}:{number}" for one, number in read_numbers(text).items() if release.gains[one].name != name]
    return numbers_text(",".join([*others, f"{slot}:{_parse(release, slot, typed)}"]))


def _parse(release: Release, slot: str, typed: object) -> float:
    setting, whole = release.gains[slot], release.whole_numbers
    high = setting.high if whole else LARGEST
    return Number(name=setting.name, default=0, label="", help="", low=0, high=high, whole=whole).parse(typed)
