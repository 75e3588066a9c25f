"""Gains that are typed in a firmware's own units, as in "roll_p:44,pitch_angle:15". They are written as they are."""

from quadlab.base.params import InputError, Number, list_items, unknown, with_point_if_clear
from quadlab.firmware.releases.release import PEAK_SLOTS, SLOTS, Release, Setting

NONE = "none"
LARGEST = 1000.0
_TYPED = (*SLOTS, *PEAK_SLOTS.values())


def read_numbers(text: str) -> dict[str, float]:
    """The numbers by slot. Raises InputError."""
    found = {}
    for slot, _, number in (item.partition(":") for item in list_items(text.lower())):
        if slot not in _TYPED:
            raise unknown("gain", slot, _TYPED)
        found[slot] = Number(name=slot, default=0, label="", help="", low=0, high=LARGEST).parse(number)
    return found


def numbers_text(text: str) -> str:
    """The standard spelling."""
    return ",".join(f"{slot}:{number:.7g}" for slot, number in read_numbers(text).items()) or NONE


def numbers_for(release: Release, text: str) -> dict[str, float]:
    """The numbers by slot, if this firmware takes them. PX4 and ArduPilot take more than their documented ranges."""
    return {slot: _parse(release, _setting(release, slot), number) for slot, number in read_numbers(text).items()}


def with_number(release: Release, text: str, slot: str, name: str, typed: str) -> str:
    """The same numbers with one more, or one changed. `name` is that of its box. Raises InputError."""
    setting = _setting(release, slot)
    # Betaflight has one angle gain for roll and pitch.
    twins = [one for one in release.gains if slot in release.gains and release.gains[one] == setting]
    others = [f"{one}:{number}" for one, number in read_numbers(text).items() if one not in (slot, *twins)]
    return numbers_text(
        ",".join([*others, f"{slot}:{_parse(release, setting._replace(name=name), with_point_if_clear(typed))}"])
    )


def _setting(release: Release, slot: str) -> Setting:
    peaks = {PEAK_SLOTS[one]: release.settings[name] for one, name in release.peak.items()}
    if not (setting := release.gains.get(slot) or peaks.get(slot)):
        raise InputError(f"{release.label} has no {slot}")
    return setting


def _parse(release: Release, setting: Setting, typed: object) -> float:
    whole = release.whole_numbers
    high = setting.high if whole else LARGEST
    return Number(name=setting.name, default=0, label="", help="", low=0, high=high, whole=whole).parse(typed)
