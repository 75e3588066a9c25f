"""Which tune the export page is about, and how one of its numbers is changed."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from quadlab.base.params import Number, Settings
from quadlab.firmware.exporting import Export, gains_of
from quadlab.firmware.reading import ParsedConfig
from quadlab.firmware.release import SLOTS
from quadlab.firmware.stock import Board
from quadlab.model.gains import Gains
from quadlab.tuning.problems import STYLES
from quadlab.workflow.from_firmware import with_gains
from quadlab.workflow.to_firmware import AS_IMPORTED, ExportParams
from quadlab.workflow.tuning import advice, tune_for

OWN = "own"
LARGEST_NUMBER = 1000.0  # of a gain that its firmware does not limit


class Chosen(NamedTuple):
    source: str  # a style of the tuner, AS_IMPORTED or OWN
    params: ExportParams  # with its gains
    asked: tuple[str, ...]  # the gains to write over those of the imported settings
    advice: list[str]


def chosen_tune(params: ExportParams, own: Collection[str], current: ParsedConfig | None) -> Chosen:
    """The gains named in `own` if there are any, and else those that `params.tune` names."""
    if own:
        return Chosen(OWN, params, tuple(own), [])
    if params.tune == AS_IMPORTED and current:
        return Chosen(AS_IMPORTED, params, (), [])
    style = params.tune if params.tune in STYLES else "balanced"
    found = tune_for(params, style, Board(params.target, params.first_flight, current, params.release))
    if found.gains is None:
        return Chosen(style, params, Gains._fields, [f"The tuner {found.failure}. These are default gains instead."])
    return Chosen(style, replace(params, **found.gains._asdict()), Gains._fields, advice(found))


def with_number(chosen: Chosen, export: Export, slot: str, typed: str, own: Settings) -> dict[str, Any]:
    """The gains to set, for the same tune with one of the firmware's numbers changed. Raises InputError.

    `own` holds the gains that the visitor has set so far.
    """
    release, setting = export.release, export.release.gains[slot]
    number = Number(
        name=setting.name,
        default=0,
        label="",
        help="",
        low=setting.low,
        high=min(setting.high, LARGEST_NUMBER),
        whole=release.whole_numbers,
    ).parse(typed)
    # Roll and pitch share their angle gain.
    moved = [one for one in release.gains if one == slot or (SLOTS[slot].gain and SLOTS[one].gain == SLOTS[slot].gain)]
    gains = export.conversion.to_gains({**export.flown, **dict.fromkeys(moved, number)})
    kept = {name: getattr(chosen.params, name) for name in chosen.asked} | dict(own)
    return with_gains(kept, {name: gains[name] for name in gains_of(slot)})
