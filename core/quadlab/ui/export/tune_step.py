"""Step 2: the tune in the firmware's own numbers, and what it changes."""

from urllib.parse import urlencode

import streamlit as st

from quadlab.base.params import InputError
from quadlab.firmware.convert import outer_slots
from quadlab.firmware.exporting import Export
from quadlab.firmware.release import ANGLE_SLOTS, TERMS
from quadlab.firmware.writing import shown
from quadlab.model.gains import AXES, Gains, significant
from quadlab.ui import internals, site, widgets
from quadlab.ui.arena.vehicle import note_imported
from quadlab.ui.export.imported_file import State
from quadlab.workflow.choice_of_tune import OWN, Chosen, with_number
from quadlab.workflow.improvement import changes
from quadlab.workflow.to_firmware import AS_IMPORTED, SOURCES, as_flown
from quadlab.workflow.tune import TuneParams

_SOURCE = "_export_source"
_TRENDS = {"better": ":green[▲ better]", "worse": ":orange[▼ worse]", "same": ""}


def show_tune(state: State, chosen: Chosen, export: Export) -> None:
    st.subheader("2\\. Your tune", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        _show_source(state, chosen, export)
        state.show_undo()
    rows = {axis.capitalize(): [*(f"{axis}_{term}" for term in TERMS), ANGLE_SLOTS[axis]] for axis in AXES}
    _show_numbers(state, chosen, export, "rates", ["P", "I", "D", "Angle"], rows)
    for note in chosen.advice:
        st.markdown(site.plain(note))
    if export.values:
        header = ["In the model", "Your settings" if export.current else "Stock", "New", ""]
        lines = [[*map(site.plain, one[:3]), _TRENDS[one.trend]] for one in changes(export)]
        st.markdown("\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * 4, *lines)))
    if export.release.outer_loops:
        widgets.fold_out("Position and altitude", "_export_outer", lambda: _show_outer(state, chosen, export))
    flown = as_flown(chosen.params, export)
    if export.current and len(chosen.asked) < len(Gains._fields):  # The rest are the imported ones.
        for gains in (chosen.params.gains, flown.gains):
            note_imported(gains, export.current)
    arena_link(state, "Fly these numbers in the arena", flown)


def _show_source(state: State, chosen: Chosen, export: Export) -> None:
    def choose() -> None:
        if (source := st.session_state[_SOURCE]) != OWN:
            rest = {name: value for name, value in state.settings.items() if name not in Gains._fields}
            state.replace(rest | {"tune": source}, by="the other tune")

    labels = {name: label for name, label in SOURCES.items() if name != AS_IMPORTED or export.current}
    labels |= {OWN: "Your own numbers"} if chosen.source == OWN else {}
    st.session_state[_SOURCE] = chosen.source
    help = state.kind.declared()["tune"].help
    st.selectbox(
        "Gains",
        list(labels),
        format_func=labels.__getitem__,
        key=_SOURCE,
        on_change=choose,
        help=help,
        filter_mode=None,
    )


def _show_outer(state: State, chosen: Chosen, export: Export) -> None:
    rows = {loop.capitalize(): outer_slots(loop)[:3] for loop in export.release.outer_loops}
    _show_numbers(state, chosen, export, "outer", ["P", "Velocity P", "Velocity I"], rows)
    st.caption("A change here sets that loop's velocity D to its least, and the other numbers make up for it.")


def _show_numbers(
    state: State, chosen: Chosen, export: Export, key: str, header: list[str], rows: dict[str, list[str]]
) -> None:
    with st.container(key=f"ql-numbers-{key}"):
        for title in ("&nbsp;", *header):
            st.caption(title)
        for label, slots in rows.items():
            st.markdown(label)
            for slot in slots:
                if slot in export.release.gains:
                    _number_box(state, chosen, export, slot)
                else:
                    st.caption("&nbsp;")


def _number_box(state: State, chosen: Chosen, export: Export, slot: str) -> None:
    def take() -> None:
        try:
            # An edit that came just before this one is in the state, and not yet in `chosen`.
            earlier = {name: value for name, value in state.settings.items() if name in Gains._fields}
            state.update(with_number(chosen, export, slot, st.session_state[key], earlier))
        except InputError as error:
            state.refuse(error)

    key, text = f"_number_{slot}", shown(significant(export.flown[slot], 4))
    if st.session_state.get(key) != text or internals.may_show_an_older_value():
        st.session_state[key] = text
    st.text_input(export.release.gains[slot].name, key=key, on_change=take, label_visibility="collapsed")


def arena_link(state: State, label: str, tune: TuneParams) -> None:
    query = "&".join(filter(None, (tune.query(), urlencode(state.passed_on))))
    site.page_link("arena", label, query, icon=":material/flight:")
