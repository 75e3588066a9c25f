"""What a Blackbox recording's header says: the layout of its frames, and the settings that were flown."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadlab.base.params import InputError
from quadlab.firmware.files.flown import flown_settings, nearest_release
from quadlab.firmware.files.reading import ParsedConfig
from quadlab.logs.formats import blackbox_frames as frames
from quadlab.logs.formats.blackbox_frames import FRAMES, MOST_FIELDS, Layout
from quadlab.model.gains import AXES

Header = Mapping[str, str]

LONGEST = 65_536  # bytes
_LINES = re.compile(rb"(?:H [^\n:]{1,80}:[^\n]{0,4000}\n)+")
_DYNAMIC_NOTCH_FEATURE = 1 << 29
# The header's lists, each with the settings that it holds in turn. Older names are the release's aliases.
_LISTS: dict[str, Sequence[str]] = {
    **{f"{axis}PID": [f"{term}_{axis}" for term in "pid"] for axis in AXES},
    **{name: [f"{name}_{axis}" for axis in AXES] for name in ("d_min", "d_max")},
    **{name: [f"f_{axis}" for axis in AXES] for name in ("feedforward_weight", "ff_weight")},
    **{
        f"{place}_{name}_dyn_hz": [f"{place}_lpf1_dyn_{end}_hz" for end in ("min", "max")]
        for place in ("gyro", "dterm")
        for name in ("lowpass", "lpf", "lpf1")
    },
    **{f"gyro_notch_{end}": [f"gyro_notch{one}_{end}" for one in (1, 2)] for end in ("hz", "cutoff")},
    "dterm_filter_type": ["dterm_lpf1_type"],
    "dterm_filter2_type": ["dterm_lpf2_type"],
    "dterm_lpf_hz": ["dterm_lpf1_static_hz"],
    "gyro_soft_type": ["gyro_lpf1_type"],
    "yaw_lpf_hz": ["yaw_lowpass_hz"],
    "dynThrPID": ["tpa_rate"],
    "digitalIdleOffset": ["dshot_idle_value"],
    "dtermSetpointWeight": ["dterm_setpoint_weight"],
}
# What Betaflight 3 did not have. It is read as 4.0 with these off.
_NOT_IN_3 = {
    **{f"{term}_{axis}": "0" for term in ("d_min", "f") for axis in AXES},
    **{
        f"{place}_{name}": "0"
        for place in ("gyro", "dterm")
        for name in ("lpf1_dyn_min_hz", "lpf1_dyn_max_hz", "lpf2_static_hz", "lpf1_type", "lpf2_type", "lpf1_dyn_expo")
    },
    **dict.fromkeys(("iterm_relax", "thrust_linear", "use_integrated_yaw"), "0"),
    "motor_output_limit": "100",
}


def read_header(data: bytes) -> tuple[dict[str, str], int]:
    """The header at the start of these bytes, and its length."""
    found = _LINES.match(data)
    lines = (line[2:].partition(":") for line in found[0].decode("latin-1").split("\n")[:-1]) if found else ()
    return {name: value.strip() for name, _, value in lines}, found.end() if found else 0


def numbers(header: Header, name: str) -> list[int]:
    """A line's whole numbers. Empty if it is missing, or is not such a list."""
    items = [item.strip() for item in header.get(name, "").split(",")]
    return [int(item) for item in items] if all(re.fullmatch(r"-?\d{1,10}", item, re.A) for item in items) else []


def number(header: Header, name: str, otherwise: int = 0) -> int:
    return next(iter(numbers(header, name)), otherwise)


def field_names(header: Header) -> list[str]:
    return header.get("Field I name", "").split(",")


def motor_range(header: Header) -> tuple[int, int]:
    """The commands for idle and for full throttle."""
    ends = numbers(header, "motorOutput") or [number(header, "minthrottle"), number(header, "maxthrottle")]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError("its header is cut off, or does not give the range of the motors' commands")
    return ends[0], ends[1]


