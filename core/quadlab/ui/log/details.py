"""What lies one click below the answers: the comparison, the noise, the traces and the plant."""

from functools import partial
from typing import Any

import streamlit as st

from quadlab.charts import logs
from quadlab.logs.noise import Place
from quadlab.model.gains import AXES
from quadlab.model.measured import FILTER_ADVICE_HZ
from quadlab.reports.flights import Flights
from quadlab.reports.log import ABOUT_THE_PLANT, HEADER, LogReport
from quadlab.ui import site, widgets
from quadlab.ui.browser import plots
from quadlab.ui.log.choices import leave_out

NOISE_NEEDS_HZ = 950


def show_details(flights: Flights) -> None:
    report = flights.report
    sections = {
        "Compare": (len(flights.files) > 1, lambda: _show_comparison(flights)),
        "Noise": (report.found.noise, lambda: _show_noise(report)),
        "Time trace": (report.found.traces, lambda: _show_trace(report)),
        "Step response": (any(map(report.step, AXES)), lambda: _show_steps(report)),
        "Plant": (report.found.fits, lambda: _show_plant(report)),
    }
    if labels := [label for label, (has_any, _) in sections.items() if has_any]:
        label, tab = widgets.tabs(f"_log_section:{labels[0]}", *labels)
        with tab, st.container(key="ql-log-charts"):
            sections[label][1]()


def _pick(label: str, key: str, options: dict[Any, str], default: Any) -> Any:
    """The key changes with the options, so that a choice never outlives them."""
    form: dict[str, Any] = {"default": default, "required": True, "format_func": lambda one: options.get(one, str(one))}
    key = f"_log_{key}:{default}:{','.join(options.values())}"
    return st.segmented_control(
        label, list(options), key=key, persist_state="session", label_visibility="collapsed", **form
    )


def _pick_axis(key: str = "axis", default: str = AXES[0]) -> Any:
    return _pick("Axis", key, {axis: axis.capitalize() for axis in AXES}, default)


def _show_comparison(flights: Flights) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        header, *rows = flights.comparison.table()
        if rows:
            widgets.table(header, [[row[0], *(one.replace(" ", "\u00a0") for one in row[1:])] for row in rows])
        st.caption(
            "These are each flight's own figures. The margins at the top are from the pooled plant, if there is one."
        )
    with right:
        for number, (file, report) in enumerate(zip(flights.files, flights.reports, strict=True), 1):
            about = " ".join([f"{report.title}.", *report.in_brief])
            st.markdown(f"**Flight {number}: {site.plain(file.name[:60])}**  \n:small[{site.plain(about)}]")
            leave = partial(leave_out, flights, file)
            widgets.button(
                f"Leave flight {number} out",
                "log-leave",
                (number, file.name),
                leave,
                icon=":material/close:",
                type="tertiary",
            )
    plots("log-charts", logs.compared_figures(flights.reports, _pick_axis()))


def _show_noise(report: LogReport) -> None:
    assert report.found.noise
    places = {one: logs.PLACES[one][0].upper() + logs.PLACES[one][1:] for one in report.found.noise.by_throttle}
    with st.container(horizontal=True):
        axis = _pick_axis()
        place = _pick("By throttle", "place", places, Place.GYRO) if len(places) > 1 else Place.GYRO
    plots("log-charts", [*logs.throttle_figures(report, axis, place), *logs.spectrum_figures(report, axis)])
    said = ["The lowest frequencies are the flying itself, and an empty column is a throttle that was not flown."]
    if report.motor_noise_pct is not None:
        said.append(
            "The lines, and the motor noise above 70 Hz, are from the half of the flight with least stick movement. "
            "The notches that follow the rotors are not drawn."
        )
    if (hz := report.found.logged_hz) < NOISE_NEEDS_HZ:
        more = ", so no step changes a filter" * (hz < FILTER_ADVICE_HZ and report.motor_noise_pct is not None)
        said.append(f"At this log's {hz:.0f} Hz, faster noise folds down into the picture{more}.")
    st.caption(" ".join(said))


def _show_trace(report: LogReport) -> None:
    traces = report.found.traces
    with st.container(horizontal=True):
        by_label = {one.label: one for one in traces}
        form: dict[str, Any] = {"label_visibility": "collapsed", "width": 260, "filter_mode": None}
        shown = by_label[st.selectbox("Opens at", list(by_label), key=f"_log_trace:{','.join(by_label)}", **form)]
        axis = _pick_axis("trace_axis", AXES[shown.axis])
    plots("log-charts", [logs.trace_figure(shown, AXES.index(axis))])
    st.caption(
        site.plain(shown.at.text) if shown.at else "Where samples are too many to draw, their extremes are kept."
    )


def _show_steps(report: LogReport) -> None:
    plots("log-charts", logs.step_figures(report))
    st.caption(
        "It is worked out from the setpoint and the gyro, with the feedforward. A step is sharper than any move of a "
        "stick, so it overshoots more than the flick that Export shows."
    )


def _show_plant(report: LogReport) -> None:
    widgets.table(HEADER, [[cell.replace(" ", "\u00a0") for cell in row] for row in report.rows()])
    st.caption(f"{report.found.usable_s:.0f} s of this flight are used. {ABOUT_THE_PLANT}")
    plots("log-charts", [one for axis in AXES for one in logs.plant_figures(report, axis)])
