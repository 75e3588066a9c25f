"""A tune on its way out to a flight controller."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from quadlab.analysis.hover import analyse
from quadlab.base.cache import cached
from quadlab.base.links import link
from quadlab.base.params import InputError, Settings, choice, switch, text
from quadlab.base.result import listed
from quadlab.firmware import FIRMWARES
from quadlab.firmware.check import MarginCheck, instability
from quadlab.firmware.exporting import Export, check_writable, export_tune
from quadlab.firmware.flown import flown_on
from quadlab.firmware.reading import ParsedConfig
from quadlab.firmware.release import Release
from quadlab.firmware.stock import Board
from quadlab.firmware.versions import RELEASES, find_release
from quadlab.firmware.writing import file_name, undo_gap, write_export, write_undo
from quadlab.model.flight_controller import FlightController
from quadlab.model.gains import AXES, Gains
from quadlab.model.vehicle import Vehicle
from quadlab.tuning.problems import STYLES
from quadlab.vehicles.registry import VEHICLE_NAMES, find_vehicle
from quadlab.workflow.from_firmware import (
    FLIGHT_CONTROLLER_SETTINGS,
    filter_settings,
    with_gains,
    with_position_to_suit,
)
from quadlab.workflow.gains_file import FILE_NAME, write_gains
from quadlab.workflow.tune import CONTROLLERS, TuneParams
from quadlab.workflow.typed_numbers import NONE, numbers_for, numbers_text

NEWEST = "newest"
OTHER_VEHICLE = "These gains were tuned for another vehicle."
TEACHING_VEHICLE = "The Arena quad is a teaching vehicle. Choose or describe your own craft before you fly any of this."
MADE_UP_VEHICLE = "DO NOT FLY this file. It is for the made-up quad of the simulated flight, and for no real craft."
ALL_REPLACED = "No gain was named, so the vehicle's default gains replace all of the current ones."
AS_IMPORTED = "imported"
SOURCES = {**{style: f"Tuned: {style}" for style in STYLES}, AS_IMPORTED: "As in your settings"}


def _target(vehicle: str, firmware: str) -> str:
    return firmware if firmware != "vehicle" else find_vehicle(vehicle).firmware or "betaflight"


@dataclass(frozen=True, kw_only=True)
class ExportParams(TuneParams):
    """A tune on a real firmware: the one chosen, or the vehicle's, or else Betaflight."""

    firmware_version: str = text(
        NEWEST, str.lower, "newest, or a version such as 4.5", "Version", "Names and defaults differ between versions."
    )

    tune: str = choice(
        "balanced",
        SOURCES,
        "Gains",
        "The tuner looks for the gains that hold attitude best, with 45° and 6 dB in every loop and no more gyro "
        "noise than stock. Smooth keeps more in hand. Sharp allows more P, and half as much noise again.",
    )
    numbers: str = text(
        NONE, numbers_text, "none, or a list such as roll_p:44", "Typed numbers", "Gains in the firmware's own units."
    )
    imported: bool = switch(
        False, "Imported", "Settings were imported. They are not in the link, so the page asks again."
    )

    @classmethod
    def derived(cls, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return super().derived({**values, "firmware": _target(values["vehicle"], values["firmware"])})

    def check(self) -> None:
        try:
            _ = self.release
        except InputError as error:
            raise InputError(str(error), ["firmware_version"]) from None
        try:
            numbers_for(self.release, self.numbers)
        except InputError as error:
            raise InputError(str(error), ["numbers"]) from None

    @property
    def target(self) -> str:
        return _target(self.vehicle, self.firmware)

    @property
    def release(self) -> Release:
        return find_release(self.target, None if self.firmware_version == NEWEST else self.firmware_version)

    @property
    def in_arena(self) -> TuneParams:
        firmware = self.firmware if self.target == find_vehicle(self.vehicle).firmware else self.target
        return replace(TuneParams(**{name: getattr(self, name) for name in TuneParams.declared()}), firmware=firmware)

    @property
    def nominal_vehicle(self) -> Vehicle:
        return self.in_arena.nominal_vehicle


def aimed_at(settings: Settings, firmware: str) -> dict[str, Any]:
    """The same settings, for this firmware. Another one's filters, rate and version do not carry over."""
    chosen = settings.get("firmware", "vehicle")
    flown = find_vehicle(settings.get("vehicle", "arena")).firmware if chosen == "vehicle" else chosen
    dropped = () if flown == firmware else FLIGHT_CONTROLLER_SETTINGS
    return {name: settings[name] for name in settings if name not in dropped} | {"firmware": firmware}


def on_vehicle(tune: Settings, vehicle: str) -> tuple[dict[str, Any], list[str]]:
    """A saved tune on this vehicle, and a warning if it was made for another, whose loop rate is then dropped."""
    if tune.get("vehicle", vehicle) == vehicle:
        return {**tune, "vehicle": vehicle}, []
    kept = {name: value for name, value in tune.items() if name != "rate_hz"}
    return kept | {"vehicle": vehicle}, [OTHER_VEHICLE]


def check_in_arena(params: TuneParams) -> MarginCheck:
    """The hover margins of a tune that is meant for no firmware in particular."""
    return MarginCheck({name: loop.margins for name, loop in analyse(params.config).loops.items()})


@cached(megabytes=2)
def export_for(
    params: ExportParams,
    current: ParsedConfig | None = None,
    asked: tuple[str, ...] = Gains._fields,
    stock_peak_d: bool = True,
) -> Export:
    """With `current`, only the gains named in `asked` are written. For `stock_peak_d`, see `export_tune`."""
    vehicle = params.nominal_vehicle
    current, flown = (
        Board(params.target, False, current, params.release).on(vehicle).current,
        flown_on(vehicle, params.target),
    )
    export = export_tune(
        params.release,
        vehicle,
        params.gains,
        current,
        asked=asked,
        first_flight=params.first_flight,
        typed=numbers_for(params.release, params.numbers),
        stock_peak_d=stock_peak_d,
    )
    checked, warnings, left_out = export.conversion.flight_controller(), list(export.warnings), list(export.left_out)
    is_stock = params.filters == "stock" and "rate_hz" not in params.settings()
    if not is_stock and _filtering(vehicle.flight_controller) != _filtering(checked):
        whose = "the imported ones" if current else "the stock ones; import your settings to use your own"
        warnings.append(f"The filters and loop rate set in the arena are not exported. The check uses {whose}.")
    if flown and not current:
        warnings.append(
            f"The log was flown on {flown.label}. This file is for {params.release.label}, and is checked with its "
            "stock filters. Do not load it into the other version."
        )
    if vehicle.flown and not flown:
        warnings.append("The log was flown on another firmware, so these gains are no small step from the flown ones.")
    if guessed := [axis for axis in AXES if vehicle.flown and axis not in vehicle.flown.axes]:
        warnings.append(f"The log did not measure {listed(guessed)}, so any margin given there is only a guess.")
    if params.vehicle == "arena":
        warnings.insert(bool(export.refusal), TEACHING_VEHICLE)
    if vehicle.is_simulated:
        warnings.insert(bool(export.refusal), MADE_UP_VEHICLE)
    if params.controller != "pid":
        left_out.insert(0, f"The {CONTROLLERS[params.controller]}: no firmware runs one, so the PID's gains are used.")
    return replace(export, warnings=tuple(warnings), left_out=tuple(left_out))


def _filtering(flight_controller: FlightController) -> tuple[float, str]:
    return flight_controller.rate_hz, flight_controller.filters_text


def export_text(params: ExportParams, export: Export, site: str | None = None) -> str:
    query = params.nominal_vehicle.parts_query
    vehicle_id = params.vehicle if params.vehicle in VEHICLE_NAMES else None
    return write_export(export, vehicle_id, None if query is None else link("kit", query, site))


class Written(NamedTuple):
    """An export's files, and what their user should know."""

    text: str
    file_name: str
    warnings: list[str]
    refusal: str | None  # why it must not be flown
    undo: str | None = None  # the file that puts the current settings back, if they are known
    undo_gap: str | None = None  # what it cannot put back


def write_for(
    settings: Settings,
    to: str,
    version: str | None = None,
    current: ParsedConfig | None = None,
    asked: Collection[str] | None = None,
    is_tuned: bool = False,
) -> Written:
    """Export a tune to a firmware, or as quadlab's own "json". The version is by default that of `current`.

    With `current`, only the gains that are `asked` for are written: by default those in `settings`. To name none is to
    ask for the whole default tune. Where a tune that `is_tuned` keeps stock, the stock peak D stays too.
    """
    if to == "json":
        if version or current:
            raise InputError("a version and the current settings are for a firmware, and not for json")
        tune = TuneParams.build(settings)
        check = check_in_arena(tune)
        reason = instability(check.hover)
        refusal = reason and f"this tune is unstable on the nominal vehicle: {reason}"
        return Written(write_gains(tune, warnings=check.warnings), FILE_NAME, check.warnings, refusal)
    flown = None if current else flown_on(find_vehicle(settings.get("vehicle", "arena")), to)
    if flown and version is None and not flown.release.is_written:
        raise InputError(
            f"the log is from {flown.label}, and exports start at {RELEASES[to][0].label}; `quadlab tune` gives the "
            "numbers to type in, or update the firmware and name its version"
        )
    if flown and (version is None or find_release(to, version) is flown.release):
        current = flown
    if current:
        check_writable(current)
    if version is None:
        version = current.release.version if current and current.release.firmware == to else NEWEST
    params = ExportParams.build(aimed_at(settings, to) | {"firmware_version": version})
    named = tuple(name for name in Gains._fields if name in (settings if asked is None else asked))
    export = export_for(params, current, named or Gains._fields, stock_peak_d=is_tuned)
    optimal = [] if params.controller == "pid" else [f"Not exported: {export.left_out[0]}"]
    whole = [ALL_REPLACED] if current and not named and not flown else []
    undo = (write_undo(export), undo_gap(export)) if current else ()
    warnings = [*export.warnings, *optimal, *whole]
    return Written(export_text(params, export), file_name(export), warnings, export.refusal, *undo)


def not_exported(settings: Settings, given: Settings, to: str) -> list[str]:
    """A warning for each of the `given` settings that this export has no place for."""
    if to == "json":
        return []
    kept = aimed_at(settings, to)
    # The file and its other warnings speak for these, including any gain that the firmware lacks.
    told = (*Gains._fields, "vehicle", "firmware", "filters", "rate_hz", "controller", "first_flight")
    unused = [name for name in given if name not in told or kept.get(name) != given[name]]
    return [f"{name} is not used in an export to {FIRMWARES[to]}." for name in unused]


def as_flown(params: ExportParams, export: Export) -> TuneParams:
    """The tune that flies the written numbers."""
    conversion = export.conversion
    settings = params.in_arena.settings() | filter_settings(conversion, params.first_flight)
    settings = with_gains(settings, conversion.to_gains(export.flown))
    if not conversion.release.outer_loops:
        settings = with_position_to_suit(settings)
    return TuneParams.build(TuneParams.salvage(settings)[0])
