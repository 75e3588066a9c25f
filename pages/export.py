"""Export: your craft, your tune, your file."""

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.labs.arena.params import ArenaParams
from quadlab.model.gains import Gains
from quadlab.ui import site
from quadlab.ui.arena.vehicle import show_change
from quadlab.ui.export import craft_step, details, file_step, imported_file, tune_step
from quadlab.ui.state import PageState
from quadlab.ui.waiting import patiently
from quadlab.workflow.choice_of_tune import chosen_tune
from quadlab.workflow.to_firmware import ExportParams, export_for
from quadlab.workflow.tune import TuneParams

site.enter(__file__)
flight_keys = ArenaParams.declared().keys() - TuneParams.declared().keys()
is_arrival = st.session_state.get("_arrived") and not st.query_params
state = PageState("export", ExportParams, in_hand=TuneParams.declared(), passed_on=flight_keys, as_set=Gains._fields)
if is_arrival:
    tune_step.take_over(state)
imported_file.mark_in_address(state)
site.heading("Export", "Gains for Betaflight, PX4 or ArduPilot, checked on a model of your craft.")
with (notices := state.show_notices()):
    show_change(state, instead="a new tune")

with st.container(key="ql-steps"):
    craft, tune, file = st.columns([10, 12, 12], gap="medium")
params = imported_file.with_its_version(state.params)
current = imported_file.current_settings(params)
with craft:
    craft_step.show_craft(state, params)
if (reading := imported_file.kept_settings(params)) and reading.craft:
    with tune:
        tune_step.show_other_craft(reading)
    st.stop()
with notices:
    own = [name for name in Gains._fields if name in state.settings]
    chosen = patiently(lambda: chosen_tune(params, own, current), "ql-progress-tuner")
export = export_for(chosen.params, current, chosen.asked)
with tune:
    tune_step.show_tune(state, chosen, export)
with file:
    file_step.show_step(state, chosen.params, export)
details.show_details(state, chosen, export)
