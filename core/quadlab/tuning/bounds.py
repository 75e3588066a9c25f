"""How far quadlab may take each of a firmware's numbers by its own choice.

The model is a guess, while stock gains and an owner's gains have flown. So a number stays near those, wherever the
model would lead. The default gains and the tuner search within these bounds, and every export enforces them.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from quadlab.base.numeric import clamp
from quadlab.firmware.board import Board
from quadlab.firmware.convert import Conversion, can_hover
from quadlab.firmware.files.reading import ParsedConfig
from quadlab.firmware.loops import failing, margins_of
from quadlab.firmware.releases.release import ANGLE_SLOTS, D_SLOTS, P_SLOTS, PEAK_SLOTS
from quadlab.model.gains import AXES
from quadlab.model.names import OUTER_GROUPS, RATE_LOOPS, Axis
from quadlab.model.vehicle import Airframe, Span
from quadlab.tuning.styles import Style

STEP: Span = (0.7, 1.25)  # A flown number stays within these multiples of itself. Down is the safer way.
LEAST_YAW_P = 0.2  # of stock
FIRMWARE_RANGE = "the firmware's range"
MODEL_IS_NO_GUIDE = (
    "the model finds these gains unstable. If the craft flies on them, the model is wrong: measure it from a log. If "
    "it is yet to fly, export without these settings"
)
ONE_STEP = "the size of one step"
_YAW_P = RATE_LOOPS[Axis.YAW].slots[0]


class Bound(NamedTuple):
    low: float = 0.0
    high: float = math.inf
    low_limit: str = ""  # what each end stands for, if it is a real limit and not just the edge of a search
    high_limit: str = ""

    def at_most(self, high: float, why: str) -> "Bound":
        return self._replace(high=max(high, self.low), high_limit=why) if high < self.high else self

    def at_least(self, low: float, why: str) -> "Bound":
        return self._replace(low=min(low, self.high), low_limit=why) if low > self.low else self

    def times(self, factor: float) -> "Bound":
        return self._replace(low=self.low * factor, high=self.high * factor)

    def hold(self, value: float) -> float:
        return clamp(value, self.low, self.high)


def bounds(board: Board, airframe: Airframe, style: Style) -> dict[str, Bound]:
    """By slot, in the firmware's units."""
    conversion, owners = board.conversion(airframe), board.owners(airframe)
    release = conversion.release
    stock, left_alone = release.numbers(release.stock), axes_left_alone(board, airframe)
    found, flown = {}, owners.numbers_on(release) if owners else {}
    for slot, setting in release.gains.items():
        within = Bound(setting.low, setting.high, FIRMWARE_RANGE, FIRMWARE_RANGE)
        if slot == _YAW_P:
            within = within.at_least(LEAST_YAW_P * stock[slot], "a fifth of the stock P")
        most, why = _most(slot, stock[slot], style, board.first_flight)
        if slot == _YAW_P and release.yaw_p_ceiling > most:
            most, why = release.yaw_p_ceiling, "QuickTune's ceiling"
        if not owners:
            found[slot] = within.at_most(most, why)
            continue
        now = flown[slot]
        axis = next((axis for axis in AXES if slot in (*RATE_LOOPS[axis].slots, ANGLE_SLOTS[axis])), None)
        if axis is None or axis in left_alone or slot not in owners.numbers or _is_unlogged(owners, slot):
            found[slot] = Bound(now, now)
            continue
        step = Bound(STEP[0] * now, STEP[1] * now, ONE_STEP, ONE_STEP)
        # A number that already lies beyond a limit may stay there, and may go no further.
        step = step.at_least(min(within.low, now), within.low_limit).at_most(max(within.high, now), FIRMWARE_RANGE)
        if slot in P_SLOTS:
            step = step.at_most(style.rate * now, f"{style.rate:g} times the flown P")
        if slot in release.usual_most:
            peak = owners.release.peaks(owners.setup).get(slot)
            usual = min(
                release.usual_most[slot], now * release.usual_most[PEAK_SLOTS[slot]] / peak if peak else math.inf
            )
            step = step.at_most(max(usual, now), "where Betaflight's app warns")
        is_measured = airframe.flown and not board.first_flight
        found[slot] = step if is_measured else step.at_most(max(most, now), why)
    return found


def _is_unlogged(owners: ParsedConfig, slot: str) -> bool:
    return slot in owners.release.gains and bool(owners.release.names_of(slot) & {*owners.unlogged})


def _most(slot: str, stock: float, style: Style, first_flight: bool) -> tuple[float, str]:
    if first_flight or any(slot in group.loops[0].slots for group in OUTER_GROUPS):
        return stock, "the stock gain, for a first flight"
    if slot in (*P_SLOTS, *D_SLOTS):
        return style.rate * stock, f"{style.rate:g} times the stock {'P' if slot in P_SLOTS else 'D'}"
    if slot in ANGLE_SLOTS.values():
        return style.angle * stock, f"{style.angle:g} times the stock angle gain"
    return math.inf, ""


def axes_left_alone(board: Board, airframe: Airframe) -> dict[str, str]:
    """The axes of a flown craft that the model cannot judge, each with the words that follow "since"."""
    if not (owners := board.owners(airframe)):
        return {}
    cases = (
        (AXES if owners.is_profile_guessed else (), "the file does not say which profile is active"),
        (() if can_hover(board.conversion(airframe)) else AXES, "the craft cannot hover in the model"),
        (AXES if _is_condemned(board, airframe, owners) else (), MODEL_IS_NO_GUIDE),
        (owners.unjudged, "the model does not cover the settings there"),
        ({*AXES} - {*airframe.flown.axes} if airframe.flown else (), "no log has measured the craft there"),
        ([axis for axis in AXES if not owners.numbers.get(RATE_LOOPS[axis].slots[0])], "the settings give no P there"),
    )
    reasons = {axis: why for axes, why in reversed(cases) for axis in axes}
    return {axis: reasons[axis] for axis in AXES if axis in reasons}


def _is_condemned(board: Board, airframe: Airframe, owners: ParsedConfig) -> bool:
    """Whether a guessed model finds a flown rate or angle loop unstable. It is then wrong, and on any axis."""
    if airframe.flown:
        return False
    conversion = board.conversion(airframe)
    numbers = conversion.release.numbers(owners.setup)
    return bool(failing(margins_of(conversion, {slot: numbers[slot] for slot in conversion.factors})))


def in_physical_units(found: Mapping[str, Bound], conversion: Conversion) -> dict[str, Bound]:
    """The bounds of the rate and angle slots, as those of the physical gains."""
    return {slot: found[slot].times(factor) for slot, factor in conversion.factors.items()}
