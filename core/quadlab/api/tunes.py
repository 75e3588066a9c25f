"""A tune: finding one, saving it, and taking it to and from a flight controller."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any
from warnings import warn

from quadlab.api.kits import KitReport, text_of
from quadlab.base import files
from quadlab.base.links import link
from quadlab.base.params import InputError, quoted, unknown

if TYPE_CHECKING:
    from quadlab.firmware.check import MarginCheck
    from quadlab.firmware.reading import ParsedConfig

Path = str | PathLike[str]


class Tune:
    """A vehicle, with the gains and the flight controller's settings that it flies with. A tune never changes.

    `Tune(vehicle, **settings)` has the vehicle's default gains, changed by `settings`. `vehicle` is a built-in name, a
    `custom:` or `kit:` text, the path of a kit or vehicle file, or what `build_kit` returned.
    """

    def __init__(self, vehicle: Path | KitReport = "arena", **settings: Any) -> None:
        from quadlab.labs.arena.params import only_the_tune
        from quadlab.workflow.to_firmware import check_in_arena
        from quadlab.workflow.tune import TuneParams

        used, unused = only_the_tune({"vehicle": vehicle_text_of(vehicle), **settings})
        self._params = TuneParams.build(used)
        self._check: MarginCheck = check_in_arena(self._params)
        self._warnings = [*warned(unused), *self._check.warnings]
        self._more: dict[str, Any] = {}  # for its file
        self._imported_from: ParsedConfig | None = None
        self._named = {*used}  # the gains among them were asked for, and the others are defaults

    @property
    def vehicle(self) -> str:
        """The vehicle, as the arena's `vehicle` parameter."""
        return self._params.vehicle

    @property
    def gains(self) -> dict[str, float]:
        """The gains in physical units, by the arena's names."""
        return self._params.gains._asdict()

    @property
    def settings(self) -> dict[str, Any]:
        """All of the tune as arena parameters, for `quadlab.run("arena", **tune.settings)`."""
        # A gain that happens to equal its default must not follow that default to another firmware.
        return {"vehicle": self.vehicle, **self._params.settings(), **self.gains}

    @property
    def margins(self) -> dict[str, dict[str, Any]]:
        """Each loop's status and margins, in hover on the nominal vehicle."""
        return {name: margins.as_json() for name, margins in self._check.hover.items()}

    @property
    def stable(self) -> bool:
        """Whether it hovers on the nominal vehicle, in the model."""
        return self._check.verdict.level != "bad"

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)

    @property
    def link(self) -> str:
        """The address at which it flies in the arena."""
        return link("arena", self._params.query())

    def replace(self, **settings: Any) -> "Tune":
        """A tune like this one, with some gains or settings changed. An imported tune keeps its file for `export`."""
        from quadlab.workflow.to_firmware import OTHER_VEHICLE

        changed = Tune(**self.settings | settings)
        changed._imported_from, changed._named = self._imported_from, {*self._named, *settings}
        if changed.vehicle != self.vehicle:
            changed._warnings[:0] = warned([OTHER_VEHICLE])
        return changed

    def save(self, path: Path) -> None:
        """Write it as a `pid-gains.json`."""
        from quadlab.workflow.gains_file import write_gains

        files.write_text(text_of(path, "a file"), write_gains(self._params, **self._more))

    @staticmethod
    def load(path: Path) -> "Tune":
        """Read a `pid-gains.json`."""
        from quadlab.workflow.gains_file import read_gains, read_tuner_record

        data = files.read_bytes(text_of(path, "a file"))
        loaded = Tune(**read_gains(data))
        loaded._more = read_tuner_record(data)
        return loaded

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tune) and self._params == other._params

    def __hash__(self) -> int:
        return hash(self._params)

    def __repr__(self) -> str:
        return f"<quadlab tune for {self._params.nominal_vehicle.name}: {self._check.verdict.text}>"


@dataclass(frozen=True)
class Export:
    """A tune as a file for a flight controller."""

    text: str
    file_name: str
    warnings: list[str]
    undo: str | None
    """The file that puts the current settings back. None unless those were given."""


