"""Which of a tune's settings belong to one craft, and how they are carried to another."""

from typing import Any

from quadlab.base.params import Settings, only, without
from quadlab.craft.codec import find_vehicle
from quadlab.firmware.board import Board
from quadlab.firmware.files.reading import ParsedConfig
from quadlab.model.gains import Gains
from quadlab.workflow.export_request import ExportParams, aimed_at
from quadlab.workflow.importing import FLIGHT_CONTROLLER_SETTINGS, filter_settings, with_gains
from quadlab.workflow.tune import ORIGIN_KEYS

CHOSEN_GAINS = (*Gains._fields, *ORIGIN_KEYS)
OF_THE_BOARD = ("firmware", "first_flight", "motors_cool", "tune", "imported", *FLIGHT_CONTROLLER_SETTINGS)


def carried(settings: Settings, vehicle: str, as_numbers: bool, current: ParsedConfig | None) -> dict[str, Any]:
    """The same tune on another vehicle, with its physical gains.

    With `as_numbers` the firmware's numbers stay instead, as if the flight controller were moved over. They are those
    under `current`, or else under stock settings.
    """
    before = ExportParams.build(settings)
    # Gains that are carried over are so by the user's wish, and count as theirs from then on.
    kept = without(settings, ORIGIN_KEYS)
    if not as_numbers or not settings.keys() & Gains._fields:
        return (aimed_at(kept, before.target) if as_numbers else kept) | {"vehicle": vehicle}
    release = current.release if current else before.release
    board = Board(release.firmware, before.first_flight, current, release)
    old, new = (board.conversion(one) for one in (before.nominal_vehicle, find_vehicle(vehicle)))
    # A dynamic filter's cutoff follows the throttle at which the craft hovers.
    filters = filter_settings(new, before.first_flight) if current and "filters" in settings else {}
    gains = new.to_gains(old.to_numbers(before.gains))
    if before.imported:  # The gains that are not set are those of the imported file, and stay so.
        gains = only(gains, settings)
    return with_gains(aimed_at(kept, release.firmware) | filters | {"vehicle": vehicle}, gains)
