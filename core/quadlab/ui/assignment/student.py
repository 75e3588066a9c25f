"""The student's side: they type their ID, tune the free settings on their own plant, and copy their link."""

from textwrap import shorten
from zlib import crc32

import streamlit as st

from quadlab.base.params import InputError, Switch, without
from quadlab.base.result import listed
from quadlab.labs import TITLES
from quadlab.labs.address import GOAL_KEY
from quadlab.labs.assignment.identity import LONGEST_ID, seed_of
from quadlab.labs.assignment.link import STUDENT, answer_link, assignment_link, task_keys, task_of
from quadlab.labs.assignment.student import Student
from quadlab.labs.goal import goal_text
from quadlab.labs.task import Task
from quadlab.ui import site, widgets
from quadlab.ui.assignment.parts import NOT_SECRET, show_error
from quadlab.ui.lab_page import LabPage, show_verdict
from quadlab.ui.stages import stage_of

_TYPED, _PROBLEM = "_assignment_id", "_assignment_id_problem"


def show_assignment() -> None:
    keys = st.query_params.to_dict()
    try:
        task = task_of(keys)
    except InputError as error:
        site.heading("Assignment", "")
        show_error(error)
        st.markdown("Open the whole link again, or ask your teacher for it.")
        return
    try:
        seed = seed_of(keys.get(STUDENT, ""))
    except InputError as error:
        _ask_for_id(task, error if keys.get(STUDENT) else None)
    else:
        _show_work(Student(task, seed), keys[STUDENT])


def _heading(task: Task, sentence: str) -> None:
    site.heading(f"Assignment: {TITLES[task.lab.name]}", sentence)


def _hidden(task: Task) -> str:
    """What is drawn, and from which range."""
    params = task.lab.params.declared()
    ranges = [
        f"“{params[name].label}” from {low:g} to {high:g} {params[name].unit}".rstrip()
        for name, (low, high) in task.vary.items()
    ]
    return f"Your ID draws {site.plain(listed(ranges))}. What it drew is not shown." if ranges else ""


def _fixed(task: Task) -> str:
    """What the teacher has set for everyone."""
    params, shown = task.lab.params.declared(), []
    for name, value in without(task.given, task.free).items():
        param = params[name]
        text = (
            ("on" if value else "off")
            if isinstance(param, Switch)
            else shorten(param.as_text(value), 60, placeholder="your teacher's")
        )
        shown.append(f"“{param.label}” is {text} {param.unit}".rstrip())
    return f"For everyone, {site.plain(listed(shown))}." if shown else ""


def _ask_for_id(task: Task, problem: object) -> None:
    def take() -> None:
        typed = st.session_state.get(_TYPED, "").strip()
        try:
            seed_of(typed)
            st.query_params[STUDENT] = typed
        except InputError as error:
            st.session_state[_PROBLEM] = str(error)

    _heading(task, "")
    free = listed(task.lab.params.declared()[name].label for name in task.free)
    with st.container(width=620):
        st.markdown(
            f"Set **{site.plain(free)}** to reach this goal: **{site.plain(goal_text(task.goal, task.lab.metrics))}**."
        )
        st.markdown(f"{_hidden(task)} When you are done, you hand in a link.")
        with st.form("assignment-id"):
            st.text_input(
                "Your ID, as it is on your teacher's list", key=_TYPED, max_chars=LONGEST_ID, persist_state="session"
            )
            st.form_submit_button("Start", type="primary", on_click=take)
        if problem := st.session_state.pop(_PROBLEM, problem):
            show_error(problem)
        st.caption("The ID stays in your link. The server stores nothing.")


def _show_work(student: Student, typed: str) -> None:
    task = student.task
    # The session keeps a page's settings under its lab's name, and those of two assignments or IDs must not mix.
    name = f"assignment-{crc32(f'{assignment_link(task)} {typed}'.encode()):08x}"
    place = without(task_keys(task), [GOAL_KEY]) | {STUDENT: typed}  # The page keeps a goal by itself.
    page = LabPage(student.lab(name), student.check, begin=False, place=place)
    _heading(task, f"For **{site.plain(typed)}**. {_hidden(task)}")
    page.begin()
    picture, controls = page.stage()
    with picture:
        # Only the goal's metrics show. Of the others and the readouts, many would give a drawn value away.
        stage = stage_of(task.lab, page.run)
        signals = (*stage.signals, *(readout.signal for readout in stage.readouts))  # A scene may draw those too.
        page.player(stage._replace(signals=signals, readouts=(), metrics=()))
    with controls:
        page.controls(*task.free)
        _toolbar(page, typed)
        show_verdict(page.run.verdict._replace(text=site.plain(page.run.verdict.text)))
        st.markdown("**Your link to hand in.** Copy it after your last change.")
        widgets.link_to_copy(answer_link(task, typed, vars(page.params), site.address()), "answer")
    page.metrics()
    if fixed := _fixed(task):
        st.markdown(fixed)
    st.caption("The server stores nothing, so your link is all of your work. " + NOT_SECRET * bool(task.vary))


def _toolbar(page: LabPage, typed: str) -> None:
    state = page.state

    def reset() -> None:
        state.replace({}, restart=True, by="Reset")

    def change_id() -> None:
        st.session_state[_TYPED] = typed
        st.query_params.pop(STUDENT, None)

    with st.container(horizontal=True, vertical_alignment="center", key="ql-toolbar"):
        st.button("Reset", icon=":material/restart_alt:", on_click=reset, type="tertiary")
        st.button("Change ID", icon=":material/badge:", on_click=change_id, type="tertiary")
        state.show_undo()
        st.toggle("Type values", key=widgets.TYPING_KEY)
