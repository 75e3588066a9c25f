"""An export as the text that a firmware or its ground station reads. All of it is ASCII."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from quadlab.firmware import CAUTION
from quadlab.firmware.exporting import Export
from quadlab.firmware.first_flight import first_flight_notes, kept_settings
from quadlab.firmware.reading import FORMAT_VERSION, ParsedConfig
from quadlab.firmware.release import FirmwareSettings, Release
from quadlab.model.gains import AXES
from quadlab.model.names import RATE_LOOPS

WIDTH = 110  # Betaflight's command line holds 128 characters.
_SPELLED = str.maketrans({"°": " deg", "²": "^2", "·": "*", "×": "x", "−": "-", "–": "-", "’": "'"})


class Format(NamedTuple):
    suffix: str
    body: Callable[[FirmwareSettings, ParsedConfig | None], list[str]]  # from the values and the current settings
    backup: str
    load: str
    read_back: str
    restore: str
    longest_line: int | None = None


def shown(value: Any) -> str:
    """A value as the firmwares read it: with a decimal point, and never an exponent."""
    return value if isinstance(value, str) else np.format_float_positional(float(value), trim="-")


def _commands(values: FirmwareSettings, current: ParsedConfig | None) -> list[str]:
    profile = current.profile if current else None
    # After `batch start`, a name that the version lacks makes `save` fail, which catches a paste into the wrong one.
    note = f"# The gains go into profile {profile}, as imported, and it becomes the active one."
    select = [] if profile is None else [note, f"profile {profile}"]
    return ["batch start", *select, *(f"set {name} = {shown(value)}" for name, value in values.items()), "save"]


def _five_fields(values: FirmwareSettings, current: ParsedConfig | None) -> list[str]:
    system = (current and current.vehicle_id) or 1
    rows = (f"{system}\t1\t{name}\t{shown(value)}\t9" for name, value in values.items())  # 9 is a 32-bit float
    return ["# Vehicle-Id Component-Id Name Value Type", *rows]


def _two_fields(values: FirmwareSettings, current: ParsedConfig | None) -> list[str]:
    return [f"{name},{shown(value)}" for name, value in values.items()]


FORMATS = {
    "betaflight": Format(
        "txt",
        _commands,
        "In the Betaflight app's CLI, run diff all and save the output to a file.",
        "Paste this into the CLI. It saves and reboots. If it reports an error, type exit and check the version.",
        "run diff all again",
        "paste your saved diff all into the CLI, and type save if it does not reboot",
        longest_line=WIDTH,
    ),
    "px4": Format(
        "params",
        _five_fields,
        "In QGroundControl, choose Parameters, Tools, Save to file.",
        "Choose Tools, Load from file, and look over the changes before you accept them.",
        "reboot, then Tools, Refresh",
        "load your saved file in the same way",
    ),
    "ardupilot": Format(
        "param",
        _two_fields,
        "In Mission Planner, choose Config, Full Parameter List, Save to file.",
        "Choose Load from file, look over the changes, then Write Params.",
        "reboot, then Compare Params with this file",
        "load your saved file in the same way, then Write Params",
    ),
}


def file_name(export: Export, purpose: str = "gains") -> str:
    release = export.release
    return f"quadlab-{purpose}-{release.firmware}-{release.version}.{FORMATS[release.firmware].suffix}"


def steps(export: Export) -> list[str]:
    form = FORMATS[export.release.firmware]
    start = "Fly the craft on its present gains first."
    if export.is_unstable_now:
        gains = "its present gains" if export.current else "stock gains"
        start = f"Check each motor's place and direction. Do not try {gains} first: in the model they are unstable."
    return [
        f"{start} New gains cannot mend a wrong motor order or a loose frame.",
        f"Take the props off. {form.backup}",
        form.load,
        f"Read the values back ({form.read_back}), and check that each one is as in this file.",
        "Outdoors and clear of people, hover low for 30 s, ready to disarm. Land at any oscillation or buzz.",
        "Feel the motors. If they are more than warm, go back. If not, work up to sharper moves and more throttle.",
    ]


def notes(export: Export) -> list[str]:
    """What a first-flight file leaves to its owner."""
    if not export.first_flight:
        return []
    kept = kept_settings(export.release, export.before.setup, export.before.vehicle)
    own = [f"These keep your own values: {', '.join(kept)}."] if kept else []
    return [*own, *first_flight_notes(export.conversion)]


def left_out(export: Export) -> list[str]:
    has_added = export.conversion.setup != export.before.setup
    rest = "Feedforward and rates" if has_added else "Feedforward, rates, filters, the thrust curve and limits"
    return [*export.left_out, f"{rest}, the frame, motor order and failsafe actions: they stay as you have them."]


def way_back(export: Export) -> str:
    return f"To go back, {FORMATS[export.release.firmware].restore}."


def undo_gap(export: Export) -> str | None:
    """What the undo file cannot be trusted to put back."""
    if unknown := [name for name in export.values if name not in export.previous]:
        return f"The undo file cannot put these back, since your settings file lacks them: {', '.join(unknown)}."
    if export.current and export.current.is_recipe:
        return "The undo file puts back the values of the preset or script, which may not be those of your craft."
    return None


def assumed_settings(release: Release, setup: FirmwareSettings, written: FirmwareSettings) -> list[str]:
    """The settings that the numbers depend on and that the file does not set. Stock filters go without saying."""
    return [
        f"# Assumed: {name} = {shown(setup[name])}"
        for name, stock in ((setting.name, setting.stock) for setting in release.others)
        if name not in written and (name in release.thrust_settings or setup[name] != stock)
    ]


def write_export(export: Export, vehicle_id: str | None, parts_link: str | None) -> str:
    release, form, vehicle = export.release, FORMATS[export.release.firmware], export.conversion.vehicle
    flight_controller, plausible = export.conversion.flight_controller(), export.check.plausible
    margins = ", ".join(
        f"{axis} {margin:.0f}°"
        for axis in AXES
        if (margin := export.check.hover[RATE_LOOPS[axis]].phase_margin_deg) is not None
    )
    whose = "your own" if export.current else "stock"
    if export.conversion.setup != export.before.setup:
        whose = "this file's"
    flight = "a simulated flight" if vehicle.is_simulated else "a flight log"
    known = export.previous or {name: release.stock[name] for name in export.values}
    lines = [
        _title(export),
        # One line, cut short: a name can then neither start a line of its own nor outgrow the firmware's buffer.
        _ascii(f"# Vehicle: {vehicle.name}" + (f" ({vehicle_id})" if vehicle_id else ""))[:WIDTH].rstrip(),
        *_link("Bill of materials", parts_link, form.longest_line),
        *(_comment(f"Its response is from {flight}, on {', '.join(vehicle.flown.axes)}.") if vehicle.flown else ()),
        *_comment(CAUTION),
        *(line for warning in export.warnings for line in _comment(f"WARNING: {warning}")),
        "#",
        *_comment(f"Rate loops' phase margins in hover, in the model: {margins or 'none'}."),
        *(_comment(plausible.sentence) if plausible and plausible.sentence not in export.warnings else ()),
        *_comment(
            f"That is at {flight_controller.rate_hz:.0f} Hz with {whose} filters. The numbers hold only for these:"
        ),
        *assumed_settings(release, export.conversion.setup, export.values),
        *_section("Left out", (f"- {reason}" for reason in left_out(export))),
        *_section("For a new craft", (f"- {note}" for note in notes(export))),
        *_section("First flight", (f"{number}. {step}" for number, step in enumerate(steps(export), 1))),
        *_comment(way_back(export)),
        *_comment(
            f"{'Previous' if export.previous else 'Stock'} values: "
            + ", ".join(f"{name}={shown(value)}" for name, value in known.items())
        ),
        "#",
        *form.body(export.values, export.current),
    ]
    return "\n".join(lines) + "\n"


def write_undo(export: Export) -> str:
    """A file that puts back what the export changes, from the imported settings."""
    gap = undo_gap(export)
    lines = [
        _title(export),
        "# This puts back the values that the flight controller had when its settings were saved.",
        *(_comment(f"WARNING: {gap}") if gap else ()),
        *assumed_settings(export.release, export.before.setup, export.values),
        *FORMATS[export.release.firmware].body(export.previous, export.current),
    ]
    return "\n".join(lines) + "\n"


def _section(title: str, items: Iterable[str]) -> list[str]:
    lines = [line for item in items for line in _comment(item)]
    return ["#", f"# {title}:", *lines] if lines else []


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
