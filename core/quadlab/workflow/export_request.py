"""What the export page is set to, and a tune's way from one vehicle or firmware to another."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from quadlab.base.cache import cached
from quadlab.base.params import InputError, Settings, choice, switch, text
from quadlab.craft.codec import find_vehicle
from quadlab.craft.craft import Craft
from quadlab.craft.designs import TEACHING
from quadlab.firmware.board import Board
from quadlab.firmware.exporting import Plan
from quadlab.firmware.files.flown import flown_on
from quadlab.firmware.files.reading import ParsedConfig, Whence, read_settings
from quadlab.firmware.releases.release import SLOTS, Release
from quadlab.firmware.releases.versions import find_release
from quadlab.model.gains import Gains
from quadlab.model.vehicle import Vehicle
from quadlab.tuning.styles import STYLES, USUAL_STYLE
from quadlab.workflow.export import as_requested, too_new
from quadlab.workflow.importing import (
    FLIGHT_CONTROLLER_SETTINGS,
    filter_settings,
    with_gains,
    with_position_to_suit,
)
from quadlab.workflow.tune import Origin, Tune, TuneParams, without_gains
from quadlab.workflow.typed_numbers import NONE, numbers_for, numbers_text

NEWEST = "newest"
OTHER_VEHICLE = "These gains were tuned for another vehicle."
AS_IMPORTED, OWN, DEFAULTS = "imported", "own", "defaults"
SOURCES = {**{style: f"Tuned: {style}" for style in STYLES}, AS_IMPORTED: "As in the settings"}
OTHER_SOURCES = {OWN: "Your own gains", DEFAULTS: "The arena's default gains"}  # They come with gains, not by name.


def _target(vehicle: str, firmware: str) -> str:
    return firmware if firmware != "vehicle" else find_vehicle(vehicle).firmware or "betaflight"


@dataclass(frozen=True, kw_only=True)
class ExportParams(TuneParams):
    """A tune on a real firmware: the one chosen, or the vehicle's, or else Betaflight."""

    firmware_version: str = text(
        NEWEST, str.lower, "newest, or a version such as 4.5", "Version", "Names and defaults differ between versions."
    )

    tune: str = choice(
        USUAL_STYLE,
        SOURCES,
        "Gains",
        "The tuner looks for the gains that hold attitude best, with 45° and 6 dB in every loop and no more gyro "
        "noise than stock. Smooth keeps more in hand. Sharp allows more P, and half as much noise again. Gains that "
        "your craft already flies on move by one small step at most. On a craft that a log has measured, smooth takes "
        "15 % of the noise off, and sharp adds a quarter at most.",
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
    flown = find_vehicle(settings.get("vehicle", TEACHING)).firmware if chosen == "vehicle" else chosen
    dropped = () if flown == firmware else FLIGHT_CONTROLLER_SETTINGS
    return {name: settings[name] for name in settings if name not in dropped} | {"firmware": firmware}


def on_vehicle(tune: Settings, vehicle: str) -> tuple[dict[str, Any], list[str]]:
    """A saved tune on this vehicle, and a warning if it was made for another, whose loop rate is then dropped."""
    if tune.get("vehicle", vehicle) == vehicle:
        return {**tune, "vehicle": vehicle}, []
    kept = {name: value for name, value in tune.items() if name != "rate_hz"}
    return kept | {"vehicle": vehicle}, [OTHER_VEHICLE]


def read_imported(text: str, params: ExportParams) -> ParsedConfig:
    """A file that does not give its version is read as the chosen one, if its names allow that."""
    reading = _read(text, None)
    is_chosen = reading.release.firmware == params.target and params.firmware_version != NEWEST
    if reading.version is None and is_chosen and reading.release is not params.release:
        with suppress(InputError):
            return _read(text, params.release.version)
    return reading


_read = cached(megabytes=3)(read_settings)


class Request(NamedTuple):
    """A page's settings for an export, with the craft that they are for."""

    settings: Settings
    params: ExportParams  # Unless a version has been chosen, it is that of `reading`.
    craft: Craft
    reading: ParsedConfig | None  # the settings that the craft is known to have: opened, or else in its link

    @staticmethod
    def of(settings: Settings, craft: Craft, imported: str | None) -> "Request":
        """`imported` is the text of a settings file, which takes the place of a log's settings."""
        params = ExportParams.build(settings)
        logged = craft.board if craft.board and craft.board.release.firmware == params.target else None
        reading = read_imported(imported, params) if imported else logged or flown_on(craft.vehicle, params.target)
        release = reading.release if reading and reading.release.is_written and not reading.is_too_new else None
        if release and release.firmware == params.target and params.firmware_version == NEWEST:
            params = replace(params, firmware_version=release.version)
        return Request(settings, params, craft, reading)

    @property
    def target(self) -> Board:
        params, reading = self.params, self.reading
        current = reading if reading and reading.release is params.release and not reading.is_too_new else None
        return Board(params.target, params.first_flight, current, params.release)

    @property
    def why_no_tune(self) -> str | None:
        """For a log of a version that quadlab does not know, until another is chosen."""
        if not (self.reading and self.reading.is_too_new and self.params.firmware_version == NEWEST):
            return None
        return f"There is no file, since {too_new(self.reading)}. If the craft runs an older version now, choose that."

    @property
    def obstacle(self) -> str | None:
        """Why imported settings cannot be used. A file made without them would overwrite their owner's tune."""
        params, reading = self.params, self.reading
        if not reading or reading.whence is not Whence.FILE:
            gone = "The settings that you imported are gone, since a reload or a link does not keep them."
            return f"{gone} Import them again, or go on without them." if params.imported else None
        if reading.release is params.release:
            return None
        choose = f"Choose {reading.release.label}, or go" if reading.release.is_written else "Go"
        return (
            f"Your settings are from {reading.label}, so a file for {params.release.label} cannot start from them. "
            f"{choose} on without them."
        )

    @property
    def tune(self) -> Tune:
        """On the export page, to name no gain is to ask for the tuner's."""
        settings, params, target = self.settings, self.params, self.target
        tune = replace(Tune.of({**settings, "firmware": params.in_arena.firmware}), numbers=params.numbers)
        if settings.keys() & Gains._fields or (params.tune == AS_IMPORTED and has_own_gains(tune, target)):
            return tune
        return as_requested(tune, params.tune if "tune" in settings and params.tune in STYLES else None, target)


def has_own_gains(tune: Tune, target: Board) -> bool:
    """Whether the craft is known to fly on gains that the export could leave as they are."""
    return bool(target.current and target.owners(find_vehicle(tune.params.vehicle)))


def source_of(tune: Tune, target: Board) -> str:
    """Where a request's gains come from, as a key of SOURCES or OTHER_SOURCES."""
    if tune.asked:
        return OWN
    if tune.origin is not Origin.DEFAULTS:
        return tune.style
    return AS_IMPORTED if has_own_gains(tune, target) else DEFAULTS


def names_a_craft(settings: Settings) -> bool:
    """A page's settings that name no vehicle are for the teaching quad only if they hold gains for it."""
    return bool(settings.keys() & {"vehicle", "numbers", *Gains._fields})


def as_flown(tune: Tune, plan: Plan) -> Tune:
    """The tune that flies the written numbers. Those that the tuner chose remain its own."""
    conversion = plan.conversion
    settings = without_gains(tune.settings()) | filter_settings(conversion, plan.first_flight)
    settings = with_gains(settings, conversion.to_gains(plan.flown))
    if not conversion.release.outer_loops:
        own = {name: getattr(tune.params, name) for name in tune.asked if name not in settings}
        settings = with_position_to_suit(settings | own)
    flown = Tune.of(TuneParams.salvage(settings)[0])
    if tune.origin is Origin.DEFAULTS and plan.current:
        return flown
    slots = [SLOTS[slot] for slot in numbers_for(plan.release, tune.numbers) if slot in SLOTS]
    typed = {name for slot in slots for name in slot.gains}
    origin = Origin.DEFAULTS if tune.origin is Origin.DEFAULTS else Origin.TUNER
    return replace(flown, origin=origin, asked=tune.asked | typed, style=tune.style)
