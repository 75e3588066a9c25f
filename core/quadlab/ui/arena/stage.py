"""The arena's 3-D view and the controls beside it."""

import math
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from quadlab.base.params import with_point_if_clear
from quadlab.charts.arena import CONTROLLER_STYLES, step_figures
from quadlab.flight.mission import GPS_DROPOUT_S, RECOVERY_S
from quadlab.labs.arena.metrics import RATE_METRICS
from quadlab.labs.arena.params import THROUGH_WAYPOINTS, duration_for, with_gust, with_motor_stopped, with_trip
from quadlab.labs.arena.simulate import ArenaRun
from quadlab.model.gains import AXES
from quadlab.model.names import Group
from quadlab.ui.browser import Message
from quadlab.ui.flight_stage import POSE
from quadlab.ui.lab_page import LabPage
from quadlab.ui.player import Action, Readout, flight_data
from quadlab.ui.stages import stage_of
from quadlab.workflow.tune import CONTROLLERS

COSTS = (Readout("state_cost", "Error cost", "", 1), Readout("input_cost", "Effort cost", "", 1))
_RATE_AXIS = "_rate_axis"


def show_flight(page: LabPage, group: str) -> None:
    """The curve and the metrics are those that the open group of controls shapes."""
    params = page.params
    is_optimal = params.config.minimises_cost
    stage = stage_of(page.lab, page.run)._replace(extra=partial(_extra, beckons=not page.state.settings))
    first, metrics = stage.metrics[:2], [*stage.metrics, *(["cost"] if is_optimal else [])]
    stage = stage._replace(readouts=(*stage.readouts, *(COSTS if is_optimal else ())), metrics=metrics)
    if group == "Attitude":
        axis = st.session_state.get(_RATE_AXIS, "roll")
        metrics = [*RATE_METRICS[axis], "phase_margin_deg", "delay_margin_ms", *first]
        stage = stage._replace(metrics=metrics, curves=partial(step_figures, axis_name=axis))
    metrics += ["delay_margin_ms"] if group == "World" else []
    metrics += ["good_worlds"] if params.worlds else []

    def throw_gust(press: Message) -> None:
        time = round(press["time"], 2)
        page.act(with_gust(page.state.latest, time), time, drops=False)

    def stop_motor(press: Message) -> None:
        time = round(press["time"], 2)
        page.act(with_motor_stopped(page.state.latest, time), time, drops=False)

    motor = params.motor_failure[1] if params.motor_failure else 1
    actions = [
        Action("gust", throw_gust, "Throw a gust", "G", "Gust"),
        Action("motor", stop_motor, f"Stop motor {motor}", "M", f"Stop M{motor}"),
    ]
    if params.estimator:
        actions.append(
            Action("dropout", page.at_playhead("gps_dropout_at", GPS_DROPOUT_S + RECOVERY_S), "Cut GPS", "D")
        )
    page.player(stage, [*actions, Action("go", partial(_send, page))])


def _send(page: LabPage, tap: Message) -> None:
    """Send the craft to a tap. Undo is offered if that cuts a path short, or drops later taps."""
    params = page.state.latest
    place: list[Any] = [tap.get(axis) for axis in "xyz"]
    if not all(isinstance(one, int | float) for one in place):
        return
    time = math.ceil(round(100 * tap["time"], 6)) / 100  # Never before the playhead: what has been seen stays.
    changes = with_trip(params, time, place)
    drops = not {*params.go_to} <= {*changes["go_to"]}
    leaves = params.path != "step" and not params.go_to
    if time >= changes["duration"] or not (drops or leaves):
        page.act(changes, time, drops=False)
        return
    page.state.replace(page.state.settings | changes, by="the tap", always=True)
    if not page.state.refused:
        lost = "The tap replaced your later ones" if drops else f"The craft leaves its path at {time:.1f} s"
        page.state.tell(f"{lost}. Undo goes back")


def _extra(run: ArenaRun, beckons: bool) -> dict[str, Any]:
    rivals = [
        {
            "label": CONTROLLERS[name],
            "role": CONTROLLER_STYLES[name][0],
            "data": flight_data(rival, POSE) | {"scene": dict(run.scene) | {"mpc": None}},
        }
        for name, rival in run.detail.rivals.items()
        if name != run.params.controller
    ]
    return {"rivals": rivals, "beckons": beckons}


