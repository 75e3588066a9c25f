"""Reading a flight controller's settings: which firmware and version a file is from, and what it sets."""

import re
from dataclasses import dataclass
from typing import Any

from quadlab.base import files
from quadlab.base.params import DECIMAL, InputError, quoted
from quadlab.firmware import FIRMWARES
from quadlab.firmware.release import FirmwareSettings, Release, Setting, clamp
from quadlab.firmware.scanning import Entry, Scan, known_names, scan_cli, scan_rows
from quadlab.firmware.versions import RELEASES, find_release

FORMAT_VERSION = 1  # of quadlab's own exports
LONGEST_LINE = 400  # characters that are looked at
LARGEST = 1e6  # of any value

_OWN = re.compile(r"#\s*quadlab export, format (\d{1,6}), for (betaflight|px4|ardupilot) ([\d.]+)", re.I | re.A)
_ASSUMED = re.compile(r"#\s*assumed: (\w+) = (\S+)", re.I)
_LOG = re.compile(r"H Product:\s*Blackbox|ULog|FMT,\s*\d+", re.I)
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")  # A serial terminal's log keeps its colours.


@dataclass(frozen=True, eq=False)
class ParsedConfig:
    release: Release
    version: str | None  # as the file gives it or as its names show it; None if it cannot be told
    values: FirmwareSettings  # what the file sets, with the defaults that a Betaflight diff leaves out
    profile: int | None  # Betaflight's active PID profile
    warnings: tuple[str, ...]

    @property
    def setup(self) -> FirmwareSettings:
        """All of the firmware's settings. What the file leaves out is taken to be stock."""
        return {**self.release.stock, **self.values}

    @property
    def numbers(self) -> dict[str, float]:
        return self.release.numbers(self.values)

    @property
    def label(self) -> str:
        name = f"{FIRMWARES[self.release.firmware]} {self.version or '(version unknown)'}"
        return name if self.profile is None else f"{name}, profile {self.profile}"


def read_settings(data: bytes | str, version: str | None = None) -> ParsedConfig:
    """Read a flight controller's settings file.

    `version` counts only for a file that does not say which version it is from.
    """
    lines = [line.strip()[:LONGEST_LINE] for line in files.lines_of(_TERMINAL_CODE.sub("", files.decode(data)))]
    if _LOG.match(lines[0]):
        raise InputError("this is a flight log; save the flight controller's settings instead, as text")
    scan = _scan(lines)
    warnings = list(scan.warnings)
    release, told = _release(scan, version, warnings)

    settings = release.settings
    values: dict[str, Any] = {}
    for entry in scan.entries_for(release):
        name = entry.name
        if name in settings:
            value = _value(release, settings[name], entry, warnings)
            if values.get(name, value) != value and not scan.last_wins:
                raise InputError(f"line {entry.line} gives {name} a second, different value; keep one")
            values[name] = value
        elif name == "mixer":
            values[name] = entry.text.upper()
        elif name not in release.telltales:
            warnings.append(f"{name} is ignored, since {release.label} has no such setting.")
    if scan.omits_defaults:
        values = {**release.stock, **values}
    if not release.numbers(values):
        raise InputError(f"the file has some {FIRMWARES[release.firmware]} settings, but no multicopter gains")
    warnings += release.cautions({**release.stock, **values})
    return ParsedConfig(release, told, values, scan.profile, tuple(dict.fromkeys(warnings)))


def _scan(lines: list[str]) -> Scan:
    found = [scan for scan in (scan_cli(lines), *scan_rows(lines)) if scan.entries or scan.version]
    if not found:
        raise InputError(
            "no multicopter gains were found; give a Betaflight diff or dump, a PX4 .params or an ArduPilot .param"
        )
    if len(found) > 1:
        both = " and ".join(FIRMWARES[scan.firmware] for scan in found)
        raise InputError(f"the file mixes settings of {both}; give one at a time")
    (scan,) = found
    own = next(filter(None, map(_OWN.match, lines)), None)
    if own and own[2].lower() == scan.firmware and not scan.version:
        if int(own[1]) > FORMAT_VERSION:
            raise InputError(f"the export's format is {own[1]}; this quadlab reads up to format {FORMAT_VERSION}")
        scan.version, names = own[3], known_names(scan.firmware)
        given = {entry.name.lower() for entry in scan.entries}
        for number, line in enumerate(lines, 1):
            if (assumed := _ASSUMED.fullmatch(line)) and assumed[1].lower() in names.keys() - given:
                scan.entries.append(Entry(names[assumed[1].lower()], assumed[2], number))
    return scan


def _release(scan: Scan, hint: str | None, warnings: list[str]) -> tuple[Release, str | None]:
    """The release to read the file as, and the version to report."""
    if scan.version:
        return find_release(scan.firmware, scan.version, reading=True), scan.version
    names = {entry.name for entry in scan.entries} - {"mixer"}
    fitting = [one for one in RELEASES[scan.firmware] if names <= {*one.settings, *one.telltales}]
    if not fitting:
        raise InputError(
            f"the file has no version line, and mixes names of several {FIRMWARES[scan.firmware]} versions"
        )
    if hint:
        release = find_release(scan.firmware, hint, reading=True)
        if release not in fitting:
            raise InputError(f"the file has names that {release.label} lacks; they fit {fitting[-1].label}")
        return release, release.version
    release = fitting[-1]
    if len(fitting) == 1:
        return release, release.version
    message = f"The file does not say which version it is from, so it is read as {release.label}."
    if any(one.resting for one in fitting) and not release.resting:
        message += " Up to 4.5 the same lines would set the peak D, and not the resting D."
    warnings.append(message)
    return release, None


def _value(release: Release, setting: Setting, entry: Entry, warnings: list[str]) -> Any:
    where = f"line {entry.line}: {setting.name} is {quoted(entry.text)}"
    if setting.words:
        if entry.text.upper() not in setting.words:
            raise InputError(f"{where}, which is not one of {', '.join(setting.words)}")
        return entry.text.upper()
    value = _number(entry, where)
    is_gain = setting in release.gains.values() or setting.name in release.multipliers.values()
    within = setting.low <= value <= setting.high
    if release.whole_numbers and not (within and value.is_integer()):
        takes = f"whole numbers from {setting.low:g} to {setting.high:g}"
        raise InputError(f"{where}, and {FIRMWARES[release.firmware]} takes {takes}")
    if abs(value) > LARGEST or (is_gain and value < 0):
        raise InputError(f"{where}, which is {'negative' if value < 0 else 'too large'}")
    if not within:
        side, end = ("below", setting.low) if value < setting.low else ("above", setting.high)
        used = "" if is_gain else ", which is used in its place"
        warnings.append(f"{setting.name} is {value:.6g}, {side} its usual limit of {end:g}{used}.")
    if release.whole_numbers:
        return int(value)
    # PX4 prints single-precision numbers in full: 0.15 as 0.150000005960464478.
    return float(f"{value if is_gain else clamp(value, setting.low, setting.high):.7g}") + 0.0


def _number(entry: Entry, where: str) -> float:
    text = entry.text.replace("−", "-")
    if re.fullmatch(r"[+-]?\d+,\d+(e[+-]?\d+)?", text, re.I | re.A):
        if entry.after_comma or re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
            raise InputError(f"{where}, where the comma can be read two ways; write decimals with a point")
        text = text.replace(",", ".")
    if not DECIMAL.fullmatch(text):
        raise InputError(f"{where}, which is not a number")
    return float(text)
