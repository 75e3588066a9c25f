"""Lab 2: a PID on one axis."""

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.charts.altitude import HEIGHT, TERMS, THRUST
from quadlab.charts.figure import time_figure
from quadlab.labs.altitude import LAB
from quadlab.ui import site, widgets
from quadlab.ui.explore import show_explore
from quadlab.ui.lab_page import LabPage
from quadlab.ui.margins import show_margins
from quadlab.ui.player import Action
from quadlab.ui.stages import stage_of

TIME_TO_RECOVER_S = 12

site.enter(__file__)
page = LabPage(LAB)

page.experiments()
picture, controls = page.stage()
with picture:
    payload = Action(
        "payload", page.at_playhead("payload_at", TIME_TO_RECOVER_S, toggles=True), "Add or drop payload", "P"
    )
    page.player(stage_of(LAB, page.run), [payload])
with controls:
    page.preset_buttons()
    group, tab = widgets.tabs("_altitude_controls", "Controller", "Craft and sensor", "Flight")
    with tab:
        if group == "Controller":
            page.controls("kp", "ki", "kd")
            with st.container(horizontal=True):
                page.controls("feed_forward", "anti_windup")
        elif group == "Craft and sensor":
            page.controls("mass", "thrust_max", "motor_lag_ms", "rate_hz", "noise")
        else:
            page.controls("target", "payload_at", "duration", "seed")
    page.toolbar()

page.metrics()
page.verdict()

section, tab = widgets.tabs("_altitude_section", "Charts", "Explore", "Margins and poles")
with tab:
    if section == "Charts":
        page.panels((TERMS, THRUST))
    elif section == "Explore":
        show_explore(page, lambda run: [time_figure(HEIGHT, run)])
    else:
        show_margins(
            page,
            "The loop is opened at the thrust command, with the mass at the end of the flight. The delay of sampling "
            "and holding is counted exactly: lower the control rate and watch the phase fall.",
        )

page.how_it_works(
    r"""
**The craft** has the height $z$ and the mass $m$, to which the payload adds 0.4 kg. Thrust $T$ lifts it. Its weight
$mg$ and drag, with $c$ = 0.15 N·s/m, hold it back. The rotors can only push, up to $T_\text{max}$.

$$
m\ddot z = T - mg - c\dot z \qquad 0 \le T \le T_\text{max}
$$

**The controller** reads the height $z_k$ at the rate $f$, and holds its command until the next reading. The error is
$e = z_\text{target} - z_k$. The feed-forward $F\!F$ is the weight of the empty craft.

$$
T_\text{cmd} = F\!F + K_p e + K_i\!\int\! e\,dt - K_d\,(z_k - z_{k-1})\,f
$$

D acts on the measured height, not on the error, so a new target gives no kick. Anti-windup stops the integral while
the thrust is at a limit and the error asks for more of the same.

**At rest** the thrust equals the weight. With $K_i = 0$, that leaves the error $e_\infty$. With $K_i > 0$, the integral
stops changing only at $e = 0$. Sensor noise of $\sigma$ = 2 cm gives the D term the noise $\sigma_D$.

$$
e_\infty = \frac{mg - F\!F}{K_p} \qquad \sigma_D = K_d\,\sigma\sqrt2\,f
$$

**Assumed.** The craft stays level. Its thrust follows the command with the motor lag $\tau$, as
$\tau\dot T = T_\text{cmd} - T$, or at once if that is 0. It starts at rest on the ground, which stops it without a
bounce. The payload joins at the craft's own speed. The D term has no filter.
""",
)
