"""New numbers as the settings that give them, on top of what a flight controller has."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from quadlab.base.numeric import clamp
from quadlab.firmware.check import MarginCheck, check
from quadlab.firmware.convert import Conversion
from quadlab.firmware.releases.release import PEAK_SLOTS, SLOTS, FirmwareGains, FirmwareSettings, Release
from quadlab.model.gains import significant
from quadlab.model.names import Loop

DIGITS = 4  # of a number that is not whole


@dataclass(frozen=True, eq=False)
class Changes:
    """Settings to be written. Each method returns more of them."""

    before: Conversion  # the flight controller as it is now, or stock where that is not known
    known: FirmwareSettings  # the values that it is known to have
    added: FirmwareSettings  # the first-flight settings
    gains: FirmwareSettings  # by the firmware's names
    cutoffs: FirmwareSettings = field(default_factory=dict)  # those that a step lowers
    unlogged: Collection[str] = ()  # what a log lacks. It could not be undone, so only the user may have it written.

    @property
    def release(self) -> Release:
        return self.before.release

    @cached_property
    def names(self) -> dict[str, str]:
        """The setting that each slot is written to."""
        return self.release.names_in(self.before.setup)

    @cached_property
    def values(self) -> dict[str, Any]:
        """All that is written, in order: what gives the gains their meaning, the gains, and the rest."""
        order = [name for slot in self.release.gains for name in self._names_of(slot)]
        gains = {name: self.gains[name] for name in (*self.release.multipliers.values(), *order) if name in self.gains}
        gains = self._news(gains)
        written = gains | self._news(self.cutoffs)
        sliders = (name for name, theirs in self.release.against_sliders.items() if written.keys() & {*theirs})
        first = {name: "OFF" for name in sliders if name not in self.unlogged}
        return self._news(first) | written | self._news(self.added)

    @cached_property
    def after(self) -> Conversion:
        return replace(self.before, setup={**self.before.setup, **self.values})

    @cached_property
    def now(self) -> dict[str, float]:
        return self.release.numbers(self.before.setup)

    @cached_property
    def flown(self) -> dict[str, float]:
        """All the gains that the flight controller will have."""
        return self.release.numbers(self.after.setup)

    @cached_property
    def slots(self) -> list[str]:
        """Those that have a setting written."""
        return [slot for slot in self.release.gains if self.values.keys() & self._names_of(slot)]

    @cached_property
    def loops(self) -> set[Loop]:
        """Those that have a gain of their own written."""
        return {loop for slot in self.slots for loop in SLOTS[slot].loops}

    @cached_property
    def check(self) -> MarginCheck:
        return check(self.after, self.flown, self.release.peaks(self.after.setup))

    def with_numbers(self, numbers: FirmwareGains, peak_ratios: FirmwareGains) -> "Changes":
        """These numbers, as they act in hover. A peak D follows its D, at the ratio given for that slot."""
        gains = dict(self.gains)
        for slot, number in numbers.items():
            alone = number / (self.before.setup.get(self.release.multipliers.get(slot, ""), 1) or 1)
            is_same = math.isclose(number, self.now[slot], rel_tol=1e-9)
            gains[self.names[slot]] = self.before.setup[self.names[slot]] if is_same else self._tidied(alone)
            if PEAK_SLOTS.get(slot) in self.names:
                gains[self.names[PEAK_SLOTS[slot]]] = self._peak(slot, number, peak_ratios.get(slot))
        return replace(self, gains=gains)

    def with_whole_rate_loops(self) -> "Changes":
        """For a board that is taken to be stock: all of each rate loop that changes, so that it flies as checked."""
        rates = [slot for loop in self.loops if not loop.inside and loop.axis for slot in loop.slots]
        names = [name for slot in rates for name in (self.release.multipliers.get(slot), *self._names_of(slot)) if name]
        return replace(self, gains={name: self.before.setup[name] for name in names} | dict(self.gains))

    def with_typed(self, typed: FirmwareGains) -> "Changes":
        """Each of these goes into its own setting just as it is, and changes nothing else."""
        return replace(self, gains={**self.gains, **{self.name_of(slot): number for slot, number in typed.items()}})

    def name_of(self, slot: str) -> str:
        """The setting that a typed number goes into. That may be a peak D that is not in use now."""
        peaks = {PEAK_SLOTS[one]: name for one, name in self.release.peak.items()}
        return self.names.get(slot) or peaks[slot]

    def _names_of(self, slot: str) -> list[str]:
        peak = self.release.peak.get(slot, self.names[slot])
        has_peak = PEAK_SLOTS.get(slot) in self.names or peak in self.gains
        return list(dict.fromkeys([self.names[slot], *[peak] * has_peak]))

    def _news(self, values: FirmwareSettings) -> dict[str, Any]:
        return {name: value for name, value in values.items() if self.known.get(name) != value}

    def _tidied(self, number: float) -> float:
        return round(number) if self.release.whole_numbers else round(significant(number, DIGITS + 1), 9)

    def _peak(self, slot: str, resting: float, ratio: float | None) -> int:
        """Rounded toward the present peak, so that it moves by no greater a share than its D, and stays above that."""
        now = self.before.setup[self.release.peak[slot]]
        exact = round(resting * (ratio or now / (self.now[slot] or now)), 6)
        peak = math.floor(exact) if exact > now else math.ceil(exact)
        return min(peak, int(self.release.settings[self.release.peak[slot]].high))


def rounded(release: Release, number: float, low: float, high: float) -> float:
    """A number as it is written, between two ends. Rounding does not take it past either."""
    number = clamp(number, low, high)
    if release.whole_numbers:
        unit = 1.0
    else:
        unit = 10.0 ** (math.floor(math.log10(number)) + 1 - DIGITS) if number >= 1e-9 else 1e-9
    units = round(number / unit)
    units = min(max(units, math.ceil(low / unit - 1e-6)), math.floor(min(high / unit, 1e15) + 1e-6))
    return round(units * unit, 12)
