"""The arena."""

from collections.abc import Callable

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.charts.arena import panels
from quadlab.labs.arena import LAB
from quadlab.labs.arena.accuracy import TUMBLE_S, measure_accuracy
from quadlab.labs.arena.params import MOST_WORK_ON_SITE, ArenaParams
from quadlab.ui import craft, craft_menu, internals, site, widgets
from quadlab.ui.arena import comparison, downloads, robustness, stage, tuner, vehicle
from quadlab.ui.experiments import lit_setup
from quadlab.ui.explore import show_explore
from quadlab.ui.lab_page import LabPage, show_title
from quadlab.ui.margins import show_margins
from quadlab.ui.waiting import taking_turns

site.enter(__file__)


def open_page() -> LabPage:
    def check(params: ArenaParams) -> None:
        params.check(MOST_WORK_ON_SITE)

    return LabPage(LAB, check, unpinned=("worlds", "compare"), begin=False, sharing=craft.tune_sharing(ArenaParams))


def frame_of(page: LabPage) -> object:
    """All that the parts outside the fragment depend on."""
    return page.params.vehicle, page.state.pinned is None, page.state.last_replaced, lit_setup(LAB, page.state)


# A slider reruns this part alone, which is what lets one small server keep up with a whole class. A restarted server
# does not know the fragment, but a browser that holds one with a timer asks for a whole run when it reconnects.
@st.fragment(run_every=86_400)
@taking_turns()
@internals.sent_together()
def flight() -> None:
    now = open_page()
    if frame_of(now) != drawn_frame:
        st.rerun()
    with top:
        now.begin()
    tuner.tune_if_asked(now.state, now.notices)
    robustness.show_replay_note(now)
    with now.notices:
        craft_menu.show_offer(now.state)
    with picture:
        stage.show_flight(now, group)
    stage.CONTROLS[group](now)
    with results:
        now.metrics()
        now.verdict()
    if gains_menu.open:
        with gains_menu:
            downloads.show_downloads(now)
    with section_tab:
        SECTIONS[section](now)


def show_charts(page: LabPage) -> None:
    # Unless the attitude controls are open, the position is the curve under the picture.
    page.panels(panels(page.run)[0 if st.session_state.get("_arena_controls") == "Attitude" else 1 :])
    comparison.show_comparison(page)


def show_loops(page: LabPage) -> None:
    show_margins(
        page,
        "Each loop is opened at hover, on all motors, with those inside it closed. One around an unstable loop has no "
        "margin. All loops share the motors' delay, so the spare delay above is less than any one loop's own.",
        lambda run: run.detail.analysis.every_loop,
        page.run.detail.analysis.loops,
        "altitude",
    )


def show_tuning(page: LabPage) -> None:
    tuner.show_tuner(page.state)
    robustness.show_worlds(page)


SECTIONS: dict[str, Callable[[LabPage], None]] = {
    "Charts": show_charts,
    "Explore": show_explore,
    "Margins and poles": show_loops,
    "Tuner and robustness": show_tuning,
    "Vehicle": vehicle.show_vehicle,
}

page = open_page()
show_title(LAB)
top = st.container(key="ql-notices-top")
page.experiments()
drawn_frame = frame_of(page)
picture, controls = page.stage()
with controls:
    with st.container(horizontal=True, key="ql-menus"):
        craft_menu.show_menu(page.state, teaches=True)
        page.presets()
    group, group_tab = widgets.tabs("_arena_controls", *stage.CONTROLS)
    with st.container(horizontal=True, wrap=False):
        tuner.tune_button()
        gains_menu = downloads.gains_menu()
    page.toolbar()
results = st.container()
section, section_tab = widgets.tabs("_arena_section", *SECTIONS)
with group_tab:
    flight()


