"""The Margins and poles tab: each loop's margins as a table, with the Bode plot or the poles of one."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from quadlab.analysis.margins import Margins, OpenLoop
from quadlab.base.result import NO_VALUE, Metric, Run
from quadlab.charts.bode import bode_figure
from quadlab.ui.browser import plots
from quadlab.ui.lab_page import LabPage
from quadlab.ui.poles import menu, show_poles
from quadlab.ui.widgets import table

Loops = Mapping[str, OpenLoop]

HEADER = ["Phase margin", "Gain margin", "Delay margin", "Crossover"]
_BODE, _POLES = "Bode plot", "Poles"


def margin_cells(margins: Margins) -> list[str]:
    """One loop's entries under HEADER."""
    phase = margins.phase_text
    if not margins.stable and margins.phase_margin_deg is not None:
        phase = f"{Metric('', '°', 0).show(margins.phase_margin_deg)}, {phase}"
    gains = [(sign, db) for sign, db in (("+", margins.gain_margin_db), ("−", margins.low_gain_margin_db)) if db]
    return [
        phase,
        " / ".join(f"{sign}{db:.0f}" for sign, db in gains) + " dB" if gains else NO_VALUE,
        Metric("", "ms", 1 if abs(margins.delay_margin_ms or 0) < 20 else 0).show(margins.delay_margin_ms),
        Metric("", "rad/s", 1 if (margins.crossover_rad_s or 0) < 20 else 0).show(margins.crossover_rad_s),
    ]


def show_margins(
    page: LabPage,
    note: str,
    loops_of: Callable[[Run], Loops] = lambda run: run.detail.loops,
    listed: Loops | None = None,
    first: str = "",
) -> None:
    """The table holds the `listed` loops, or else all. The plot opens on the loop named `first`, or else the first."""
    loops, lab = loops_of(page.run), page.lab.name
    with (menus := st.container(horizontal=True, vertical_alignment="bottom")):
        form: dict[str, Any] = {"key": "_loop_view", "persist_state": "session", "label_visibility": "collapsed"}
        view = st.segmented_control("Plot", [_BODE, _POLES], default=_BODE, required=True, **form)
        name = menu("Loop", {one: loop.label for one, loop in loops.items()}, f"_loop:{lab}", first)
    left, right = st.columns(2, gap="medium")
    if view == _POLES:  # A locus closes the loop many times over, so it is only worked out when it is asked for.
        show_poles(page, name, loops[name], menus=menus, words=left, plot=right)
    else:
        with right:
            plots(f"bode-{lab}", [bode_figure(loops[name], loops_of(page.pinned).get(name) if page.pinned else None)])
    with left:
        table(["Loop", *HEADER], [[loop.label, *margin_cells(loop.margins)] for loop in (listed or loops).values()])
        st.caption(
            "A margin is how much more lag, gain or delay a loop bears before it oscillates without end. "
            f"Aim for 45° and 6 dB. {note}"
        )
