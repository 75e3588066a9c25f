"""The settings that a log was flown on, in the firmware's own numbers and a pilot's words."""

import re
from collections.abc import Sequence

from quadlab.base.result import NO_VALUE
from quadlab.firmware.files.reading import ParsedConfig
from quadlab.firmware.files.writing import shown
from quadlab.firmware.releases.release import FirmwareSettings
from quadlab.model.gains import significant
from quadlab.model.names import RATE_LOOPS

GAINS_HEADER = ["P", "I", "D"]
_FILTER = re.compile(r"CUTOFF$|_FILTER$|GYRO_NF._FRQ|DNF_EN|_FLT[DE]$|HNTC._ENABLE")  # on PX4 and ArduPilot


def gain_cells(settings: ParsedConfig | None, axis: str) -> list[str]:
    """P, I and D. A D that rises in sharp moves is given with its peak, and what the log lacks as a question mark."""
    if not settings:
        return [NO_VALUE] * len(GAINS_HEADER)
    release, cells = settings.release, []
    numbers, peaks = settings.numbers, release.peaks(settings.setup)
    for slot in RATE_LOOPS[axis].slots:
        is_known = slot in numbers and (not numbers[slot] or release.names_of(slot) <= settings.values.keys())
        peak = f"–{peaks[slot]}" if slot in peaks else ""
        cells.append(f"{shown(significant(numbers[slot], 4))}{peak}" if is_known else "?")
    return cells


def missed_numbers(settings: ParsedConfig) -> list[str]:
    """The rate gains and cut-offs that a log lacks, on the axes that are judged all the same."""
    release = settings.release
    slots = (slot for axis, loop in RATE_LOOPS.items() if axis not in settings.unjudged for slot in loop.slots)
    names = {name for slot in slots if settings.setup[release.gains[slot].name] for name in release.names_of(slot)}
    return [name for name in settings.unlogged if name in names or name in release.least_cutoffs]


def filters_text(settings: ParsedConfig | None) -> str:
    """Empty if the log gives none."""
    if not settings or settings.other_frame:
        return ""
    if settings.release.firmware == "betaflight":
        return _betaflight_filters({**settings.setup, **dict.fromkeys(missed_numbers(settings), "?")})
    named = [f"{name} {shown(value)}" for name, value in settings.values.items() if value and _FILTER.search(name)]
    return f"Filters: {', '.join(named)}." if named else ""


def _betaflight_filters(setup: FirmwareSettings) -> str:
    def chain(place: str, *notches: str) -> str:
        low, high = (setup[f"{place}_lpf1_dyn_{end}_hz"] for end in ("min", "max"))
        cutoffs = (f"{low}–{high}" if low else setup[f"{place}_lpf1_static_hz"], setup[f"{place}_lpf2_static_hz"])
        parts = [f"{setup[f'{place}_lpf{one}_type']} {hz} Hz" for one, hz in enumerate(cutoffs, 1) if hz]
        parts += [f"notch {setup[f'{one}_hz']} Hz" for one in notches if setup[f"{one}_hz"] and setup[f"{one}_cutoff"]]
        return ", ".join(parts)

    tracking = ["dynamic notch"] * bool(setup.get("dyn_notch_count", setup.get("dynamic_filter") == "ON"))
    tracking += ["RPM filter"] * bool(setup["dshot_bidir"] == "ON" and setup["rpm_filter_harmonics"])
    gyro = ", ".join(filter(None, [chain("gyro", "gyro_notch1", "gyro_notch2"), *tracking]))
    yaw = f" Yaw: {hz} Hz." if (hz := setup["yaw_lowpass_hz"]) else ""
    return f"Gyro filters: {gyro or 'none'}. D filters: {chain('dterm', 'dterm_notch') or 'none'}.{yaw}"


def differences(several: Sequence[ParsedConfig | None]) -> dict[str, list[object]]:
    """Each setting that differs, with None where a log does not give it. Learned ones are left out."""
    known = [one for one in several if one]
    learned = {one.release.learned_hover.name for one in known if one.release.learned_hover}
    names = dict.fromkeys(name for one in known for name in one.release.settings if name not in learned)
    rows = {name: [one.values.get(name) if one else None for one in several] for name in names}
    return {known[-1].release.own_name(name): row for name, row in rows.items() if len({*row} - {None}) > 1}
