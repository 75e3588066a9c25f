"""Export: your craft, your tune, your file."""

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.base.result import Verdict
from quadlab.labs.arena.params import ArenaParams
from quadlab.model.gains import Gains
from quadlab.ui import craft, craft_menu, site
from quadlab.ui.export import craft_step, details, tune_step
from quadlab.ui.firmware_file import show_file
from quadlab.ui.lab_page import show_with_warnings
from quadlab.ui.state import PageState
from quadlab.ui.waiting import patiently
from quadlab.workflow.export import plan_export
from quadlab.workflow.export_request import ExportParams, Request
from quadlab.workflow.tune import TuneParams

site.enter(__file__)
state = PageState(
    "export",
    ExportParams,
    sharing=craft.tune_sharing(ExportParams),
    passed_on=ArenaParams.declared().keys() - TuneParams.declared().keys(),
    as_set=("vehicle", "tune", *Gains._fields),
)
kept = craft.in_hand()
request = Request.of(state.settings, kept.craft, kept.imported and kept.imported.text)
site.heading("Export", "Gains for Betaflight, PX4 or ArduPilot, checked on a model of your craft.")
with (notices := state.show_notices()):
    craft_menu.show_offer(state)

with st.container(key="ql-steps"):
    craft_column, tune_column, file_column = st.columns([10, 12, 12], gap="medium")
with craft_column:
    craft_step.show_craft(state, request)
file_column.subheader("3\\. Your file", anchor=False)
if (request.reading and request.reading.other_frame) or not kept.craft.is_chosen:
    with tune_column:
        tune_step.show_no_tune(state, request.reading)
    file_column.caption("A file for your flight controller, with its margins and the steps of a safe first flight.")
elif request.why_no_tune:
    tune_column.subheader("2\\. Your tune", anchor=False)
    with tune_column:
        show_with_warnings(Verdict("warn", request.why_no_tune), [])
else:
    tune = request.tune
    with notices:
        plan = patiently(lambda: plan_export(tune, request.target), "ql-progress-tuner")
    with tune_column:
        tune_step.show_tune(state, tune, request.target, plan)
    with file_column:
        if request.obstacle:
            with st.container(key="ql-download"):
                show_with_warnings(Verdict("warn", request.obstacle), [])
                st.button("Go on without them", on_click=craft_step.leave_out_the_file, args=(state,))
        else:
            show_file(tune, plan)
    details.show_details(state, plan, request.reading)
