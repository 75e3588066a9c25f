"""The three controllers side by side."""

import streamlit as st

from quadlab.charts.arena import rivals_figure
from quadlab.labs.arena.metrics import ESTIMATE_METRICS
from quadlab.ui import widgets
from quadlab.ui.browser import plots
from quadlab.ui.lab_page import LabPage
from quadlab.workflow.tune import CONTROLLERS

_LENT_GUST = "_compare_gust"  # the gust that a comparison threw, because the flight had none


def _usual_gust(duration: float) -> tuple[float, ...]:
    return (round(duration / 2, 2),)


def show_comparison(page: LabPage) -> None:
    def start() -> None:
        params = page.state.latest
        if params.compare:  # a double click
            return
        st.session_state[_LENT_GUST] = lent = () if params.gust_at else _usual_gust(params.duration)
        page.state.update({"compare": True, "gust_at": params.gust_at or lent})

    def stop() -> None:
        if not (params := page.state.latest).compare:
            return
        # A link does not say whose gust it is. One at the usual time goes, and Undo can bring it back.
        is_known = _LENT_GUST in st.session_state
        lent = st.session_state.pop(_LENT_GUST, _usual_gust(params.duration))
        kept = [at for at in params.gust_at if at not in lent]
        page.state.update({"compare": False})
        page.state.update({"gust_at": kept}, by="" if is_known else "ending the comparison")

    rivals = page.run.detail.rivals
    if not rivals:
        help = "Fly all three along the same path, through the same gust and the same noise."
        st.button("Compare PID, LQR and MPC", icon=":material/compare_arrows:", help=help, on_click=start)
        return
    left, right = st.columns(2, gap="medium")
    with left:
        names = ("crashed", "overshoot_pct", "settling_time", "rms_error", "final_error", "max_tilt_deg", "cost")
        metrics = [(page.lab.metrics[name], name) for name in (*names, *ESTIMATE_METRICS[:2], "phase_margin_deg")]
        rows = [
            [metric.label, *(metric.show(run.metrics[name]) for run in rivals.values())]
            for metric, name in metrics
            if any(run.metrics[name] is not None for run in rivals.values())
        ]
        widgets.table(["", *(CONTROLLERS[name] for name in rivals)], rows)
        st.button("Stop comparing", on_click=stop)
    with right:
        plots("rivals-chart", [rivals_figure(page.run)])
        st.caption(
            "The other two are the outlines in the picture. The LQR flies height, and leaves x and y to the PID."
        )