def tune(vehicle: Path | KitReport, style: str = "balanced", firmware: str | None = None, **settings: Any) -> Tune:
    """Find all the gains for a vehicle. `style` is smooth, balanced or sharp, and `firmware` by default its own.

    `settings` are the rest of the tune, such as `filters` or `first_flight`. Raises InputError if no gains will fly.
    """
    from quadlab.labs.arena.params import only_the_tune
    from quadlab.workflow.tuning import advice, replaced_by_the_tuner, tuned, tuner_record

    chosen = {"vehicle": vehicle_text_of(vehicle), **settings, **({} if firmware is None else {"firmware": firmware})}
    used, unused = only_the_tune(chosen)
    unused = warned([*unused, *replaced_by_the_tuner(used)])
    params, found = tuned(used, style)
    result = Tune(**params.settings() | params.gains._asdict())
    result._warnings[:0], result._more = [*unused, *advice(found)], {"tuner": tuner_record(style, found)}
    return result


def export(
    tune: Tune,
    to: str,
    version: str | None = None,
    current: Path | None = None,
    *,
    force: bool = False,
    first_flight: bool = False,
) -> Export:
    """Write a tune for "betaflight", "px4" or "ardupilot", or as quadlab's own "json".

    `current` is a file of the flight controller's present settings, for their filters, thrust curve and version. For a
    tune that was imported from that firmware, it is by default the imported file. Gains that the tune leaves to their
    defaults then stay as the flight controller has them. `first_flight` adds what a new craft needs besides gains.
    Raises InputError for a tune that is unstable, unless `force` is given.
    """
    from quadlab.firmware import FIRMWARES
    from quadlab.firmware.reading import read_settings_file
    from quadlab.firmware.versions import find_release
    from quadlab.workflow.to_firmware import write_for

    settings, to, version = settings_of(tune), str(to).lower(), None if version is None else str(version)
    if to not in (targets := (*FIRMWARES, "json")):
        raise unknown("target", to, targets)
    present = tune._imported_from
    if current is not None:
        present = read_settings_file(text_of(current, "a file"), version)
    elif present and (present.release.firmware != to or (version and find_release(to, version) is not present.release)):
        present = None
    settings |= {"first_flight": True} if first_flight else {}
    written = write_for(settings, to, version, present, tune._named, is_tuned="tuner" in tune._more)
    if written.refusal and not force:
        raise InputError(f"refused, because {written.refusal}; force=True writes it anyway")
    gap = [written.undo_gap] if written.undo_gap else []
    return Export(written.text, written.file_name, [*written.warnings, *gap], written.undo)


def import_settings(path: Path, vehicle: Path | KitReport, version: str | None = None) -> Tune:
    """The tune that a Betaflight diff or dump, a PX4 .params or an ArduPilot .param amounts to on a vehicle.

    Its margins are those of the firmware's own loops. `version` is for a file that does not give one.
    Raises InputError for the settings of a craft that is not a quad X.
    """
    from quadlab.workflow.import_report import OtherCraft, import_file, no_verdict

    name = text_of(path, "a file")
    report = import_file(
        files.read_bytes(name), vehicle_text_of(vehicle), None if version is None else str(version), name
    )
    if isinstance(report, OtherCraft):
        raise InputError(no_verdict(report.config))
    result = Tune(**report.tune.settings())
    result._named = {name for name in result.gains if name in report.given}
    result._check, result._warnings, result._imported_from = report.check, report.warnings, report.config
    return result


def settings_of(tune: object) -> dict[str, Any]:
    if not isinstance(tune, Tune):
        raise InputError(f"{quoted(tune)} is not a tune; get one from quadlab.tune or quadlab.Tune")
    return tune.settings


def warned(warnings: list[str]) -> list[str]:
    """Give each as a UserWarning from the public call's caller."""
    for warning in warnings:
        warn(warning, stacklevel=3)
    return warnings


def vehicle_text_of(vehicle: Path | KitReport | None) -> str:
    from quadlab.vehicles.registry import vehicle_argument

    if vehicle is None:
        raise InputError("the vehicle is None, as it is for a log or a kit that gives none; its verdict says why")
    if isinstance(vehicle, KitReport):
        if vehicle.vehicle is None:
            raise InputError(f"this kit cannot be flown. {vehicle.verdict}")
        return vehicle.vehicle
    return vehicle_argument(text_of(vehicle, "a vehicle"))
