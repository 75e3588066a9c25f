"""Log: measure the real craft from a flight."""

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.ui import craft, craft_menu, site
from quadlab.ui.log import answers, choices, details, intake

site.enter(__file__)
heading = site.heading("Flight log", "See how your real craft flew, and what to change next.")
with st.container(key="ql-notices"):
    intake.measure_uploads()
with heading:
    craft_menu.show_menu()
kept = craft.in_hand()
start = st.empty()  # It has a place of its own, so that it goes at once and not only when the tuner is done.
if (log := kept.failed_log or kept.log) is None:
    left, right = start.columns(2, gap="large")
    with left:
        st.subheader("Drop in a log", anchor=False)
        intake.ask_for_a_log()
        intake.offer_the_simulated_flight()
        if kept.craft.measured_axes:
            st.caption("A link or a vehicle file holds no log. Give it again for its charts and an undo file.")
    with right:
        st.subheader("Record a good one", anchor=False)
        intake.show_how_to_record()
else:
    report = log.flights.report
    about, more = st.columns(2, gap="medium")
    if report.is_simulated:
        about.markdown(":violet-badge[:material/science: Simulated flight] A made-up 5-inch quad on stock Betaflight.")
    else:
        count = len(log.flights.files)
        about.markdown(
            f"**{site.plain(log.name[:60])}**{f', the latest of {count}' * (count > 1)}: {site.plain(report.title)}"
        )
    with more, st.expander("Add a log, to compare or for another craft", icon=":material/upload_file:"):
        intake.ask_for_a_log()
    left, right = st.columns(2, gap="medium")
    with left:
        answers.show_flown(log.flights)
        intake.offer_the_earlier_log()
        choices.show_choices(log)
    details.show_details(log.flights)
    with st.expander("Record a good one", icon=":material/checklist:"):
        intake.show_how_to_record()
    with right:  # Last, so that nothing else waits for the tuner.
        answers.show_next(log)
