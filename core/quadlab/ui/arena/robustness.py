"""The random worlds."""

from functools import partial

import streamlit as st

from quadlab.charts.arena import causes_figure, envelope_figure
from quadlab.flight.mission import RECOVERY_S
from quadlab.flight.worlds import ENVELOPE_WORLDS, MOST_DRIFT_M, SATURATED_SHARE, Ranges
from quadlab.labs.arena.params import MOST_WORK_ON_SITE
from quadlab.labs.arena.simulate import worlds_within
from quadlab.labs.arena.verdict import worlds_verdict
from quadlab.ui import widgets
from quadlab.ui.browser import plots
from quadlab.ui.lab_page import LabPage, show_verdict


def show_worlds(page: LabPage) -> None:
    params, state, survey = page.params, page.state, page.run.detail.survey
    st.markdown(
        f"**Robustness.** No real vehicle matches its model. Fly this tune in worlds drawn from the vehicle's "
        f"uncertainty. A world is **good** if the craft never crashes and, in the second half of the flight, stays "
        f"within {params.tolerance:g} m of the target with its motors at a limit less than "
        f"{100 * SATURATED_SHARE:.0f} % of the time. The {RECOVERY_S:g} s after a thrown gust are not judged."
        + f" The tolerance is for its estimate, which must itself stay within {MOST_DRIFT_M:g} m of the truth."
        * params.estimator
    )
    most = _most_worlds(page)
    with st.container(horizontal=True, gap="xsmall"):
        for count in sorted({min(100, most), min(1000, most)}):
            fly = partial(state.update, {"worlds": count})
            st.button(f"Fly {count:,} worlds", icon=":material/casino:", on_click=fly, disabled=count == params.worlds)
        if survey:
            replay = partial(state.update, {"world": survey.worst}, restart=True)
            st.button("Replay the worst", icon=":material/replay:", on_click=replay, type="primary")
            st.button("Stop", on_click=partial(state.update, {"worlds": 0, "world": 0}))
    if survey:
        show_verdict(worlds_verdict(survey))
        figures = [
            envelope_figure(
                page.run,
                "distance",
                "True distance from the target" if params.estimator else "Distance from the target",
                "m",
            ),
            envelope_figure(page.run, "tilt", "Tilt", "degrees"),
        ]
        plots("worlds-charts", figures + ([causes_figure(survey)] if 0 < survey.good < params.worlds else []))
        if params.worlds > ENVELOPE_WORLDS:
            st.caption(f"The envelopes are those of the first {ENVELOPE_WORLDS:,} worlds.")
    page.fold_out("Ranges and count", partial(_ranges, page))


def _most_worlds(page: LabPage) -> int:
    return min(page.params.most_worlds(MOST_WORK_ON_SITE), worlds_within(MOST_WORK_ON_SITE, page.run, page.pinned))


def _ranges(page: LabPage) -> None:
    names = [*(f"range_{effect}" for effect in Ranges._fields), "tolerance"]
    most = min(1000, max(2, _most_worlds(page)))
    page.in_pairs(*names)
    widgets.control(page.state, "worlds", reach=most)


def show_replay_note(page: LabPage) -> None:
    """Says so when the picture is of a random world, since the sliders then no longer tell the whole truth."""
    with page.notices:
        if number := page.params.world:
            world = page.params.shown_world
            with st.container(horizontal=True, vertical_alignment="center", border=True):
                st.markdown(
                    f"**Random world {number:,}:** mass ×{world.mass:.2f}, inertia ×{world.inertia:.2f}, thrust "
                    f"×{world.thrust:.2f}, motor lag {1000 * world.lag_s:.0f} ms, delay {1000 * world.delay_s:.1f} ms, "
                    f"noise {world.noise:.1f}×, push {world.wind_n:.2g} N, drag ×{world.drag:.2f}."
                )
                st.button("Back to the usual world", on_click=partial(page.state.update, {"world": 0}, restart=True))
