"""A file of gains, from a flight controller or from quadlab, checked on a vehicle."""

from collections.abc import Container
from typing import Any, NamedTuple

from quadlab.base.links import link
from quadlab.firmware.check import ByLoop, MarginCheck
from quadlab.firmware.reading import ParsedConfig, read_settings
from quadlab.firmware.release import SLOTS, TERMS
from quadlab.firmware.versions import find_release
from quadlab.model.gains import AXES
from quadlab.workflow import gains_file
from quadlab.workflow.from_firmware import imported, is_gains_file
from quadlab.workflow.to_firmware import check_in_arena, on_vehicle
from quadlab.workflow.tune import TuneParams


class ImportReport(NamedTuple):
    label: str
    found: dict[str, Any]  # the firmware, its version and profile, and the file's own numbers
    tune: TuneParams
    gains: dict[str, float]  # all of them, before any is held to what the arena takes
    given: Container[str]  # those that the file sets
    check: MarginCheck
    warnings: list[str]
    config: ParsedConfig | None = None  # if the file is a flight controller's

    def as_json(self) -> dict[str, Any]:
        def listed(loops: ByLoop) -> dict[str, Any]:
            return {name: margins.as_json() for name, margins in loops.items()}

        return self.found | {
            "vehicle": self.tune.vehicle,
            "gains": self.gains,
            "not_in_file": [name for name in self.gains if name not in self.given],
            "filters": self.tune.nominal_vehicle.flight_controller.filters_text,
            "rate_hz": self.tune.rate_hz,
            "margins": listed(self.check.hover),
            "margins_high_throttle": listed(self.check.high_throttle),
            "margins_worst_case": listed(self.check.worst_case),
            "verdict": self.check.verdict.text,
            "warnings": self.warnings,
            "link": link("arena", self.tune.query()),
        }


def import_file(data: bytes, vehicle: str, version: str | None = None) -> ImportReport:
    """Read and check a file. `version` counts only for a flight controller's file that does not give its own."""
    if is_gains_file(data):
        return _gains_file(data, vehicle)
    config = read_settings(data, version)
    found, gains, tune, warnings = imported(config, {"vehicle": vehicle})
    if version and find_release(config.release.firmware, version, reading=True) is not config.release:
        warnings = (f"The version {version} is not used, since the file is from {config.label}.", *warnings)
    values: dict[str, Any] = {}
    for slot in config.release.gains:
        values.setdefault(SLOTS[slot].group, {})[SLOTS[slot].key] = config.numbers.get(slot)
    about = {
        "firmware": config.release.firmware,
        "version": config.version,
        "profile": config.profile,
        "values": values,
    }
    return ImportReport(config.label, about, tune, gains, found.gains, found.check, list(warnings), config)


def _gains_file(data: bytes, vehicle: str) -> ImportReport:
    saved = gains_file.read_gains(data)
    settings, warnings = on_vehicle(saved, vehicle)
    tune = TuneParams.build(settings)
    values = {axis: {term: saved.get(SLOTS[f"{axis}_{term}"].gain) for term in TERMS} for axis in AXES}
    about = {"firmware": "quadlab", "version": str(gains_file.VERSION), "profile": None, "values": values}
    check = check_in_arena(tune)
    return ImportReport(
        gains_file.FILE_NAME, about, tune, tune.gains._asdict(), saved, check, warnings + check.warnings
    )
