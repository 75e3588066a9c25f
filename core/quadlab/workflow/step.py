"""The tuner's gains for a tune. A measured craft's are the very numbers that its export writes."""

from dataclasses import replace

from quadlab.base.params import InputError, Settings, only
from quadlab.craft.codec import find_vehicle
from quadlab.firmware.board import Board
from quadlab.firmware.exporting import Plan
from quadlab.firmware.files.flown import flown_on
from quadlab.firmware.files.writing import shown
from quadlab.model.gains import significant
from quadlab.model.names import OUTER_GROUPS
from quadlab.tuning.retune import LEFT_ALONE
from quadlab.tuning.styles import QUIET_STYLE
from quadlab.tuning.tuner import TunerResult
from quadlab.workflow.export import plan_export
from quadlab.workflow.importing import filter_settings
from quadlab.workflow.tune import Origin, Tune, TuneParams
from quadlab.workflow.tuning import style_named, tune_for, tuned_settings


def next_step(tune: Tune) -> Plan | None:
    """For a measured vehicle: the export to its log's own firmware, even one that is too old to write a file for."""
    vehicle = tune.params.nominal_vehicle
    flown = tune.opened or flown_on(vehicle, vehicle.firmware)
    if not vehicle.flown or not flown or flown.release.firmware != vehicle.firmware or flown.is_too_new:
        return None
    return plan_export(tune, Board(flown.release.firmware, tune.params.first_flight, flown, flown.release))


def best_gains(params: TuneParams, style: str) -> TunerResult:
    """For this vehicle with its filters. Cut-offs that the tuner lowered earlier go back first."""
    if not params.nominal_vehicle.flown or params.rate_hz != find_vehicle(params.vehicle).flight_controller.rate_hz:
        return tune_for(params, style)
    as_flown = replace(params, filters="stock")
    is_as_flown = params == as_flown or params.filters == best_gains(as_flown, QUIET_STYLE).filters
    plan = next_step(Tune(as_flown, Origin.TO_BE_TUNED, style=style)) if is_as_flown else None
    if plan is None:
        return tune_for(params, style)
    conversion = plan.conversion
    written = conversion.to_gains({slot: plan.flown[slot] for slot in conversion.factors})
    found = tune_for(as_flown, style)
    # No step moves the loops around these, so they stay as the vehicle has them.
    own = TuneParams.build(only(vars(params), ("vehicle", "firmware", "first_flight"))).gains
    gains = own._replace(**{name: significant(one, 6) for name, one in written.items()})
    filters = filter_settings(conversion, params.first_flight)["filters"]
    held_by = {**found.held_by, **{group: [LEFT_ALONE] for group in OUTER_GROUPS}}
    eased = tuple(group for group in found.eased if group not in OUTER_GROUPS)
    return found._replace(nearest=gains, held_by=held_by, eased=eased, cutoffs=plan.changes.cutoffs, filters=filters)


def tuned(settings: Settings, style: str) -> tuple[Tune, TunerResult]:
    """The tuner's tune for these settings. Raises InputError if it finds none."""
    style = style_named(style)
    found = best_gains(TuneParams.build(settings), style)
    if found.failure:
        raise InputError(found.failure)
    return Tune.of(tuned_settings(settings, found, style)), found


def numbers_to_type(plan: Plan) -> list[list[str]]:
    """A header, and each setting that a step changes, under the name that its version has for it."""
    assert plan.current
    rows = (
        [plan.release.own_name(name), shown(plan.before.setup[name]), shown(value)]
        for name, value in plan.values.items()
    )
    return [[plan.current.label, "Flown", "Next"], *rows]
