"""Lab 3: position through tilt."""

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.charts.planar import PANELS
from quadlab.labs.cascade import LAB
from quadlab.labs.cascade.params import retargeted
from quadlab.ui import planar, site, widgets
from quadlab.ui.browser import Message
from quadlab.ui.explore import show_explore
from quadlab.ui.lab_page import LabPage, show_badge
from quadlab.ui.margins import show_margins
from quadlab.ui.player import Action
from quadlab.ui.stages import stage_of

site.enter(__file__)
page = LabPage(LAB)


def set_target(click: Message) -> None:
    params, time = page.state.latest, click["time"]
    later = any(at > time for at, _, _ in params.moves)
    page.act(retargeted(params, time, click["x"], click["y"]), time, drops=later)


page.experiments()
picture, controls = page.stage()
with picture:
    page.player(stage_of(LAB, page.run), [Action("target", set_target)])
with controls:
    page.preset_buttons()
    group, tab = widgets.tabs("_cascade_controls", "Loops and wind", "Flight")
    with tab:
        if group == "Flight":
            page.controls("target_x", "target_z", "moves", "duration")
        else:
            page.controls("outer_bw")
            page.controls("inner_bw", disabled=page.params.fully_actuated)
            with st.container(horizontal=True, vertical_alignment="center", key="ql-verdict-loops"):
                show_badge(page.run.detail.badge)
                if not page.params.fully_actuated:
                    st.markdown(f"ωi / ωo = **{page.run.metrics['bandwidth_ratio']:.3g}**")
            page.controls("wind", "fully_actuated")
    page.toolbar()

page.metrics()
page.verdict()

section, tab = widgets.tabs("_cascade_section", "Charts", "Explore", "Margins and poles")
with tab:
    if section == "Charts":
        page.panels(PANELS)
    elif section == "Explore":
        show_explore(page)
    else:
        show_margins(
            page,
            "The position loop is opened at the wanted tilt, with the tilt loop closed inside it. Its phase margin "
            "depends only on ωi / ωo. The delay margin is for an exact delay, $e^{-sT}$.",
        )

page.how_it_works(
    planar.EQUATIONS
    + r"""
Here $\zeta_i = 1$, and the height loop is as fast as the x loop: $\omega_z = \omega_o$.

**The position loop** near hover is $L(s)$. Its second factor is the tilt loop, which the position loop hopes is 1. The
closed loop is stable only if $\omega_i > 2\omega_o$.

$$
L(s) = \frac{2\omega_o s + \omega_o^2}{s^2}\cdot\frac{\omega_i^2}{(s + \omega_i)^2}
$$

**In a steady wind** the craft rests at the tilt $\theta_\infty$, a distance $\Delta x$ downwind of the target.

$$
\tan\theta_\infty = \frac{F_\text{wind}}{mg} \qquad \Delta x = \frac{F_\text{wind}}{m\,\omega_o^2}
$$

**Assumed.** Sensors are perfect, rotors answer at once, and there is no drag. Lab 6 takes the first two away. A fully
actuated craft gets the force $m(a_x,\ g + a_z)$ directly, with no limit. The craft is drawn larger than life.
""",
)
