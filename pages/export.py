"""Export and import."""

import streamlit as st

from quadlab.labs.arena.params import MOST_WORK_ON_SITE
from quadlab.ui import site, widgets
from quadlab.ui.arena.tuner import show_tuner, tune_if_asked
from quadlab.ui.export import incoming, outgoing, target
from quadlab.ui.state import PageState
from quadlab.workflow.to_firmware import ExportParams

site.enter(__file__)
state = PageState("export", ExportParams, lambda params: params.check(MOST_WORK_ON_SITE))
site.heading("Export", "Take a tune to Betaflight, PX4 or ArduPilot, or see your craft's own tune fly.")
tune_if_asked(state, state.show_notices())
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
        site.page_link("arena", "Watch them fly in the arena", state.params.in_arena.query(), icon=":material/flight:")
