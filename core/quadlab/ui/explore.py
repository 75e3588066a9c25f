"""The Explore tab: a map or a curve of any metric, a goal, and what matters most."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import streamlit as st

from quadlab.base.params import InputError
from quadlab.base.result import Run
from quadlab.charts.explore import explore_figure, matters_figure
from quadlab.charts.figure import Figure
from quadlab.labs.address import MapChoice
from quadlab.labs.explore import NUDGE, Axis, Explored, axis_of, explorable, levels, mappable, what_matters
from quadlab.labs.goal import LONGEST, goal_text
from quadlab.ui import internals, site, widgets
from quadlab.ui.browser import Message, lean, mount, plots
from quadlab.ui.lab_page import LabPage
from quadlab.ui.metrics import show_goal
from quadlab.ui.waiting import patiently

REDRAW_S = 0.15  # Levels that follow one another more quickly than this are not all drawn.
_NO_AXIS = ""
_GOAL_PROBLEM = "_goal_problem"


def show_explore(page: LabPage, curves: Callable[[Run], Sequence[Figure]] | None = None) -> None:
    """The first of the `curves`, or of the stage's, stands beside the map and shows what a click has flown."""
    internals.stop_holding()  # The picture must not wait for the map.
    with st.container(key="ql-explore"):
        metric, axes = _choices(page)
        _goal_box(page)
    with st.container(key="ql-notices-goal"):
        if problem := st.session_state.pop(_GOAL_PROBLEM, None):
            st.error(site.sentence(f"The goal was not changed: {problem}"), icon=":material/error:")
        if page.state.goal:  # The same line at the top of the page is a screen away.
            show_goal(page.lab, page.run, page.state.goal)
    left, right = st.columns([3, 2], gap="medium")
    with right:
        page.charts(lambda run: [_short((curves or page.shown.curves)(run)[0])], "explore-flight")
        ranking = st.container()
    with left, _unless_too_much():
        _show_map(page, metric, axes)
    with ranking, _unless_too_much():
        _show_what_matters(page, metric)


@contextmanager
def _unless_too_much() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        st.info(site.sentence(error), icon=":material/info:")


def _short(figure: Mapping[str, Any]) -> dict[str, Any]:
    return {**figure, "layout": figure["layout"] | {"height": 200}}


def _key(page: LabPage, part: str) -> str:
    return f"_explore:{page.lab.name}:{part}"


def _shown(page: LabPage) -> MapChoice:
    """The map that has been chosen, or else the lab's own."""
    lab, opening, key = page.lab, page.lab.opening, _key(page, "opening")
    assert opening
    if key not in st.session_state:  # It is kept, so that a click on the map cannot turn it into another.
        # The usual metric may have no value, as the overshoot has none on a moving path.
        others = (name for name, metric in mappable(lab.metrics).items() if metric.better)
        valued = (name for name in (opening.metric, *others) if page.run.metrics[name] is not None)
        st.session_state[key] = MapChoice(next(valued, opening.metric), opening.across, opening.up)
    return page.state.map or st.session_state[key]


def _choose(page: LabPage, part: str, name: str) -> None:
    page.state.set_map(_shown(page)._replace(**{part: name}))


def _choices(page: LabPage) -> tuple[str, tuple[Axis, ...]]:
    shown = _shown(page)
    metrics = {name: metric.label for name, metric in mappable(page.lab.metrics).items()}
    labels = {name: param.label for name, param in explorable(page.params).items()}
    menus = (("Show", metrics), ("Across", labels), ("Up", {_NO_AXIS: "Nothing: draw a curve"} | labels))
    for part, name, (label, options) in zip(shown._fields, shown, menus, strict=True):
        take = partial(_choose, page, part)
        widgets.bound(st.selectbox, label, _key(page, part), name, take, options=list(options), format_func=options.get)
    return shown.metric, tuple(axis_of(page.params, name) for name in dict.fromkeys(shown[1:]) if name != _NO_AXIS)