def questions() -> None:
    accuracy = measure_accuracy()
    st.markdown(f"""
**How do I tune it?** Work from the inside out: rates, then angles, then position. Keep each loop about three times
slower than the one inside it. For altitude and position, pick a speed ω and start from Kp = ω² and Kd = 2ζω, with ζ
near 0.9. Then add a small Ki. Do not raise Kp alone "until it oscillates": with no Kd this plant overshoots by about
100 % whatever Kp is.

**How do I tune the MPC?** Tune the attitude loops first, since it flies through them. Only the ratios of the weights
count, so leave Q position alone and move R: a smaller R is quicker and tilts harder. Away from its limits it acts like
a PD with Kp ≈ √(Q position / R), so dividing R by 16 doubles its speed. Raise Q velocity if it overshoots. Make the
horizon longer than the time that it needs to brake from full speed, or it will see the floor too late. Then check the
margins, and keep 45°.

**Why quaternions?** Roll, pitch and yaw angles break down when the nose points straight up: two of them then turn about
the same axis, and their rates become infinite. A quaternion has no such point. Angles here are for display only.

**How do the PID and the MPC blend?** Each asks for an acceleration, and the command is (1 − authority) × PID +
authority × MPC. The LQR blends the same way, on height only. The attitude and rate loops below them stay the same.

**What does a crash do?** The craft bounces with 20 % of its vertical speed and keeps 60 % of its level speed. The
motors stop for 0.8 s and the integrators are cleared. Then it tries again, unless it has lost a motor. A real craft
would need repairs first.

**What happens when a motor stops?** Its rotor runs down with the motor's lag. A controller that is told mixes for the
motors that are left. One that is not keeps its mixer, and its integrators must find the new balance. It keeps raising
the dead motor's command, so, like ArduPilot, it stops a motor that it overworks from holding the others back. If the
craft spins faster than the 2,000°/s that a gyro can read, it cuts its motors.

**How accurate is RK4?** Measured just now on a freely tumbling craft, its order is **{accuracy.order:.2f}**: half the
step gives 1/{2**accuracy.order:.0f} of the error. At 250 Hz the energy drifts by **{accuracy.energy_drift_pct:.8f} %**
in {TUMBLE_S:.0f} s. Explicit Euler would not damp the motion, as is often said. It adds energy at every step.
""")


page.how_it_works(
    r"""
**The body.** Position $p$ and velocity $v$ are in the world, with $\hat z$ up. The quaternion $q$ gives the rotation
$R(q)$. The body rates $\omega$, the inertia $I$ and the torque $\tau$ are about the forward, left and up axes.

$$
m\dot v = R(q)\,T\hat z - mg\hat z + F_\text{air} + F_\text{gust}
$$
$$
\dot q = \tfrac12\, q \otimes (0, \omega) \qquad I\dot\omega = \tau - \omega \times I\omega
$$

**The air** meets the body at $u$, its velocity less the wind's, in its own axes. The rotors drag in proportion to their
speeds, and the frame to the square of $u$. The teaching quad has only a linear drag, of 0.1 /s.

$$
F_\text{air} = -R(q)\left(K\,u \textstyle\sum_i \Omega_i + C\,u\,\lVert u\rVert\right)
$$

**The motors.** Each rotor's speed $\Omega_i$ follows its command with the lag $\tau_m$, and gives the thrust $f_i$. The
mixer turns the total thrust $T$ and the torque into a command for each. Speeding up a rotor of inertia $J_r$ also
twists the frame, by $J_r\dot\Omega_i$.

$$
\tau_m\dot\Omega_i = \Omega_{i,\text{cmd}} - \Omega_i \qquad f_i = k\,\Omega_i^2
$$

**The cascade.** The position error $e$ gives an acceleration $a$, and that gives the thrust and the wanted attitude.
The error quaternion $q_e$ gives wanted rates, and the rate error $e_\omega$ gives the torque. $\theta$ is the tilt.

$$
a = K_p e + K_i\!\int\! e\,dt + K_d\dot e \qquad T = \frac{m\,(g + a_z)}{\cos\theta}
$$
$$
\omega_\text{wanted} = 2K_\text{angle}\operatorname{vec}(q_e)
\qquad \tau = I\left(k_p e_\omega + k_i\!\int\! e_\omega\,dt - k_d\dot\omega\right)
$$

An integrator holds while its output is at a limit, and counts at most 0.25 m of position error.

**The LQR and the MPC** minimise $J$, where $x$ is the error in position and speed, $u$ the acceleration, and $Q$ and
$R$ your weights. The MPC does so 50 times a second, within its limits, and learns any steady force as it goes.

$$
J = \sum \left(x^\top Q\,x + u^\top R\,u\right)\Delta t
$$

**The estimator** turns its attitude by the gyro, and adds up the accelerometer to a velocity and a position. Five
times a second it compares a late GPS fix with what it believed at that moment, and corrects its position, velocity,
tilt and gyro bias by fixed Kalman gains, as in lab 5. A barometer holds its height, and a compass its heading.

**Assumed.** The frame is rigid, and the air gives no torque. Without the estimator, the controller reads its position
and attitude directly. There is no ground effect, battery sag or propeller wash.
""",
    questions,
)
