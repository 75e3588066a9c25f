"""A file of gains, from a flight controller or from quadlab, checked on a vehicle."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from quadlab.analysis.margins import Margins
from quadlab.base.links import link
from quadlab.base.result import NO_VALUE, texts
from quadlab.firmware.check import HIGH_THROTTLE, MarginCheck
from quadlab.firmware.files.frames import COVERED
from quadlab.firmware.files.reading import ParsedConfig, read_settings
from quadlab.firmware.plausible import MarginRange
from quadlab.firmware.releases.release import ANGLE_SLOTS, SLOTS
from quadlab.firmware.releases.versions import find_release
from quadlab.model.gains import AXES
from quadlab.model.names import RATE_LOOPS, Loop
from quadlab.workflow import gains_file
from quadlab.workflow.export_request import on_vehicle
from quadlab.workflow.importing import imported, is_gains_file
from quadlab.workflow.tune import Tune, TuneParams


class ImportReport(NamedTuple):
    label: str
    found: dict[str, Any]  # the firmware, its version and profile, and the file's own numbers
    tune: TuneParams
    gains: dict[str, float]  # all of them, before any is held to what the arena takes
    given: Mapping[str, Any]  # what the file sets
    check: MarginCheck
    warnings: list[str]
    config: ParsedConfig | None = None  # if the file is a flight controller's

    def as_tune(self) -> Tune:
        """The gains that a flight controller's file sets are its owner's. A gains file says which of its own are."""
        if self.config is None:
            return Tune.of(
                {**self.given, **self.tune.settings(), "vehicle": self.tune.vehicle, "rate_hz": self.tune.rate_hz}
            )
        return Tune(self.tune, asked=frozenset(self.given), opened=self.config)

    def as_json(self) -> dict[str, Any]:
        def listed(loops: Mapping[Loop, Margins]) -> dict[str, Any]:
            return {name: margins.as_json() for name, margins in loops.items()}

        return self.found | {
            "vehicle": self.tune.vehicle,
            "frame": self.tune.nominal_vehicle.frame.value,
            "gains": self.gains,
            "not_in_file": [name for name in self.gains if name not in self.given],
            "filters": self.tune.nominal_vehicle.flight_controller.filters_text,
            "rate_hz": self.tune.rate_hz,
            "margins": listed(self.check.hover),
            "margins_high_throttle": listed(self.check.high_throttle),
            "margins_worst_case": listed(self.check.worst_case),
            "margins_peak_d": listed(self.check.peak_d),
            "plausible": self.check.plausible and self.check.plausible.as_json(),
            "verdict": self.check.verdict.text,
            "warnings": self.warnings,
            "link": link("arena", self.tune.query()),
        }


class OtherCraft(NamedTuple):
    """The settings of a craft that the model does not cover: its values, and no verdict on them."""

    config: ParsedConfig
    vehicle: str

    def as_json(self) -> dict[str, Any]:
        empty: dict[str, Any] = {
            name: {} for name in ("gains", "margins", "margins_high_throttle", "margins_worst_case", "margins_peak_d")
        }
        absent = dict.fromkeys(("frame", "filters", "rate_hz", "plausible", "link"))
        words = {"verdict": no_verdict(self.config), "warnings": [no_verdict(self.config), *self.config.warnings]}
        return _about(self.config) | {"vehicle": self.vehicle, "not_in_file": []} | empty | absent | words


def no_verdict(config: ParsedConfig) -> str:
    assert config.other_frame
    name = config.other_frame.name
    return f"These are the settings of {name}. quadlab models only {COVERED}, so it gives no verdict on them."


def import_file(
    data: bytes, vehicle: str, version: str | None = None, path: str | None = None
) -> ImportReport | OtherCraft:
    """Read and check a file. `version` counts only for a flight controller's file that does not give its own."""
    if is_gains_file(data):
        return _gains_file(data, vehicle)
    config = read_settings(data, version, path)
    if config.other_frame:
        return OtherCraft(config, vehicle)
    found, gains, tune, findings = imported(config, {"vehicle": vehicle})
    warnings = texts(findings)
    if version and find_release(config.release.firmware, version, reading=True) is not config.release:
        warnings.insert(0, f"The version {version} is not used, since the file is from {config.label}.")
    return ImportReport(config.label, _about(config), tune, gains, found.gains, found.check, warnings, config)


def _about(config: ParsedConfig) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for slot in config.release.gains:
        values.setdefault(SLOTS[slot].group, {})[SLOTS[slot].key] = config.numbers.get(slot)
    return {
        "firmware": config.release.firmware,
        "version": config.version,
        "profile": config.profile,
        "craft": config.other_frame and config.other_frame.name.partition(" ")[2],
        "values": values,
    }


def values_table(config: ParsedConfig) -> list[list[str]]:
    """A header, and each axis's numbers as the file has them."""
    numbers = config.numbers
    rows = [[axis.capitalize(), *RATE_LOOPS[axis].slots, ANGLE_SLOTS[axis]] for axis in AXES]
    cells = [
        [label, *(f"{numbers[slot]:.4g}" if slot in numbers else NO_VALUE for slot in slots)] for label, *slots in rows
    ]
    return [["In the file", "P", "I", "D", "Angle P"], *cells]


def margins_table(check: MarginCheck) -> list[list[str]]:
    """A header, and each loop's phase and gain margins wherever they were checked."""

    def cell(margins: Margins | None) -> str:
        gain_db = margins and margins.least_gain_margin_db
        return (margins.phase_text if margins else NO_VALUE) + ("" if gain_db is None else f", {gain_db:.0f}\u00a0dB")

    def ends(both: tuple[float, float]) -> str:
        return " to ".join(dict.fromkeys(f"{one:.0f}" for one in both))

    def spread(found: MarginRange, worst: Margins) -> str:
        if found.phase_deg is None:
            return worst.phase_text
        phase = f"{ends(found.phase_deg)}°"
        gain = f", {ends(found.gain_db)}\u00a0dB" if found.gain_db else ""
        return phase + gain + ("" if worst.stable else "; some unstable")

    places = {
        "Hover": check.hover,
        f"{100 * HIGH_THROTTLE:.0f} % throttle": check.high_throttle,
        "Peak D": check.peak_d,
        "Full pack": check.full_pack,
    }
    columns = {title: {name: cell(loops.get(name)) for name in check.hover} for title, loops in places.items() if loops}
    if plausible := check.plausible:
        columns["Plausible craft"] = {
            name: spread(plausible.ranges[name], plausible.worst[name]) for name in check.hover
        }
    return [
        ["Loop", *columns],
        *([name.label, *(column[name] for column in columns.values())] for name in check.judged(check.hover)),
    ]


def _gains_file(data: bytes, vehicle: str) -> ImportReport:
    saved = gains_file.read_gains(data)
    settings, warnings = on_vehicle(saved, vehicle)
    tune = TuneParams.build(settings)
    values = {axis: {SLOTS[slot].key: saved.get(SLOTS[slot].gain) for slot in RATE_LOOPS[axis].slots} for axis in AXES}
    about = {
        "firmware": "quadlab",
        "version": str(gains_file.VERSION),
        "profile": None,
        "craft": None,
        "values": values,
    }
    check = gains_file.check_in_arena(tune)
    return ImportReport(
        gains_file.FILE_NAME, about, tune, tune.gains._asdict(), saved, check, warnings + check.warnings
    )