def layout_of(header: Header, kept: Sequence[str]) -> Layout:
    """Raises InputError for a header that is damaged, or that describes frames which cannot be read."""
    names = field_names(header)
    if "time" not in names or len(names) > MOST_FIELDS or number(header, "Data version") != 2:
        raise InputError("its header is damaged, cut off, or of a format from before 2015")
    counts, table = np.zeros(len(FRAMES), np.int64), np.zeros((3, len(FRAMES), MOST_FIELDS), np.int64)
    constants = {4: "minthrottle", 9: "vbatref", 11: "motorOutput"}
    offsets = {predictor: number(header, name) for predictor, name in constants.items()} | {8: 1500}
    for row, frame in enumerate(FRAMES):
        encodings, predictors = (numbers(header, f"Field {frame} {part}") for part in ("encoding", "predictor"))
        is_main = row <= frames.PREDICTED
        if len(encodings) > MOST_FIELDS or (is_main and not len(encodings) == len(predictors) == len(names)):
            raise InputError("its header is damaged or cut off")
        if unknown := set(encodings) - set(frames.ENCODINGS):
            raise InputError(f"its frames use encoding {min(unknown)}, which Betaflight does not")
        count = counts[row] = len(encodings)
        table[0, row, :count] = encodings
        if is_main:
            table[1:, row, :count] = predictors, [offsets.get(one, 0) for one in predictors]
    first_motor = names.index("motor[0]") if "motor[0]" in names else 0
    places = np.array([names.index(name) for name in kept], np.int64)
    return Layout(counts, table[0], table[1], table[2], names.index("time"), first_motor, places)


def firmware_of(header: Header) -> tuple[str, str | None]:
    """The firmware's name in lower case, and its version."""
    revision = header.get("Firmware revision", "")
    if found := re.match(r"([A-Za-z]{2,20}) (\d{1,4}\.\d{1,2}\.\d{1,3})", revision, re.A):
        return found[1].lower(), found[2]
    # Until 2016 the revision was a bare commit. Betaflight gave its type as Cleanflight for long after that.
    kind = header.get("Firmware type", "").lower()
    is_early = re.fullmatch(r"[0-9a-f]{6,12}", revision) or "gyroData[0]" in field_names(header)
    return ((kind if kind.isalpha() and len(kind) < 20 else "cleanflight") if is_early else "betaflight"), None


def started(header: Header) -> str:
    """The date and time. Empty if the flight controller had no clock."""
    found = re.match(r"20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d", header.get("Log start datetime", ""), re.A)
    return found[0] if found else ""


def settings_of(header: Header, version: str | None) -> ParsedConfig:
    said: dict[str, Any] = {name: value for name, value in header.items() if name not in _LISTS}
    for name, settings in _LISTS.items():
        said |= dict(zip(settings, map(str, numbers(header, name)), strict=False))
    release = nearest_release("betaflight", version, said)
    if level := numbers(header, "levelPID"):
        said[release.gains["roll_angle"].name] = str(level[0])
    said = {release.aliases.get(name, name): value for name, value in said.items()}
    if version and int(version.partition(".")[0]) < 4:
        said = _NOT_IN_3 | said | {"d_yaw": "0", "tpa_mode": "0"}  # It had no D on yaw.
    said["dynamic_filter"] = "1" if number(header, "features") & _DYNAMIC_NOTCH_FEATURE else "0"
    said["gyro_sync_denom"] = "1"  # The header's looptime has it in already.
    for name, setting in release.settings.items():  # The header gives a choice by its place in the list.
        if setting.words and said.get(name) in [str(place) for place in range(len(setting.words))]:
            said[name] = setting.words[int(said[name])]
    return flown_settings(release, version, said)


def setpoint_of(header: Header, commands: NDArray[np.int16]) -> Any:
    """The setpoint in °/s, for a log that has only the sticks: their commands through the pilot's rates."""

    def per_axis(name: str, old_name: str, otherwise: int) -> Any:
        found = numbers(header, name) or numbers(header, old_name) or [otherwise]
        if yaw := numbers(header, old_name.replace("rc", "rcYaw")):  # Up to 3.2, roll and pitch share theirs.
            found = [found[0], found[0], yaw[0]]
        return np.resize(found, 3)[:, None].clip(0, 255) / 100

    rate, expo = per_axis("rc_rates", "rcRate", 100), per_axis("rc_expo", "rcExpo", 0)
    most, stick = per_axis("rates", "", 70), np.clip(commands / 500, -1, 1)
    size = np.abs(stick)

    def bent(power: int) -> Any:
        return 1 - expo + expo * size**power

    def steepened(share: Any) -> Any:
        return 1 / np.maximum(1 - share, 0.01)

    match number(header, "rates_type"):
        case 1:  # RaceFlight's
            per_stick = 1000 * rate * bent(2) * (1 + size * most)
        case 2:  # KISS's
            per_stick = 200 * rate * bent(2) * steepened(size * most)
        case 3:  # Actual
            per_stick = 1000 * (rate + np.maximum(most - rate, 0) * size * bent(4))
        case 4:  # Quick
            per_stick = 200 * rate * steepened(size * bent(2) * (1 - rate / np.maximum(5 * most, rate + 1e-9)))
        case _:
            per_stick = 200 * (rate + 14.54 * np.maximum(rate - 2, 0)) * bent(3) * steepened(size * most)
    return np.clip(stick * per_stick, -1998, 1998)
