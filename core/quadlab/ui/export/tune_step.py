"""Step 2: the tune in the firmware's own numbers, and what it changes."""

from urllib.parse import urlencode

import streamlit as st

from quadlab.base.params import InputError
from quadlab.firmware.convert import outer_slots
from quadlab.firmware.exporting import Export
from quadlab.firmware.reading import ParsedConfig
from quadlab.firmware.release import ANGLE_SLOTS, TERMS
from quadlab.firmware.writing import shown
from quadlab.model.gains import AXES, Gains, significant
from quadlab.ui import internals, site, widgets
from quadlab.ui.arena.vehicle import note_imported
from quadlab.ui.export.imported_file import State
from quadlab.workflow.choice_of_tune import OWN, Chosen
from quadlab.workflow.import_report import no_verdict, values_table
from quadlab.workflow.improvement import changes, trade_off
from quadlab.workflow.to_firmware import AS_IMPORTED, SOURCES, as_flown
from quadlab.workflow.tune import TuneParams
from quadlab.workflow.typed_numbers import NONE, read_numbers, with_number

_SOURCE, _LAST = "_export_source", "_export_last_tune"
_TRENDS = {"better": ":green[▲ better]", "worse": ":orange[▼ worse]", "same": ""}


def take_over(state: State) -> None:
    """On a return through the menu, gains that were only flown change nothing, and new ones replace typed numbers."""
    before, flown = st.session_state.get(_LAST, (None, None))
    if before is None or _own_gains(state) == before:
        return
    if (state.params.vehicle, state.params.gains) == flown:
        state.replace({name: one for name, one in state.settings.items() if name not in Gains._fields} | before)
    else:
        state.update({"numbers": NONE}, by="the tune from the arena")
    st.rerun()


def _own_gains(state: State) -> dict[str, float]:
    return {name: value for name, value in state.settings.items() if name in Gains._fields}


def show_other_craft(reading: ParsedConfig) -> None:
    st.subheader("2\\. Your tune", anchor=False)
    st.info(site.plain(f"{no_verdict(reading)} It writes no file for them either."), icon=":material/info:")
    header, *rows = values_table(reading)
    widgets.table(header, rows)


def show_tune(state: State, chosen: Chosen, export: Export) -> None:
    st.subheader("2\\. Your tune", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        _show_source(state, chosen, export)
        state.show_undo()
    rows = {axis.capitalize(): [*(f"{axis}_{term}" for term in TERMS), ANGLE_SLOTS[axis]] for axis in AXES}
    _show_numbers(state, export, "rates", ["P", "I", "D", "Angle"], rows)
    if any(export.before.setup[name] != 1 for name in export.release.multipliers.values()):
        st.caption("P, I and D include K.")
    _show_typed(state, export)
    for note in chosen.advice:
        st.markdown(site.plain(note))
    if export.values:
        header = ["In the model", "Your settings" if export.current else "Stock", "New", ""]
        changed = changes(export)
        lines = [[*map(site.plain, one[:3]), _TRENDS[one.trend]] for one in changed]
        st.markdown("\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * 4, *lines)))
        if why := trade_off(changed):
            st.caption(why)
    if export.release.outer_loops:
        widgets.fold_out("Position and altitude", "_export_outer", lambda: _show_outer(state, export))
    flown = as_flown(chosen.params, export)
    if export.current and len(chosen.asked) < len(Gains._fields):  # The rest are the imported ones.
        for gains in (chosen.params.gains, flown.gains):
            note_imported(gains, export.current)
    st.session_state[_LAST] = _own_gains(state), (flown.vehicle, flown.gains)
    if state.params.numbers != NONE or (export.current and len(chosen.asked) < len(Gains._fields)):
        state.hand_on(flown.settings())  # The page's own gains are not the whole of this tune.
    arena_link(state, "Fly these numbers in the arena", flown)


def _show_source(state: State, chosen: Chosen, export: Export) -> None:
    def choose() -> None:
        if (source := st.session_state[_SOURCE]) != OWN:
            rest = {name: value for name, value in state.settings.items() if name not in (*Gains._fields, "numbers")}
            state.replace(rest | {"tune": source}, by="the other tune")

    labels = {name: label for name, label in SOURCES.items() if name != AS_IMPORTED or export.current}
    labels |= {OWN: "Your own gains"} if chosen.source == OWN else {}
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


def _show_outer(state: State, export: Export) -> None:
    rows = {loop.capitalize(): list(outer_slots(loop)) for loop in export.release.outer_loops}
    _show_numbers(state, export, "outer", ["P", "Vel. P", "Vel. I", "Vel. D"], rows)


def _show_typed(state: State, export: Export) -> None:
    if typed := read_numbers(state.params.numbers):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            names = ", ".join(export.release.gains[slot].name for slot in typed)
            st.caption(f"Typed by you: {site.plain(names)}", width="stretch")
            st.button("Reset", on_click=state.update, args=({"numbers": NONE},), kwargs={"by": "the reset"})


def _show_numbers(state: State, export: Export, key: str, header: list[str], rows: dict[str, list[str]]) -> None:
    with st.container(key=f"ql-numbers-{key}"):
        for title in ("&nbsp;", *header):
            st.caption(title)
        for label, slots in rows.items():
            st.markdown(label)
            for slot in slots:
                if slot in export.release.gains:
                    _number_box(state, export, slot)
                else:
                    st.caption("&nbsp;")


def _number_box(state: State, export: Export, slot: str) -> None:
    def take() -> None:
        try:
            state.update({"numbers": with_number(export.release, state.latest.numbers, slot, st.session_state[key])})
        except InputError as error:
            state.refuse(error)

    key, text = f"_number_{slot}", shown(significant(export.flown[slot], 4))
    if st.session_state.get(key) != text or internals.may_show_an_older_value():
        st.session_state[key] = text
    st.text_input(export.release.gains[slot].name, key=key, on_change=take, label_visibility="collapsed")


def arena_link(state: State, label: str, tune: TuneParams) -> None:
    query = "&".join(filter(None, (tune.query(), urlencode(state.passed_on))))
    site.page_link("arena", label, query, icon=":material/flight:")
