"""A loop's closed-loop poles, their locus, and the loop as a script."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from quadlab.analysis.margins import OpenLoop
from quadlab.analysis.scripts import matlab_script, python_script
from quadlab.base.links import link
from quadlab.base.result import Metric
from quadlab.charts.poles import locus_figure
from quadlab.labs.poles import Mode, loop_gains, root_locus, visible_modes
from quadlab.ui import internals, site, widgets
from quadlab.ui.browser import Message, plots
from quadlab.ui.lab_page import LabPage
from quadlab.ui.waiting import patiently

HEADER = ["Pole (1/s)", "Damping ζ", "Frequency ωn", "What it does"]


def show_poles(page: LabPage, name: str, loop: OpenLoop, *, menus: Any, words: Any, plot: Any) -> None:
    """Adds a menu, a table and a plot to those three containers."""
    internals.stop_holding()
    lab, declared = page.lab, page.params.declared()
    with menus:
        gains = {one: declared[one].label for one in loop_gains(lab, page.params, name)}
        gain = menu("Locus as this moves", gains, f"_locus:{lab.name}:{name}")
    with words:
        open_loop, crossover = lab.open_loop(page.params, name), loop.margins.crossover_rad_s
        poles = open_loop.closed_loop_poles
        modes, fast = visible_modes(poles, crossover)
        if modes:
            widgets.table(HEADER, [_row(mode) for mode in modes])
        left_out = (
            f" Not listed: {fast} much faster pole{'s' if fast > 1 else ''}, from lag, filters or sampling."
            if fast
            else ""
        )
        st.caption(
            "Each pole is one way in which an error near hover fades or grows. Further left fades sooner, and further "
            f"from the real axis swings faster. Click the locus to fly that value.{left_out}"
            if len(poles)
            else "This loop has no feedback, so it has no closed-loop poles."
        )
        about = open_loop, f"the {loop.label.lower()} loop", link(lab.name, page.params.query(), site.address())
        with st.container(horizontal=True, gap="xsmall"):
            for label, write, ending in (("python-control", python_script, "py"), ("MATLAB", matlab_script, "m")):
                file_name = f"quadlab_{name}_loop.{ending}"
                widgets.download(f"{label} script", partial(write, *about), file_name, "text/plain", key=ending)

    def fly(click: Message) -> None:
        if isinstance(click.get("value"), int | float):
            page.state.update({gain: click["value"]})

    with plot:
        locus = patiently(partial(root_locus, lab, page.state.settings, name, gain), "ql-progress-locus")
        plots("locus", [locus_figure(locus, poles, modes, crossover)], fly)


def menu(label: str, options: Mapping[str, str], key: str, first: str = "") -> str:
    """The chosen option. Where there is only one, no menu is shown."""
    names = list(options)
    if len(names) == 1:
        return names[0]
    index = names.index(first) if first in names else 0
    return st.selectbox(label, names, index, options.__getitem__, key, persist_state="session", width=172)


def _row(mode: Mode) -> list[str]:
    def short(value: float) -> str:
        return np.format_float_positional(value, 3, fractional=False, trim="-").replace("-", "−")

    real, imaginary = mode.pole.real, mode.pole.imag
    if abs(mode.damping) < 1e-6:
        does = "never fades"
    else:
        does = f"{'halves' if real < 0 else 'doubles'} in {short(mode.halving_s)} s"
    place = short(real) + (f" ± {short(imaginary)}j" if imaginary else "")
    return [place, Metric("").show(mode.damping), f"{short(mode.natural_rad_s)} rad/s", does]
