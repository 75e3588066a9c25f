"""Loops' margins as a table, with the Bode plot of one of them."""

from collections.abc import Mapping

import streamlit as st

from quadlab.analysis.margins import Margins, OpenLoop
from quadlab.base.result import NO_VALUE, Metric
from quadlab.charts.bode import bode_figure
from quadlab.ui.browser import plots
from quadlab.ui.lab_page import LabPage
from quadlab.ui.widgets import table

HEADER = ["Phase margin", "Gain margin", "Delay margin", "Crossover"]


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
    key: str, loops: Mapping[str, OpenLoop], pinned: Mapping[str, OpenLoop] | None = None, note: str = ""
) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        table(["Loop", *HEADER], [[loop.label, *margin_cells(loop.margins)] for loop in loops.values()])
        st.caption(
            "A margin is how much more lag, gain or delay a loop bears before it oscillates without end. "
            f"Aim for 45° and 6 dB. {note}"
        )
    with right:
        names = list(loops)
        name = names[0]
        if len(names) > 1:
            name = st.selectbox(
                "Bode plot of",
                names,
                format_func=lambda one: loops[one].label,
                key=f"_bode:{key}",
                persist_state="session",
            )
        plots(f"bode-{key}", [bode_figure(loops[name], (pinned or {}).get(name))])


def show_lab_margins(page: LabPage, note: str) -> None:
    """Show the margins of a lab whose runs keep their loops in `detail.loops`."""
    show_margins(page.lab.name, page.run.detail.loops, page.pinned.detail.loops if page.pinned else None, note)
