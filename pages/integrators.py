"""Lab 1: integrators."""

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.charts import integrators as charts
from quadlab.labs.integrators import LAB, theory
from quadlab.labs.integrators.simulate import NAMES, attitude_badge
from quadlab.ui import site, widgets
from quadlab.ui.browser import plots
from quadlab.ui.explore import show_explore
from quadlab.ui.lab_page import LabPage, show_badge
from quadlab.ui.stages import stage_of

QUESTIONS = """
**Why does running faster than real time matter?** Because one flight is seldom enough. Testing a tune in 1,000 worlds
of 10 s each takes almost three hours in real time, and ten seconds at 1,000×. Searching for gains, or training a
policy by reinforcement learning, takes many thousands of such tests. So people run headless, and take the longest step
that is still accurate. The exception is a simulator with a pilot or real hardware in the loop: that must keep to 1×,
and never fall below it.

**Which method do physics engines use?** Mostly semi-implicit Euler. It costs one evaluation of the forces a step, does
not pump energy into a spring, and copes with the sudden changes of speed that contacts bring. RK4 pays off where
forces are smooth, as in free flight.

| Engine | Method |
|---|---|
| Box2D, Bullet (and so PyBullet), DART (Gazebo's default) | Semi-implicit Euler |
| MuJoCo | Semi-implicit Euler by default. RK4 and two implicit methods can be chosen. |
| RotorPy | SciPy's adaptive Runge–Kutta 4(5) |
| quadlab's other labs | RK4 |
"""

site.enter(__file__)
page = LabPage(LAB)
params = page.params


def show_charts() -> None:
    page.charts(lambda run: [*charts.oscillator_figures(run), *charts.attitude_figures(run)])
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(f"**All three methods at {params.dt_ms:g} ms**")
        energy = LAB.metrics["energy_ratio"].show
        rows = [
            [
                NAMES[method],
                energy(outcome.energy[-1]),
                energy(float(theory.energy_after(method, params.dt, len(outcome.energy) - 1))),
                "stable" if outcome.stable else "unstable",
                f"{theory.step_limit_ms(method):.1f} ms",
            ]
            for method, outcome in page.run.detail.items()
        ]
        widgets.table(["Method", "Energy at the end", "Predicted", "Attitude loop", "Step limit"], rows)
        st.caption("Real engines step at 1 to 4 ms. Gazebo's default is 1 ms, and PX4's Gazebo worlds use 4 ms.")
    with right:
        plots("speed", [charts.speed_figure(page.run)])


page.experiments()
picture, controls = page.stage()
with picture:
    page.player(stage_of(LAB, page.run))
with controls:
    group, tab = widgets.tabs("_integrators_controls", "Method and step", "Computer")
    with tab:
        if group == "Computer":
            st.caption("These costs set the real-time factor, not the physics.")
            page.controls("physics_ms", "render_ms", "render_hz", "headless")
        else:
            page.controls("method", "dt_ms", "periods")
    with st.container(key="ql-verdict-badges"):
        show_badge(attitude_badge(params, page.run.detail[params.method]))
    page.toolbar()

page.metrics()
page.verdict()

section, tab = widgets.tabs("_integrators_section", "Charts", "Explore")
with tab:
    if section == "Charts":
        show_charts()
    else:
        show_explore(page)

page.how_it_works(
    r"""
**The spring** has position $x$, speed $v$ and natural frequency $\omega = 2\pi$ rad/s. It starts at $x = 1$ m, at rest.
Its energy per kilogram, $E$, should stay at its first value $E_0$. So in the phase portrait, which plots $v/\omega$
against $x$, it should run round a circle.

$$
\ddot x = -\omega^2 x \qquad E = \tfrac12 v^2 + \tfrac12 \omega^2 x^2
$$

**Explicit Euler** goes from step $k$ to step $k+1$ with the old speed and the old acceleration $a_k$. The time step is
$\Delta t$. Each step multiplies $E$ by $1 + h^2$, where $h = \omega\,\Delta t$.

$$
v_{k+1} = v_k + a_k\,\Delta t \qquad x_{k+1} = x_k + v_k\,\Delta t
$$

**Semi-implicit Euler** moves with the new speed. $E/E_0$ stays between $1/(1 + h/2)$ and $1/(1 - h/2)$.

$$
v_{k+1} = v_k + a_k\,\Delta t \qquad x_{k+1} = x_k + v_{k+1}\,\Delta t
$$

**RK4** finds four slopes of the state $s = (x, v)$: $d_1$ at the start, $d_2$ and $d_3$ at the middle, and $d_4$ at the
end. Each step multiplies $E$ by $1 - h^6/72 + h^8/576$.

$$
s_{k+1} = s_k + \tfrac16\,(d_1 + 2d_2 + 2d_3 + d_4)\,\Delta t
$$

**The attitude loop** turns a drone of inertia $I$ = 0.01 kg·m² from level to $\theta_\text{ref}$ = 20°. Its tilt is
$\theta$ and the torque is $u$.

$$
\ddot\theta = u/I \qquad u = I\left(625\,(\theta_\text{ref} - \theta) - 25\,\dot\theta\right)
$$

The controller runs at 250 Hz and holds its output. If $\Delta t$ is over 4 ms, it can run only once a step. This is
called lockstep. The loop is simulated for 4 s, which the picture repeats. It counts as unstable if its error is larger
in the fourth second than in the third, and a longer run shows that it does not die away.

**The real-time factor** is simulated time over clock time. A step costs $c_\text{step}$ and a frame costs
$c_\text{frame}$. There are $f$ frames a second. Headless, the second term goes.

$$
\text{RTF} = \frac{1}{c_\text{step}/\Delta t + c_\text{frame}\,f}
$$

**Assumed.** The spring has no friction. The rotors have no limit and no lag. Physics and rendering take turns on one
processor. The costs are the ones that you set: they are not measured, and do not change with the method.
""",
    QUESTIONS,
)
