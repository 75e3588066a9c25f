"""The tuner's button, and its before and after."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from quadlab.firmware import FIRMWARES
from quadlab.labs.arena.params import WorldParams
from quadlab.tuning.styles import STYLES
from quadlab.tuning.tuner import TunerResult
from quadlab.ui import internals, site, widgets
from quadlab.ui.state import PageState, Replaced
from quadlab.ui.waiting import patiently
from quadlab.workflow.step import best_gains
from quadlab.workflow.tune import ORIGIN_KEYS, TuneParams
from quadlab.workflow.tuning import COMPARISON_HEADER, advice, compare, tuned_settings

_REQUEST, _OUTCOME, _OWN_PIN = "_tuner_request", "_tuner_outcome", "_tuner_pin"
_BY = "the tuner"


@dataclass(frozen=True)
class _Outcome:
    before: TuneParams
    after: TuneParams
    tune: TunerResult


def show_tuner(state: PageState[Any]) -> None:
    """Tune for the firmware being flown. The flight from before stays as a ghost."""
    flown = state.params.nominal_vehicle.firmware
    stock = f"stock {FIRMWARES[flown]}" if flown else "the default gains"
    st.markdown(
        "**The tuner** looks for the rate and angle gains that together hold attitude best, and then for those that "
        "hold position. Every loop keeps 45° and 6 dB, and stays stable with the inertia halved or raised by half "
        f"and the lag doubled. The motors get no more gyro noise than with {stock}. *Smooth* keeps more in "
        "hand. *Sharp* allows more P, and half as much noise again."
    )
    if state.params.nominal_vehicle.flown:
        st.markdown(
            "This craft is measured, so it gets one small step from its flown gains, and its own noise is the "
            "limit. *Smooth* takes 15 % of that off, and *sharp* adds a quarter at most."
        )
        widgets.control(state, "motors_cool")
    if state.settings.keys() & WorldParams.declared().keys():
        st.caption("It tunes the vehicle as the controller believes it to be. It is not told of your World settings.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            "Style",
            list(STYLES),
            default="balanced",
            required=True,
            format_func=str.capitalize,
            key="_tuner_style",
            persist_state="session",
            label_visibility="collapsed",
        )
        st.button("Tune all gains", icon=":material/auto_fix_high:", type="primary", on_click=_ask)
    outcome: _Outcome | None = st.session_state.get(_OUTCOME)
    if outcome and _same_tune(outcome.after, state.params):
        _show(outcome)
    if _can_undo(state):
        st.button("Undo", icon=":material/undo:", on_click=state.undo, args=(state.last_replaced,))


def _ask() -> None:
    st.session_state[_REQUEST] = st.session_state.get("_tuner_style", "balanced")


def tune_button() -> None:
    """The tuner in one click, in the style last chosen in its tab."""
    help = "Find all the gains for this vehicle. Your own stay as a ghost, and the tuner's tab shows what changed."
    st.button("Tune for me", icon=":material/auto_fix_high:", type="primary", help=help, on_click=_ask, width="stretch")


def tune_if_asked(state: PageState[Any], place: Any) -> None:
    """A page calls this near its top. The request stays until it is met, so that another click does not lose it."""
    if (style := st.session_state.get(_REQUEST)) is None:
        return
    settings, before = state.settings, state.latest
    with place:
        tune = patiently(lambda: best_gains(before, style), "ql-progress-tuner")
    earlier: _Outcome | None = st.session_state.get(_OUTCOME)
    is_measured = bool(before.nominal_vehicle.flown)
    # After one tune on top of another, Undo and the ghost are still of the visitor's own gains.
    is_retune = earlier and _same_tune(earlier.after, before) and _can_undo(state)
    pins = not is_retune and state.pinned in (None, st.session_state.get(_OWN_PIN))
    with internals.uninterrupted():
        del st.session_state[_REQUEST]
        if tune.gains is None:
            state.refuse(f"the tuner {tune.failure}")
        else:
            state.replace(tuned_settings(settings, tune, style))
        if tune.gains and not state.refused:
            after = replace(before, **tune.gains._asdict(), filters=tune.filters or before.filters)
            st.session_state[_OUTCOME] = _Outcome(before, after, tune)
            if not is_retune:
                state.remember(Replaced(_BY, settings, (*tune.gains._fields, *ORIGIN_KEYS, *["filters"] * is_measured)))
            if pins:
                state.pin(settings)
                st.session_state[_OWN_PIN] = state.kind.build(settings)
    st.rerun()


def _can_undo(state: PageState[Any]) -> bool:
    return state.last_replaced is not None and state.last_replaced.by == _BY


def _same_tune(one: TuneParams, other: TuneParams) -> bool:
    return (one.vehicle, one.gains) == (other.vehicle, other.gains)


def _show(outcome: _Outcome) -> None:
    widgets.table(COMPARISON_HEADER, compare(outcome.before, outcome.after, outcome.tune))
    for note in advice(outcome.tune):
        st.markdown(site.plain(note))
    st.caption(
        "The new gains are set. Each entry is Kp / Ki / Kd, with the loop's phase margin on the nominal vehicle."
    )
