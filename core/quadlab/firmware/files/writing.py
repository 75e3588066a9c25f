"""An export as the text that a firmware or its ground station reads. All of it is ASCII."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from quadlab.base.result import listed
from quadlab.firmware import CAUTION
from quadlab.firmware.codes import Code
from quadlab.firmware.convert import Conversion
from quadlab.firmware.exporting import Plan
from quadlab.firmware.files.frames import frame_setting, leverage_text
from quadlab.firmware.files.reading import FORMAT_VERSION, ParsedConfig, Whence
from quadlab.firmware.first_flight import first_flight_notes, kept_settings
from quadlab.firmware.loops import failing
from quadlab.firmware.releases.release import PEAK_SLOTS, FirmwareSettings
from quadlab.model.frame import Frame
from quadlab.model.names import RATE_LOOPS

WIDTH = 110  # Betaflight's command line holds 128 characters.
SAME_PROFILE = "Load it with the same PID profile active as when you loaded the gains."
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
    profile = current.active_profile if current else None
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


def file_name(plan: Plan, purpose: str = "gains") -> str:
    release = plan.release
    return f"quadlab-{purpose}-{release.firmware}-{release.version}.{FORMATS[release.firmware].suffix}"


def steps(plan: Plan) -> list[str]:
    form = FORMATS[plan.release.firmware]
    flight = [
        "Outdoors and clear of people, hover low for 30 s, ready to disarm. Land at any oscillation or buzz.",
        "Feel the motors. If they are more than warm, stop. If not, work up to sharper moves and more throttle.",
    ]
    motors = "Take the props off, and check each motor's place and direction."
    if not plan.values:
        return [motors, *flight] if plan.first_flight else flight
    if plan.first_flight:
        start = f"Load this file before the maiden flight, as follows. {motors}"
    elif plan.is_unstable_now:
        start = f"{motors} Do not try stock gains first: in the model they are unstable."
    else:
        start = "Fly the craft on its present gains first, and then take the props off."
    return [
        f"{start} New gains cannot mend a wrong motor order or a loose frame.",
        form.backup,
        form.load,
        f"Read the values back ({form.read_back}), and check that each one is as in this file.",
        *flight,
    ]


def notes(plan: Plan) -> list[str]:
    """What a first-flight file leaves to its owner."""
    if not plan.first_flight:
        return []
    kept = kept_settings(plan.release, plan.before.setup, plan.before.vehicle)
    own = [f"These keep your own values: {', '.join(kept)}."] if kept else []
    return [*own, *first_flight_notes(plan.conversion)]


def left_out(plan: Plan) -> list[str]:
    rest = f"Feedforward, rates, {'notches' if plan.changes.cutoffs else 'filters'}, the thrust curve and limits"
    rest = "Feedforward and rates" if plan.changes.added else rest
    return [*plan.left_out, f"{rest}, the frame, motor order and failsafe actions: they stay as you have them."]


def way_back(plan: Plan) -> str:
    undo = "load the undo file, or " if plan.has_undo and plan.previous else ""
    return f"To go back, {undo}{FORMATS[plan.release.firmware].restore}."


def undo_gap(plan: Plan) -> str | None:
    """What the undo file cannot be trusted to put back."""
    if plan.current and plan.current.is_profile_guessed:
        return "The undo file puts nothing back, since your settings file does not say which profile is active."
    if unknown := [name for name in plan.values if name not in plan.previous]:
        return f"The undo file cannot put these back, since your settings file lacks them: {', '.join(unknown)}."
    if plan.current and plan.current.is_recipe:
        return "The undo file puts back the values of the preset or script, which may not be those of your craft."
    return None


def assumed_settings(conversion: Conversion, written: Collection[str]) -> list[str]:
    """The settings that the margins depend on and that the file does not set. Stock filters go without saying."""
    release, setup = conversion.release, conversion.setup
    names = [one.name for one in release.others if one.name in release.thrust_settings or setup[one.name] != one.stock]
    attitude = (*conversion.factors, *PEAK_SLOTS.values())
    names += [name for slot, name in release.names_in(setup).items() if slot in attitude]
    names += [
        name for name in (*release.resting.values(), *release.peak.values()) if setup[name] != release.stock[name]
    ]
    return [f"# Assumed: {name} = {shown(setup[name])}" for name in dict.fromkeys(names) if name not in written]


def write_export(plan: Plan, vehicle_id: str | None, parts_link: str | None) -> str:
    form, conversion = FORMATS[plan.release.firmware], plan.conversion
    vehicle, plausible = conversion.vehicle, plan.check.plausible
    # How the tune reached this file is no part of the file, so that every route gives the same one.
    findings = [one for one in plan.findings if one.code != Code.FOUND_ANEW]
    margins = ", ".join(
        f"{axis} {'not known' if axis in plan.check.unjudged else plan.check.hover[loop].phase_text}"
        for axis, loop in RATE_LOOPS.items()
    )
    whose = (
        "this file's filters"
        if plan.changes.added or plan.changes.cutoffs
        else f"the filters of {plan.whose}"
        if plan.current
        else "stock filters"
    )
    flight = "a simulated flight" if vehicle.is_simulated else "a flight log"
    measured = vehicle.flown.axes if vehicle.flown else ()
    lines = [
        _title(plan),
        # One line, cut short: a name can then neither start a line of its own nor outgrow the firmware's buffer.
        f"# Vehicle: {_name(vehicle.name)}{f' ({vehicle_id})' if vehicle_id else ''}"[:WIDTH].rstrip(),
        *_comment(
            f"In the model it has {vehicle.mass_kg:.3g} kg, a wheelbase of {1000 * vehicle.wheelbase_m:.0f} mm and "
            f"{vehicle.prop_diameter_in:.3g}-inch props."
        ),
        *_frame(vehicle.frame, conversion, plan.current),
        *_link("Bill of materials", parts_link, form.longest_line),
        *(_comment(f"Its response is from {flight}, on {listed(measured)}.") if measured else ()),
        *_comment(CAUTION),
        *(line for one in findings if one.level != "note" for line in _comment(f"WARNING: {one.text}")),
        *_section("Notes", (f"- {one.text}" for one in findings if one.level == "note")),
        "#",
        *_comment(f"Rate loops' phase margins in hover, in the model: {margins}."),
        *(
            _comment(plausible.sentence)
            if plausible and not plan.check.unjudged and Code.FEW_PLAUSIBLE not in (one.code for one in findings)
            else ()
        ),
        *_comment(
            f"That is at {conversion.flight_controller().rate_hz:.0f} Hz with {whose}, and holds only for these:"
        ),
        *assumed_settings(conversion, [*plan.values, *plan.changes.unlogged]),
        *_section("Left out", (f"- {reason}" for reason in left_out(plan))),
        *_section("For a new craft", (f"- {note}" for note in notes(plan))),
        *_section("First flight", (f"{number}. {step}" for number, step in enumerate(steps(plan), 1))),
        *(_way_back(plan) if plan.values else ()),
        "#",
        *(form.body(plan.values, plan.current) if plan.values else _comment(nothing_to_load(plan))),
    ]
    return "\n".join(lines) + "\n"


def nothing_to_load(plan: Plan) -> str:
    """It advises keeping the present gains only if the model finds no fault with them."""
    if unstable := failing(plan.check.judged(plan.check.hover)):
        loops = listed(loop.label.lower() for loop in unstable)
        return f"There is nothing to load, so nothing here mends {loops}, which the model finds unstable."
    if plan.check.findings:
        return f"There is nothing to load, so the warnings above still hold for {plan.whose}."
    return f"There is nothing to load. Keep {plan.whose}."


def _way_back(plan: Plan) -> list[str]:
    """Only what this user's own settings show is offered as something to go back to."""
    stock = {} if plan.current else {name: plan.release.stock[name] for name in plan.values}
    values = ", ".join(f"{name}={shown(value)}" for name, value in (plan.previous or stock).items())
    listing = _comment(f"{'Previous' if plan.previous else 'Stock'} values: {values}") if values else []
    return [*_comment(way_back(plan)), *listing]


