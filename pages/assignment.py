"""Assignments: a student's page if the address holds one, and otherwise the teacher's form and grader."""

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.labs.assignment.link import is_assignment
from quadlab.ui import site, widgets
from quadlab.ui.assignment import STYLE
from quadlab.ui.assignment.form import show_form
from quadlab.ui.assignment.grader import show_grader
from quadlab.ui.assignment.student import show_assignment

site.enter(__file__)
st.html(STYLE)

if is_assignment(st.query_params):
    show_assignment()
else:
    site.heading("Assignments", "Homework from any lab, in which each student's ID draws a craft of their own.")
    side, tab = widgets.tabs("_assignment_side", "Make one", "Grade")
    with tab:
        if side == "Make one":
            show_form()
        else:
            show_grader()
