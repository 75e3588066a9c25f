"""Lab 4: the mixer."""

from collections.abc import Iterable

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.charts.mixer import sweep_figures
from quadlab.labs.mixer import LAB
from quadlab.labs.mixer.params import AIR_MODES, STRATEGIES
from quadlab.labs.mixer.simulate import AXES
from quadlab.ui import site, widgets
from quadlab.ui.browser import Message
from quadlab.ui.explore import show_explore
from quadlab.ui.lab_page import LabPage
from quadlab.ui.player import Action
from quadlab.ui.stages import stage_of

LABELS = [f"{axis.label} ({axis.unit})" for axis in AXES.values()]

site.enter(__file__)
page = LabPage(LAB)
params, motors, achieved = page.params, page.run.metrics["motors"], page.run.metrics["achieved"]
craft = params.craft


def set_torque(click: Message) -> None:
    page.state.update({"roll": round(click["x"], 2), "pitch": round(click["y"], 2)})


def cells(wrench: Iterable[float]) -> list[str]:
    return [axis._replace(unit="").show(round(value, 9)) for axis, value in zip(AXES.values(), wrench, strict=True)]


def matrix(rows: Iterable[Iterable[float]], decimals: int) -> str:
    lines = (" & ".join(f"{round(value, decimals) + 0.0:g}" for value in row) for row in rows)
    return r"\begin{bmatrix*}[r]" + r" \\ ".join(lines) + r"\end{bmatrix*}"


page.experiments()
picture, controls = page.stage()
with picture:
    page.player(stage_of(LAB, page.run), [Action("torque", set_torque)])
with controls:
    page.in_pairs("thrust", "roll", "pitch", "yaw", "frame", "dead_motor")
    page.preset_buttons()
    page.controls("strategy")
    page.controls("air_mode", disabled=params.strategy != "px4")
    st.caption("Click in the torque plot to set roll and pitch.")
    page.toolbar()

page.metrics()
page.verdict()

section, tab = widgets.tabs("_mixer_section", "This mix", "Explore", "Compare the strategies")
with tab:
    if section == "This mix":
        left, right = st.columns([4, len(motors)], gap="medium", vertical_alignment="center")
        with left:
            misses = [got - want for got, want in zip(achieved, params.command, strict=True)]
            columns = {"Commanded": params.command, "Achieved": achieved, "Error": misses}
            if page.pinned:
                columns["Pinned"] = page.pinned.metrics["achieved"]
            rows = zip(LABELS, *map(cells, columns.values()), strict=True)
            widgets.table(["", *columns], [list(row) for row in rows])
        with right, st.container(key="ql-wide-maths"):
            st.latex(
                rf"\underbrace{{{matrix(zip(achieved), 3)}}}_\text{{achieved}} = "
                rf"\underbrace{{{matrix(craft.matrix, 3)}}}_B"
                rf"\underbrace{{{matrix(zip(motors), 2)}}}_\text{{M1 to M{len(motors)}}}"
            )
    elif section == "Explore":
        show_explore(page)
    else:
        ways = {STRATEGIES[name]: (name, "0") for name in ("clip", "prioritised")}
        ways |= {f"PX4, air mode {mode}": ("px4", mode) for mode in AIR_MODES}
        results = {label: craft.effect(craft.mix(params.command, *way)) for label, way in ways.items()}
        widgets.table(
            ["", *LABELS],
            [[label, *cells(wrench)] for label, wrench in {"Commanded": params.command, **results}.items()],
        )
        st.caption(f"Below, your torques are held while the thrust is swept. PX4 is in air mode {params.air_mode}.")
        page.figures("sweep", sweep_figures(page.run))

page.how_it_works(
    r"""
**The frames** are numbered as on PX4 and ArduPilot. The $x$ axis points forward, $y$ right and $z$ down. Motor $i$
gives the thrust $f_i$, from 0 to 8 N. Together they give the thrust $T$ and the roll, pitch and yaw torques $\tau_x$,
$\tau_y$ and $\tau_z$. Each motor has a column of $B$, which for a quad X is:

$$
\begin{bmatrix} T \\ \tau_x \\ \tau_y \\ \tau_z \end{bmatrix} =
\underbrace{\begin{bmatrix*}[r] 1 & 1 & 1 & 1 \\ -d & d & d & -d \\ d & -d & d & -d \\
\kappa & \kappa & -\kappa & -\kappa \end{bmatrix*}}_B
\begin{bmatrix} f_1 \\ f_2 \\ f_3 \\ f_4 \end{bmatrix}
$$

Each arm is $l$ = 0.25 m long, so each rotor is $d = l/\sqrt2$ from the roll and pitch axes. Air drag on a rotor twists
the frame against its spin, by $\kappa$ = 0.016 N·m for each newton of thrust. The craft's mass is 1.5 kg. The thin
line on each motor's bar marks hover. An X8 and a Y6 have their rotors in pairs, one above the other, and each gives 15
% less thrust for the same torque. A dead motor's column is zero.

**The mixer** works backwards, from the command to the motors. Four motors have one answer. More have many, and the
pseudo-inverse $B^+$ picks the one with the least sum of squares. If all its thrusts lie in range, it is done.

$$
f = B^+\,[\,T,\ \tau_x,\ \tau_y,\ \tau_z\,]^\top
$$

The green region is what any mix at all could give. Outside it, something must give way. With more than four motors,
these strategies give way a little sooner.

- **Clip** cuts each motor off at its limit. That can spoil all four commands at once.
- **Prioritised** keeps roll and pitch, and shrinks them together only if they need more than the whole motor range. It
  then moves the thrust by the least that makes them fit. Last, it adds as much yaw as still fits.
- **PX4** slides all the motors along one command at a time until they fit. With air mode off (0) it may lower the
  thrust but never raises it, so at low throttle it loses roll and pitch. Air mode 1 raises the thrust to keep them.
  Both add yaw last, and may give up 15 % of full thrust for it. Air mode 2 moves the thrust for yaw as well.

**Assumed.** The motors are alike and answer at once. They cannot run backwards. Drag torque is proportional to
thrust. The centre of mass is at the centre of the frame.
""",
)
