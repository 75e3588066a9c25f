"""Which tune the export page is about."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from quadlab.firmware.reading import ParsedConfig
from quadlab.firmware.stock import Board
from quadlab.model.gains import Gains
from quadlab.tuning.problems import STYLES
from quadlab.workflow.to_firmware import AS_IMPORTED, ExportParams
from quadlab.workflow.tuning import advice, tune_for

OWN = "own"


class Chosen(NamedTuple):
    source: str  # a style of the tuner, AS_IMPORTED or OWN
    params: ExportParams  # with its gains
    asked: tuple[str, ...] = Gains._fields  # the gains to write over those of the imported settings
    advice: tuple[str, ...] = ()


def chosen_tune(params: ExportParams, own: Collection[str], current: ParsedConfig | None) -> Chosen:
    """The gains named in `own` if there are any, and else those that `params.tune` names."""
    if own:
        return Chosen(OWN, params, tuple(own))
    if params.tune == AS_IMPORTED and current:
        return Chosen(AS_IMPORTED, params, ())
    style = params.tune if params.tune in STYLES else "balanced"
    found = tune_for(params, style, Board(params.target, params.first_flight, current, params.release))
    if found.gains is None:
        return Chosen(style, params, advice=(f"The tuner {found.failure}. These are default gains instead.",))
    tuned = replace(params, **found.gains._asdict())
    return Chosen(style, tuned, advice=tuple(advice(found)))
