"""Lab 5: sensor fusion."""

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.charts.fusion import panels, sweep_figures
from quadlab.labs.fusion import LAB
from quadlab.labs.fusion.honesty import SEEDS
from quadlab.labs.fusion.params import DROPOUT_S
from quadlab.ui import site, widgets
from quadlab.ui.explore import show_explore
from quadlab.ui.lab_page import LabPage
from quadlab.ui.player import Action
from quadlab.ui.stages import stage_of
from quadlab.ui.waiting import patiently

IN_THE_LOOP = "vehicle=arena&duration=25&estimator=true&gps_dropout_at=8"

site.enter(__file__)
page = LabPage(LAB)

page.experiments()
picture, controls = page.stage()
with picture:
    actions = [
        Action("dropout", page.at_playhead("dropout_at", 2 * DROPOUT_S), "Cut GPS", "D"),
        Action("reset", page.at_playhead("reset_at", DROPOUT_S), "Reset dead reckoning", "R"),
    ]
    page.player(stage_of(LAB, page.run), actions)
with controls:
    group, tab = widgets.tabs("_fusion_controls", "Sensors and filter", "Flight")
    with tab:
        if group == "Flight":
            page.controls("duration", "seed", "dropout_at", "reset_at")
        else:
            page.in_pairs(
                "gps_noise", "assumed_gps_noise", "gps_rate_hz", "gps_latency_ms", "accel_bias", "accel_noise"
            )
            page.controls("compensate_latency")
    page.toolbar()
    st.caption(
        "These errors can be known only in a simulation, which has the ground truth. A real drone has nothing but its "
        "filter's own claim."
    )

page.metrics()
page.verdict()

section, tab = widgets.tabs("_fusion_section", "Errors over time", "Explore", "Sweep the assumed σ")
with tab:
    if section == "Errors over time":
        page.panels(panels(page.run))
    elif section == "Explore":
        show_explore(page)
    else:
        page.figures("sweep", patiently(lambda: sweep_figures(page.run), "ql-progress-sweep"))
        st.caption(
            f"Each point is the mean of {SEEDS} flights with different noise. The filter is honest where the solid "
            "line meets the dashed one. To the left it is overconfident, and to the right it is too cautious. "
            "The lowest error is near the true σ, but the dip is so shallow that luck can move it a little."
        )

st.markdown("Here the filter only watches. In the arena, one like it flies the craft, which knows nothing else.")
site.page_link("arena", "Fly on an estimate, and cut the GPS", IN_THE_LOOP, icon=":material/flight_takeoff:")

page.how_it_works(
    r"""
**The flight** is a figure eight, $x = 20 \sin 0.2t$ and $y = 10 \sin 0.4t$, in metres at the time $t$. Both axes are
treated alike, so the rest is for one axis, with position $p$, velocity $v$ and acceleration $a$.

**The sensors.** The accelerometer reads $a_m$ every $\Delta t$ = 1 ms. It has a bias $b$ and white noise $n$ of
deviation $\sigma_a$. A GPS fix $z$ is late by the latency $L$, and has white noise $w$.

$$
a_m = a + b + n \qquad z(t) = p(t - L) + w
$$

The bias starts at the value that you set. It then drifts by $\sigma_b$ = 0.003 m/s² per $\sqrt{\text{s}}$, and the
drift fades over 200 s.

**GPS only** holds the last fix. **Dead reckoning** integrates $a_m$ twice. A steady bias then gives an error of
$\tfrac12 b t^2$, where $t$ counts from the last reset.

**The Kalman filter** keeps an estimate $\hat s = (\hat p, \hat v, \hat b)$ and its covariance $P$, which says how
unsure it is. Each accelerometer sample *predicts*, and $P$ grows.

$$
\hat s \leftarrow F\hat s + G\,a_m \qquad P \leftarrow F P F^\top + Q
$$
$$
F = \begin{bmatrix} 1 & \Delta t & -\tfrac12\Delta t^2 \\ 0 & 1 & -\Delta t \\ 0 & 0 & 1 \end{bmatrix} \quad
G = \begin{bmatrix} \tfrac12\Delta t^2 \\ \Delta t \\ 0 \end{bmatrix}
$$
$$
Q = \sigma_a^2\,G G^\top + \operatorname{diag}(0,\ 0,\ \sigma_b^2\,\Delta t)
$$

Each fix *corrects*, and $P$ shrinks. $H = (1, 0, 0)$ picks out the position, and $R$ is the assumed $\sigma$ squared.
The gain $K$ is large when the filter doubts itself more than it doubts GPS.

$$
K = \frac{P H^\top}{H P H^\top + R}
$$
$$
\hat s \leftarrow \hat s + K\,(z - \hat p) \qquad P \leftarrow P - K H P
$$

**Latency compensation** goes back to the time $t - L$, corrects there, and predicts on to now.

**The ellipse** has the radius $2\sqrt{P_{11}}$. Here it is a circle, because both axes have the same sensors. In two
dimensions an honest 2σ ellipse holds the truth $1 - e^{-2}$ = 86 % of the time, not 95 %.

**Assumed.** The attitude is known exactly, so the accelerometer reads in the world frame, without gravity. The filter
knows $\sigma_a$, $\sigma_b$ and $L$. Every estimate starts from the true position and velocity. GPS errors are
independent from fix to fix. Real ones wander slowly, so averaging helps less than it does here.
""",
)
