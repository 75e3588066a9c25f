"""Lab 6: gains that survive reality."""

from functools import partial

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.charts.sim_to_real import flight_figures, map_figure, worlds_figures
from quadlab.labs.sim_to_real import LAB
from quadlab.labs.sim_to_real.episode import SHOWN_WORLDS
from quadlab.labs.sim_to_real.params import EFFECTS, RANGES, PlanarWorld
from quadlab.ui import planar, site, widgets
from quadlab.ui.browser import Message, plots
from quadlab.ui.explore import show_explore
from quadlab.ui.lab_page import LabPage
from quadlab.ui.margins import show_margins
from quadlab.ui.player import Action
from quadlab.ui.stages import stage_of
from quadlab.ui.waiting import patiently

site.enter(__file__)
page = LabPage(LAB)
params = page.params
fly = partial(page.state.update, restart=True)
NO_LAG = {"motor_lag_ms": 0, "delay_ms": 0, "worlds": 0}
OWN_WORLD = "_sim_to_real_own_world"  # what the visitor had set, while they visit a random world


def visit_world(click: Message) -> None:
    survey = page.run.detail.survey
    if survey and click.get("number") in range(1, len(survey.worlds) + 1):
        st.session_state[OWN_WORLD] = {**params.world._asdict(), "worlds": params.worlds}
        fly({**survey.worlds[int(click["number"]) - 1]._asdict(), "worlds": 0})


def leave_world(**changes: int) -> None:
    """A link to a visited world does not hold the visitor's own, so from there it is back to the ideal one."""
    if page.state.latest.weather:
        ideal = {**dict.fromkeys(PlanarWorld._fields, 0), "worlds": SHOWN_WORLDS}
        changes = st.session_state.pop(OWN_WORLD, ideal) | changes
    fly({"worlds": SHOWN_WORLDS, **changes})


def fly_point(click: Message) -> None:
    page.state.update({"motor_lag_ms": click.get("x"), "delay_ms": click.get("y"), "worlds": 0})


def preset_switch(label: str, *names: str) -> None:
    """Presets side by side. The one in force, if any, is lit."""
    key, presets, settings = f"_switch:{label}", LAB.presets, page.state.settings
    st.session_state[key] = next(
        (name for name in names if LAB.params.build(presets[name].applied_to(settings)) == params), None
    )

    def apply() -> None:
        if chosen := st.session_state[key]:
            page.apply_preset(chosen)

    st.segmented_control(
        label, names, format_func=lambda name: presets[name].label, key=key, on_change=apply, width="stretch"
    )


if params.weather and not params.worlds:
    with page.notices, st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(
            f"**You are in random world {params.weather}.** The charts and the map have its noise, mass and gusts."
        )
        st.button("Back to all the worlds", on_click=leave_world)
        st.button("Back to my own world", on_click=partial(leave_world, worlds=0))

page.experiments()
picture, controls = page.stage()
with picture:
    page.player(stage_of(LAB, page.run), [Action("world", visit_world)])
with controls:
    gains, world = st.columns(2, wrap=False)
    with gains:
        preset_switch("Gains", "aggressive", "robust")
        page.controls("outer_bw", "inner_bw", "inner_damping", "seed", *(["weather"] if params.weather else []))
        if params.worlds:
            st.button("Back to one world", on_click=fly, args=({"worlds": 0},), width="stretch")
        else:
            label = f"Randomise {SHOWN_WORLDS} worlds"
            st.button(label, on_click=leave_world, type="primary", width="stretch")
    with world:
        if params.worlds:
            page.controls("worlds", *RANGES)
        else:
            preset_switch("World", "ideal", "realistic")
            page.controls(*EFFECTS)
    page.toolbar()

page.metrics()
if params.worlds:
    st.caption(
        f"The time and the margins are those of your own world, with {params.motor_lag_ms:g} ms of lag and "
        f"{params.delay_ms:g} ms of delay."
    )
page.verdict()

section, tab = widgets.tabs("_sim_to_real_section", "Charts", "Explore", "Lag × delay map", "Margins and poles")
with tab:
    if section == "Charts" and params.worlds:
        plots("charts", worlds_figures(page.run.detail.survey))
    elif section == "Charts":
        page.charts(flight_figures)
    elif section == "Explore":
        show_explore(page, planar.curves)
    elif section == "Margins and poles":
        show_margins(
            page,
            "The whole loop is opened at the torque command, so it holds both the tilt and the position feedback. The "
            "delay is exact. Holding each command for 1 ms acts like 0.5 ms more, which is not counted here.",
        )
    else:
        if (without := LAB.run(page.state.settings | NO_LAG)).verdict.level == "bad":
            st.info(f"This world fails even with no lag and no delay, which reddens the map. {without.verdict.text}")
        page.figures("map", [patiently(lambda: map_figure(page.run), "ql-progress-map")], fly_point)
        st.caption(
            f"Each point is a whole flight, with {params.noise:g}× noise, a mass error of {params.mass_error_pct:g} % "
            f"and gusts of {params.gust:g} N. Click one to fly it. The dashed line is "
            "where the margin reaches zero. Just past it, the rotors' limits can keep a wobble small enough to pass. "
            "The box holds the ranges of the random worlds."
        )

page.how_it_works(
    planar.EQUATIONS
    + r"""
Here the height loop is fixed at $\omega_z$ = 3 rad/s.

**Reality** adds five things. Each rotor's thrust lags its command by the time constant $\tau$. Each measurement is
late by $T$, and noisy. The true mass and inertia are $k$ times what the controller assumes. And $F_\text{wind}$ is a
random gust that stays alike for about 1 s.

$$
\tau\dot F_i = F_{i,\text{cmd}} - F_i
$$

**The whole loop** near hover, opened at the torque command, is $L(s)$. At the frequency $\omega$, lag costs
$\arctan\omega\tau$ of phase and delay costs $\omega T$. So a faster loop pays more for both.

$$
L(s) = \left(2\zeta_i\omega_i s + \omega_i^2 + \omega_i^2\,\frac{2\omega_o s + \omega_o^2}{k\,s^2}\right)
\frac{e^{-sT}}{k\,s^2(\tau s + 1)}
$$

**A flight is good** if it never crashes and, from 4 s to 8 s, stays within 0.2 m of $x$ = 2 m and tilts less than 15°.

**Assumed.** There is no drag, no filter and no estimator. Both rotors are alike. The craft is drawn larger than life.
""",
)
