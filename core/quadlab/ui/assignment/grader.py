"""The teacher's grader: an assignment's link and a CSV go in, and a CSV of grades comes out."""

import streamlit as st

from quadlab.base.params import InputError
from quadlab.labs.assignment.grading import Grades, grade
from quadlab.labs.assignment.link import read_assignment
from quadlab.labs.goal import beside_limits
from quadlab.labs.task import Task
from quadlab.ui import site, widgets
from quadlab.ui.assignment.parts import show_error
from quadlab.ui.waiting import patiently

LINK_KEY = "_assignment_link"
MOST_SHOWN = 200  # rows
_FILE, _GRADED = "_assignment_file", "_assignment_graded"
_OUTCOMES = {True: "✓ yes", False: "✗ no", None: "not graded"}


def show_grader() -> None:
    link = st.text_input("The link that your students were given", key=LINK_KEY, persist_state="session")
    widgets.uploader("What they handed in: a CSV with the columns “student” and “link”", "handed-in", _take)
    name, data = st.session_state.get(_FILE, ("", None))
    try:
        task = read_assignment(link) if link.strip() else None
        if data is None:
            st.caption("The file stays in memory while this tab is open. The server stores nothing.")
        elif not task:
            st.info(f"To grade {site.plain(name)}, paste the assignment's link above.", icon=":material/info:")
        else:
            if st.session_state.get(_GRADED, (None,))[0] != task:
                st.session_state[_GRADED] = task, patiently(lambda: grade(task, data))
            _show_grades(name, *st.session_state[_GRADED])
    except InputError as error:
        show_error(error)


def _take(name: str, data: bytes) -> None:
    st.session_state[_FILE] = name, data
    st.session_state.pop(_GRADED, None)


def _show_grades(name: str, task: Task, grades: Grades) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(
            "Grades as CSV", lambda: grades.csv().encode("utf-8-sig"), "grades.csv", "text/csv", type="primary"
        )
        st.markdown(f"**{site.plain(name)}**: {grades.summary}")
    metrics = {name: task.lab.metrics[name] for name in grades.rows[0].metrics}
    rows = [
        [
            row.student[:100],
            _OUTCOMES[row.passed],
            *(beside_limits(metrics[name], name, one, task.goal).show(one) for name, one in row.metrics.items()),
            row.reason,
        ]
        for row in grades.rows[:MOST_SHOWN]
    ]
    with st.container(key="ql-grades"):
        widgets.table(["Student", "Passed", *(metric.label for metric in metrics.values()), "Reason"], rows)
    if len(grades.rows) > MOST_SHOWN:
        st.caption(f"These are the first {MOST_SHOWN} rows. The CSV has all {len(grades.rows):,}.")