def _position(page: LabPage) -> None:
    config = page.params.config
    authority = {Group.ALTITUDE: config.climb_authority, Group.POSITION: config.level_authority}
    gains = {group.gains[term]: share for term in range(3) for group, share in authority.items()}
    greyed = [name for name in gains if gains[name] == 1]
    page.in_pairs(*gains, "tilt_max_deg", "thrust_max_g", disabled=greyed)
    if greyed:
        st.caption(f"The {CONTROLLERS[config.controller]} has full authority, so the greyed gains do nothing.")


def _attitude(page: LabPage) -> None:
    page.in_pairs("angle_kp", "heading_kp")
    axis = st.segmented_control(
        "Rate loop",
        AXES,
        default="roll",
        required=True,
        format_func=lambda name: f"{name.capitalize()} rate",
        key=_RATE_AXIS,
        persist_state="session",
        width="stretch",
        label_visibility="collapsed",
    )
    page.controls(*Group(axis).gains)


def _optimal(page: LabPage) -> None:
    page.controls("controller")
    page.in_pairs("mpc_authority", "r_input", "q_position", "q_velocity", disabled=page.params.controller == "pid")
    if page.params.controller == "mpc":
        page.in_pairs("mpc_horizon", "mpc_speed_max", "mpc_floor")
    elif page.params.controller == "lqr":
        kp, kd = page.run.metrics["lqr_gain"]
        st.caption(f"The Riccati equation gives K = [{kp:.3f}, {kd:.3f}]: an altitude Kp and Kd, with no Ki.")


def _flight(page: LabPage) -> None:
    page.in_pairs(
        "path", "feedforward", disabled=["feedforward"] * (page.params.path == "step" and not page.params.feedforward)
    )
    if page.params.path in THROUGH_WAYPOINTS:
        _waypoints(page)
        page.in_pairs("start_z", "target_yaw_deg", "duration")
    else:
        shape = ("target_x", "target_y") if page.params.path == "step" else ("path_size", "lap_time")
        page.in_pairs(*shape, "start_z", "target_z", "target_yaw_deg", "duration")
    if page.params.go_to:
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            page.controls("go_to")
            forget = partial(page.state.update, {"go_to": ()}, by="Clear")
            st.button("Clear", key="clear-go_to", icon=":material/clear_all:", on_click=forget)


def _waypoints(page: LabPage) -> None:
    """The cells are text, for the same reason as other typed numbers are."""
    param, points = page.params.declared()["waypoints"], page.params.waypoints
    header, key = ("t (s)", "x (m)", "y (m)", "z (m)"), f"_waypoints:{hash(points)}"
    rows = [dict(zip(header, param.as_text([point]).split(":"), strict=True)) for point in points]

    def take() -> None:
        edits = st.session_state[key]
        kept = [
            row | edits["edited_rows"].get(at, {}) for at, row in enumerate(rows) if at not in edits["deleted_rows"]
        ]

        def cells(row: dict[str, Any]) -> list[str]:
            return [with_point_if_clear(row.get(name) or "").strip() for name in header]

        # A new row that is still being filled in waits.
        typed = [*map(cells, kept), *filter(all, map(cells, edits["added_rows"]))]
        page.state.update({"waypoints": typed})
        if not page.state.refused and (params := page.state.latest).waypoints != points and params.waypoints:
            page.state.update({"duration": duration_for(params, params.waypoints[-1][0])})

    table = pd.DataFrame(rows, columns=header, dtype="string")
    st.data_editor(table, key=key, on_change=take, num_rows="dynamic", hide_index=True, row_height=28)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Type in the empty row to add one.")
        clear = partial(page.state.update, {"waypoints": ()}, by="Clear")
        st.button("Clear", icon=":material/clear_all:", on_click=clear, disabled=not points)


def _world(page: LabPage) -> None:
    page.in_pairs("wind_speed", "turbulence", "motor_lag_ms", "delay_ms", "noise", "mass_error_pct")
    page.in_pairs("estimator", "sensor_errors", disabled=["sensor_errors"] * (not page.params.estimator))
    more = ("drag", "wind", "gust_force", "gust_at", "motor_failure", "failure_told", "gps_dropout_at")
    in_use = len(page.params.settings().keys() & more)
    with st.popover(f"Drag, gusts and failures{f' ({in_use} set)' * bool(in_use)}", type="tertiary", key="_world_more"):
        page.in_pairs(*more)


CONTROLS = {"Position": _position, "Attitude": _attitude, "LQR, MPC": _optimal, "Flight": _flight, "World": _world}
