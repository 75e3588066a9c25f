"""Export and import."""

import streamlit as st

from quadlab.labs.arena.params import ArenaParams
from quadlab.ui import site, widgets
from quadlab.ui.arena.tuner import show_tuner, tune_if_asked
from quadlab.ui.arena.vehicle import show_change
from quadlab.ui.export import incoming, outgoing, target
from quadlab.ui.state import PageState
from quadlab.workflow.to_firmware import ExportParams
from quadlab.workflow.tune import TuneParams

site.enter(__file__)
flight_keys = ArenaParams.declared().keys() - TuneParams.declared().keys()
state = PageState("export", ExportParams, in_hand=TuneParams.declared(), passed_on=flight_keys)
site.heading("Export", "Take a tune to Betaflight, PX4 or ArduPilot, or see your craft's own tune fly.")
notices = state.show_notices()
tune_if_asked(state, notices)
with notices:
    show_change(state)
target.show_target(state)

section, tab = widgets.tabs("_export_section", "Export", "Import", "Tune")
with tab:
    if section == "Export":
        outgoing.show_export(state)
    elif section == "Import":
        incoming.show_import(state)
    else:
        show_tuner(state, state.params.target)
        st.subheader("Or set the gains yourself", anchor=False)
        target.show_gains(state)
        target.arena_link(state, "Watch them fly in the arena", state.params.in_arena)
