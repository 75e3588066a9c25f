"""An export as the text that a firmware or its ground station reads. All of it is ASCII."""

import re
import textwrap
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from quadlab.firmware import CAUTION
from quadlab.firmware.exporting import Export
from quadlab.firmware.reading import FORMAT_VERSION
from quadlab.firmware.release import FirmwareSettings
from quadlab.model.gains import AXES

WIDTH = 110  # Betaflight's command line holds 128 characters.
_SPELLED = str.maketrans({"°": " deg", "²": "^2", "·": "*", "×": "x", "−": "-", "–": "-", "’": "'"})


class Format(NamedTuple):
    suffix: str
    body: Callable[[FirmwareSettings, int | None], list[str]]  # from the values and the profile
    backup: str
    load: str
    restore: str
    longest_line: int | None = None


def shown(value: Any) -> str:
    """A value as the firmwares read it: with a decimal point, and never an exponent."""
    return value if isinstance(value, str) else np.format_float_positional(float(value), trim="-")


def _commands(values: FirmwareSettings, profile: int | None) -> list[str]:
    # After `batch start`, a name that the version lacks makes `save` fail, which catches a paste into the wrong one.
    note = f"# The gains go into profile {profile}, as imported, and it becomes the one that is flown."
    select = [] if profile is None else [note, f"profile {profile}"]
    return ["batch start", *select, *(f"set {name} = {shown(value)}" for name, value in values.items()), "save"]


def _five_fields(values: FirmwareSettings, profile: int | None) -> list[str]:
    rows = (f"1\t1\t{name}\t{shown(value)}\t9" for name, value in values.items())  # 9 is a 32-bit float
    return ["# Vehicle-Id Component-Id Name Value Type", *rows]


def _two_fields(values: FirmwareSettings, profile: int | None) -> list[str]:
    return [f"{name},{shown(value)}" for name, value in values.items()]


FORMATS = {
    "betaflight": Format(
        "txt",
        _commands,
        "In the Betaflight app's CLI, run diff all and save the output to a file.",
        "Paste this into the CLI. It saves and reboots. If it reports an error, type exit and check the version.",
        "paste your saved diff all into the CLI, and type save if it does not reboot",
        longest_line=WIDTH,
    ),
    "px4": Format(
        "params",
        _five_fields,
        "In QGroundControl, choose Parameters, Tools, Save to file.",
        "Choose Tools, Load from file, and look over the changes before you accept them.",
        "load your saved file in the same way",
    ),
    "ardupilot": Format(
        "param",
        _two_fields,
        "In Mission Planner, choose Config, Full Parameter List, Save to file.",
        "Choose Load from file, look over the changes, then Write Params.",
        "load your saved file in the same way, then Write Params",
    ),
}


def file_name(export: Export, purpose: str = "gains") -> str:
    release = export.release
    return f"quadlab-{purpose}-{release.firmware}-{release.version}.{FORMATS[release.firmware].suffix}"


def first_flight(export: Export) -> list[str]:
    form = FORMATS[export.release.firmware]
    start = "Fly the craft on its present gains first."
    if export.is_unstable_now:
        gains = "its present gains" if export.current else "stock gains"
        start = f"Check each motor's place and direction. Do not try {gains} first: in the model they are unstable."
    return [
        f"{start} New gains cannot mend a wrong motor order or a loose frame.",
        f"Take the props off. {form.backup}",
        form.load,
        "Outdoors and clear of people, hover low for 30 s, ready to disarm. Land at any oscillation or buzz.",
        "Feel the motors. If they are more than warm, go back. If not, work up to sharper moves and more throttle.",
    ]


def way_back(export: Export) -> str:
    return f"To go back, {FORMATS[export.release.firmware].restore}."


def assumed_settings(export: Export) -> FirmwareSettings:
    """The settings that the numbers depend on, which the export does not change. Stock filters go without saying."""
    release, setup = export.release, export.conversion.setup
    return {
        setting.name: setup[setting.name]
        for setting in release.others
        if setting.name in release.thrust_settings
        or (setup[setting.name] != setting.stock and setting.name not in release.pinned)
    }


def write_export(export: Export, vehicle_id: str | None, parts_link: str | None) -> str:
    release, form, vehicle = export.release, FORMATS[export.release.firmware], export.conversion.vehicle
    flight_controller = export.conversion.flight_controller()
    margins = ", ".join(
        f"{axis} {margin:.0f}°" for axis in AXES if (margin := export.check.hover[axis].phase_margin_deg) is not None
    )
    whose = "your own" if export.current else "stock"
    known = export.previous or {name: release.stock[name] for name in export.values}
    lines = [
        _title(export),
        # One line, cut short: a name can then neither start a line of its own nor outgrow the firmware's buffer.
        _ascii(f"# Vehicle: {vehicle.name}" + (f" ({vehicle_id})" if vehicle_id else ""))[:WIDTH].rstrip(),
        *_link("Bill of materials", parts_link, form.longest_line),
        *_comment(CAUTION),
        *(line for warning in export.warnings for line in _comment(f"WARNING: {warning}")),
        "#",
        *_comment(f"Rate loops' phase margins in hover, in the model: {margins or 'none'}."),
        *_comment(
            f"That is at {flight_controller.rate_hz:.0f} Hz with {whose} filters. The numbers hold only for these:"
        ),
        *(f"# Assumed: {name} = {shown(value)}" for name, value in assumed_settings(export).items()),
        "#",
        "# Left out:",
        *(line for reason in export.left_out for line in _comment(f"- {reason}")),
        "#",
        "# First flight:",
        *(line for number, step in enumerate(first_flight(export), 1) for line in _comment(f"{number}. {step}")),
        *_comment(way_back(export)),
        *_comment(
            f"{'Previous' if export.previous else 'Stock'} values: "
            + ", ".join(f"{name}={shown(value)}" for name, value in known.items())
        ),
        "#",
        *form.body(export.values, export.current.profile if export.current else None),
    ]
    return "\n".join(lines) + "\n"


def write_undo(export: Export) -> str:
    """A file that puts back what the export changes, from the imported settings."""
    assert export.current
    lines = [_title(export), "# This puts back the values that the flight controller had when its settings were saved."]
    if unknown := [name for name in export.values if name not in export.previous]:
        lines += _comment(f"WARNING: Those settings lacked these, so they are not put back: {', '.join(unknown)}.")
    lines += (f"# Assumed: {name} = {shown(value)}" for name, value in assumed_settings(export).items())
    return "\n".join([*lines, *FORMATS[export.release.firmware].body(export.previous, export.current.profile)]) + "\n"


def _title(export: Export) -> str:
    return f"# quadlab export, format {FORMAT_VERSION}, for {export.release.label}"


def _ascii(text: str) -> str:
    """Printable ASCII on one line."""
    plain = "".join(
        one for one in unicodedata.normalize("NFKD", text.translate(_SPELLED)) if not unicodedata.combining(one)
    )
    return re.sub(r"[^!-~]+", " ", plain).strip()


def _comment(text: str) -> list[str]:
    return textwrap.wrap(_ascii(text), WIDTH, initial_indent="# ", subsequent_indent="#    ", break_on_hyphens=False)


def _link(label: str, address: str | None, longest: int | None) -> list[str]:
    if address is None:
        return [f"# {label}: none, since this vehicle is not built from parts."]
    line = f"# {label}: {_ascii(address).replace(' ', '%20')}"
    if longest is None or len(line) <= longest:
        return [line]
    whole, step = line.partition(": ")[2], longest - 4
    return [f"# {label} (join these lines):", *(f"# > {whole[at : at + step]}" for at in range(0, len(whole), step))]