def write_undo(plan: Plan) -> str:
    """A file that puts back what the export changes, from the settings that this user opened."""
    gap, form = undo_gap(plan), FORMATS[plan.release.firmware]
    when = (
        "at the end of its log"
        if plan.current and plan.current.whence is Whence.LOG
        else "when its settings were saved"
    )
    lines = [
        _title(plan),
        f"# This puts back the values that the flight controller had {when}.",
        *(_frame(plan.current.frame_for(plan.before.vehicle.frame), plan.before, plan.current) if plan.current else ()),
        *(line for one in plan.findings if one.code == Code.CHECK_THE_PROFILE for line in _comment(SAME_PROFILE)),
        *(_comment(f"WARNING: {gap}") if gap else ()),
        *assumed_settings(plan.before, [*plan.values, *plan.changes.unlogged]),
        *(form.body(plan.previous, plan.current) if plan.previous else ["# There is nothing to put back."]),
    ]
    return "\n".join(lines) + "\n"


def _frame(frame: Frame, conversion: Conversion, current: ParsedConfig | None) -> list[str]:
    """The frame and the mixer that the numbers are for. An import reads the first line back."""
    if leverage := conversion.own_leverage(frame):
        return [
            f"# Frame: {frame}, with a mixer leverage of {leverage_text(leverage)} on roll, pitch and yaw.",
            "#    That comes from your own mixer or geometry, so export again if you change it.",
        ]
    firmware, line = conversion.release.firmware, f"# Frame: {frame}, with {frame.rotor_count} motors."
    if firmware != "px4" or (current and current.layout.gives_its_mixer):
        return [f"{line} The numbers hold for {frame_setting(firmware, frame)}, in any motor order."]
    return [
        f"{line} The numbers hold for {frame_setting(firmware, frame)}.",
        "#    Other rotor places (CA_ROTORn_PX, _PY) change what they mean, so import your parameters if you set any.",
    ]


def _section(title: str, items: Iterable[str]) -> list[str]:
    lines = [line for item in items for line in _comment(item)]
    return ["#", f"# {title}:", *lines] if lines else []


def _title(plan: Plan) -> str:
    return f"# quadlab export, format {FORMAT_VERSION}, for {plan.release.label}"


def _unaccented(text: str) -> str:
    return "".join(
        one for one in unicodedata.normalize("NFKD", text.translate(_SPELLED)) if not unicodedata.combining(one)
    )


def _ascii(text: str) -> str:
    """Printable ASCII on one line."""
    return re.sub(r"[^!-~]+", " ", _unaccented(text)).strip()


def _name(text: str) -> str:
    """Letters of other scripts are written by their numbers, so that two such names still differ."""
    letters = (plain if (plain := _unaccented(one)).isascii() else one for one in text)
    return _ascii("".join(letters).encode("ascii", "backslashreplace").decode())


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
