"""The teacher's form, which makes an assignment's link and says who can solve it."""

from typing import Any, NamedTuple

import streamlit as st

from quadlab.base.params import InputError, Number
from quadlab.base.sliders import slider_range, tidied
from quadlab.labs import TITLES, find_lab
from quadlab.labs.assignment.link import assignment_link
from quadlab.labs.assignment.setting import MOST_FREE, MOST_VARIED, choosable, idle_warnings, make_task, read_given
from quadlab.labs.assignment.survey import Survey, survey
from quadlab.labs.lab import Lab
from quadlab.labs.task import Task
from quadlab.ui import site, widgets
from quadlab.ui.assignment.grader import LINK_KEY
from quadlab.ui.assignment.parts import NOT_SECRET, show_error
from quadlab.ui.lab_page import show_with_warnings
from quadlab.ui.waiting import patiently

_ASKED, _FOUND = "_assignment_asked", "_assignment_found"
_KEPT: dict[str, Any] = {"persist_state": "session"}


class _Filled(NamedTuple):
    """What the form holds at first."""

    goal: str
    free: tuple[str, ...] = ()
    vary: dict[str, tuple[float, float]] | None = None
    given: str = ""


_EXAMPLES = {
    "altitude": _Filled(
        "overshoot under 2 %, settling under 2 s, margin over 45°",
        ("kp", "ki", "kd"),
        {"mass": (0.6, 2.5)},
        "feed_forward=false thrust_max=40 motor_lag_ms=80 duration=10",
    )
}


def show_form() -> None:
    fields, findings = st.columns(2, gap="large")
    with fields:
        try:
            task, refused = _task(), False
        except InputError as error:
            task, refused = None, True
            show_error(error)
        if st.button("Check it and make the link", type="primary"):
            st.session_state[_ASKED] = task  # It outlasts the press, in case a second one cuts the search short.
            if not task and not refused:
                show_error("choose at least one setting that the students may change")
    with findings:
        found: Survey | None = st.session_state.get(_FOUND)
        if task and st.session_state.get(_ASKED) == task and not (found and found.task == task):
            found = st.session_state[_FOUND] = patiently(lambda: survey(task))
            st.session_state[LINK_KEY] = assignment_link(task, site.address())
        if found and found.task == task:
            _show_findings(found)
        else:
            st.info(
                "Before you get the link, a search flies a sample of students. It tells you how many have a solution, "
                "and how many a copied answer would pass. That takes some seconds.",
                icon=":material/info:",
            )


def _task() -> Task | None:
    """Show the fields, and return their task once something is free. Each lab has fields of its own."""
    names = list(TITLES)
    name = st.selectbox("Lab", names, names.index("altitude"), TITLES.__getitem__, "_assignment_lab", **_KEPT)
    lab: Lab = find_lab(name)
    filled = _EXAMPLES.get(name) or _Filled(lab.opening.goal if lab.opening else "")
    declared, key = lab.params.declared(), f"_assignment_{name}"
    can_be_free, can_be_drawn = choosable(lab.params.build({}))

    def choose(label: str, part: str, options: list[str], chosen: Any, most: int) -> list[str]:
        form = {"format_func": lambda one: declared[one].label, "max_selections": most, **_KEPT}
        return st.multiselect(label, options, list(chosen), key=f"{key}_{part}", placeholder="Choose…", **form)

    metrics = ", ".join(metric.label for metric in lab.metrics.values() if metric.kind == "number")
    help = f"Limits with “under” or “over”, joined by commas. The metrics: {metrics}."
    goal = st.text_input("Goal", filled.goal, key=f"{key}_goal", help=help, **_KEPT)
    free = choose("Students may change", "free", can_be_free, filled.free, MOST_FREE)
    drawn = choose("Drawn for each student", "vary", can_be_drawn, filled.vary or (), MOST_VARIED)
    vary = {one: _range(lab, one, (filled.vary or {}).get(one), f"{key}_range_{one}") for one in drawn}
    help = f"These are fixed, or for a free setting are where it starts. The names: `{'`, `'.join(declared)}`."
    label = "Other settings, as name=value or as a link from the lab's page"
    given = st.text_input(label, filled.given, key=f"{key}_given", help=help, **_KEPT)
    if not free:
        return None
    return make_task(name, goal, free, vary, read_given(lab, given, vary))


def _range(lab: Lab, name: str, ends: tuple[float, float] | None, key: str) -> Any:
    param, usual = lab.params.declared()[name], lab.params.build({})
    assert isinstance(param, Number)
    low, high, step = slider_range(param, getattr(usual, name), getattr(usual, name), usual.reaches().get(name))
    return tidied(st.slider(f"{param.title} is drawn from", low, high, ends or (low, high), step, "%g", key, **_KEPT))


def _show_findings(found: Survey) -> None:
    show_with_warnings(found.verdict, idle_warnings(found.task))
    widgets.table(["With", "Students who pass"], [[what, count.replace(" %", "\u00a0%")] for what, count in found.rows])
    st.caption(found.caveat)
    address = assignment_link(found.task, site.address())
    st.markdown("**The link for your students.** Keep it: you need it to grade, and the server stores nothing.")
    widgets.link_to_copy(address, "assignment")
    st.link_button("Try it as a student", address, icon=":material/open_in_new:")
    if found.task.vary:
        st.caption(NOT_SECRET)