def _goal_box(page: LabPage) -> None:
    state, key = page.state, _key(page, "goal")
    assert page.lab.opening

    def take(text: str) -> None:
        st.session_state[_GOAL_PROBLEM] = problem = state.set_goal(text)
        if state.goal and not problem:
            state.set_map(_shown(page))

    def use() -> None:
        if key in st.session_state:  # The visitor may have gone on to another page.
            take(st.session_state[key].strip() or example)

    example, typed = page.lab.opening.goal, goal_text(state.goal, page.lab.metrics)
    if key not in st.session_state or st.session_state.get(f"{key}:shown") != typed:  # A refused text stays.
        st.session_state[key] = st.session_state[f"{key}:shown"] = typed
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        st.text_input(
            "Goal",
            key=key,
            max_chars=LONGEST,
            placeholder=example,
            help="Limits on any metrics, joined by commas. The link holds the goal and opens on this map, so you can "
            "set it as an exercise.",
            on_change=lambda: take(st.session_state[key]),
        )
        st.button("Use this", on_click=use)
        st.button("Clear", key="explore-clear", on_click=take, args=("",), disabled=not state.goal, type="tertiary")


def _show_map(page: LabPage, metric: str, axes: tuple[Axis, ...]) -> None:
    """The first level is the chart itself. Each finer one reaches it through a hidden component."""
    lab, goal = page.lab, page.state.goal

    def fly(click: Message) -> None:
        places: list[Any] = [click.get(name) for name in "xy"[: len(axes)]]
        if all(isinstance(place, int | float) for place in places):
            changes = {axis.name: axis.value_at(place) for axis, place in zip(axes, places, strict=True)}
            page.state.update(changes)

    name = str(hash((page.params, axes, metric, goal)))
    # A link with a goal or a map opens on it, unless the page is in a frame that was sized for the picture.
    is_linked = (goal or page.state.map) and not page.state.has_moved and not st.context.is_embedded
    opens_on = ".st-key-ql-explore" if is_linked else None
    chart, drawn = st.container(key="ql-map"), False

    def draw(found: Explored, side: int) -> None:
        figures = [explore_figure(lab, found, metric, goal, page.params, page.run.metrics)]
        with chart:
            if drawn:
                mount("refine", f"ql-hidden-map-{side}", {"figures": lean(figures), "name": name, "level": side})
            else:
                plots("explore-map", figures, fly, name=name, level=side, opensOn=opens_on)

    due = time.monotonic() + REDRAW_S
    last: tuple[Explored, int] | None = None
    for level in levels(lab, page.state.settings, axes, [metric, *(limit.metric for limit in goal)]):
        if last and not level.is_known and time.monotonic() + level.expected_s > due:
            draw(*last)
            drawn, due = True, time.monotonic() + REDRAW_S
        last = patiently(level.work_out, f"ql-progress-map-{level.side}"), level.side
    assert last
    draw(*last)
    found = last[0]
    st.caption(site.plain(_caption(page, found, metric)))
    widgets.download(
        "These points as a table",
        lambda: found.as_sweep(lab, goal).csv(),
        f"quadlab-{lab.name}-explore.csv",
        "text/csv",
        type="tertiary",
    )


def _caption(page: LabPage, found: Explored, metric: str) -> str:
    idle, declared = page.params.idle(), page.params.declared()
    notes = [
        f"“{declared[axis.name].label}” has no effect {idle[axis.name]}." for axis in found.axes if axis.name in idle
    ]
    if found.lacks(metric, page.lab.troubles):
        reason = page.run.reasons.get(metric)
        notes.append(f"Where it is blank, the metric has no value{f' ({reason})' if reason else ''}.")
    shading = "Bluer is more. " if len(found.axes) > 1 else ""
    return " ".join([f"{shading}Click anywhere to fly that point. Everything else stays as you have set it.", *notes])


def _show_what_matters(page: LabPage, name: str) -> None:
    metric = page.lab.metrics[name]
    if page.run.metrics[name] is None:
        st.caption(f"**What matters** needs a run in which “{metric.label}” has a value.")
        return
    effects = patiently(partial(what_matters, page.lab, page.state.settings, name), "ql-progress-matters")
    if not effects:
        st.caption(f"**What matters:** no small change of one parameter moves “{metric.label}” from here.")
        return

    def put_across(click: Message) -> None:
        if click.get("value") in [effect.name for effect in effects if effect.name != _shown(page).up]:
            _choose(page, "across", click["value"])

    plots("explore-matters", [matters_figure(effects, page.params, metric)], put_across)
    st.caption(
        f"Each parameter is moved alone, by {100 * NUDGE:.0f} % of its value, or from zero by a tenth of its slider. "
        "One that costs the metric its value comes first. Click a bar to put it on the map."
    )
