"""The import: taking a file, and showing its tune in flight."""

from functools import partial

import streamlit as st

from quadlab.base import files
from quadlab.base.params import InputError
from quadlab.base.result import NO_VALUE, Verdict
from quadlab.firmware.reading import ParsedConfig, read_settings
from quadlab.firmware.release import ANGLE_SLOTS, TERMS
from quadlab.labs.arena import LAB
from quadlab.model.gains import AXES
from quadlab.ui import site, widgets
from quadlab.ui.arena import stage
from quadlab.ui.arena.vehicle import note_imported
from quadlab.ui.export import report, target
from quadlab.ui.lab_page import show_verdict
from quadlab.ui.player import player
from quadlab.ui.waiting import patiently
from quadlab.workflow import gains_file
from quadlab.workflow.from_firmware import Imported, filter_settings, imported, is_gains_file
from quadlab.workflow.to_firmware import aimed_at
from quadlab.workflow.tune import with_tune

_OUTCOME, _UPLOAD, _PASTE = "_import_outcome", "_import_upload", "_import_paste"


def show_import(state: target.State) -> None:
    reading = target.kept_settings(state.params)
    if reading is None:
        _ask(state)
    if outcome := st.session_state.pop(_OUTCOME, None):
        show_verdict(outcome)
    if reading:
        _show(state, reading)


def _ask(state: target.State) -> None:
    st.markdown(
        "See your craft's tune fly on the vehicle above. Give a Betaflight `diff`, `diff all` or `dump`, a PX4 "
        f"`.params` or an ArduPilot `.param`, of up to {files.MOST_BYTES // 1_000_000} MB. The export then uses its "
        "filters and thrust curve too."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.uploader("Upload the file", _UPLOAD, partial(_take, state))
    with right, st.form("_import_form", border=False):
        st.text_area("Or paste it", key=_PASTE, height=160, placeholder="# Betaflight / STM32F405 (S405) 4.5.1 …")
        st.form_submit_button(
            "Import", type="primary", on_click=lambda: _take(state, "pasted text", st.session_state[_PASTE])
        )


def _take(state: target.State, name: str, data: bytes | str) -> None:
    try:
        if is_gains_file(data):
            state.replace(with_tune(state.settings, gains_file.read_gains(data)), by="the file")
            if not state.refused:
                st.session_state[_OUTCOME] = Verdict("good", "That is a quadlab tune. It is now the one to export.")
            return
        reading = read_settings(data)
    except InputError as error:
        st.session_state[_OUTCOME] = Verdict("bad", site.sentence(f"Nothing was imported: {error}"))
        return
    target.keep(target.Kept(name, files.decode(data)))
    settings = aimed_at(state.settings, reading.release.firmware)
    if reading.version:
        settings["firmware_version"] = reading.release.version
    # The tuner should tune for the file's filters, since those are what the export is checked with.
    found = imported(reading, settings)
    state.replace(settings | filter_settings(found.tune.conversion), restart=True, by="the import")


def _forget(state: target.State) -> None:
    target.keep(None)
    state.replace({name: value for name, value in state.settings.items() if name not in ("filters", "rate_hz")})


def _adopt(state: target.State, found: Imported) -> None:
    release = found.tune.reading.release
    settings = aimed_at(state.settings, release.firmware) | filter_settings(found.tune.conversion)
    state.replace(settings | found.params.gains._asdict() | {"firmware_version": release.version}, by="the import")
    if not state.refused:
        st.session_state[_OUTCOME] = Verdict("good", "These are now the gains to export. Change them under Tune.")


def _show(state: target.State, reading: ParsedConfig) -> None:
    found, file = imported(reading, state.settings), target.kept_file()
    tune = found.tune
    note_imported(found.params.gains, reading)
    assert file
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{site.plain(reading.label)}**, from {site.plain(file.name[:60])}", width="content")
        st.button("Import another", icon=":material/close:", on_click=_forget, args=(state,))
        st.button("Start from these gains", icon=":material/input:", on_click=_adopt, args=(state, found))
        target.arena_link(state, "Tune it in the arena", found.params)
    with st.container(key="ql-stage"):
        picture, figures = st.columns([3, 2], gap="medium")
    with figures:
        verdict, verdict_place = tune.check.verdict, st.empty()
        with verdict_place:
            show_verdict(verdict)
        _show_values(found)
        report.show_warnings(found.warnings)
    release = reading.release
    report.show_check(
        "import", tune.check, tune.conversion, {"stock": release.numbers(release.stock), "current": tune.numbers}
    )
    with picture:  # Last, so that nothing else waits for it just after a restart.
        with st.container(key="ql-notices-flight"):
            run = patiently(lambda: LAB.run(found.params.settings()))
        player("arena", run, stage.SIGNALS, description=run.verdict.text, readouts=stage.READOUTS[:4], take=state.take)
    if verdict.level != "bad" and run.verdict.level != "good":
        trouble = (
            " But the flight goes wrong." if run.verdict.level == "bad" else " But the flight shown here has a flaw."
        )
        with verdict_place:
            show_verdict(Verdict("warn", f"{verdict.text}{trouble} {run.verdict.text}"))


def _show_values(found: Imported) -> None:
    reading = found.tune.reading
    numbers, release = reading.numbers, reading.release
    rows = [
        [axis.capitalize(), *(f"{numbers[slot]:.4g}" if slot in numbers else NO_VALUE for slot in slots)]
        for axis in AXES
        for slots in [[*(f"{axis}_{term}" for term in TERMS), ANGLE_SLOTS[axis]]]
    ]
    widgets.table(["In the file", "P", "I", "D", "Angle P"], rows)
    notes = ["The verdict holds only as far as your craft is like the vehicle chosen above."]
    if release.multipliers:
        notes.insert(0, "P, I and D include K.")
    if release.outer_loops:
        notes.append("The firmware smooths a new target and this flight does not, so it overshoots more.")
    else:
        notes.insert(0, "D is the resting D. In this flight quadlab steers in the pilot's place, in angle mode.")
    st.caption(" ".join(notes))
