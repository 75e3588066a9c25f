"""What an export and an import both show: warnings, margins and step responses."""

from collections.abc import Mapping, Sequence

import streamlit as st

from quadlab.analysis.cascade import LABELS
from quadlab.analysis.margins import Margins
from quadlab.base.result import NO_VALUE
from quadlab.charts.firmware import step_figures
from quadlab.firmware.check import HIGH_THROTTLE, MarginCheck
from quadlab.firmware.convert import Conversion
from quadlab.firmware.release import FirmwareGains
from quadlab.model.gains import AXES
from quadlab.ui import site, widgets
from quadlab.ui.browser import plots


def bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {site.plain(line)}" for line in lines)


def show_warnings(warnings: Sequence[str]) -> None:
    if warnings:
        st.warning(bullets(warnings) if len(warnings) > 1 else site.plain(warnings[0]), icon=":material/warning:")


def show_check(key: str, check: MarginCheck, conversion: Conversion, tunes: Mapping[str, FirmwareGains]) -> None:
    st.subheader("What will really be flown", anchor=False)
    left, right = st.columns([6, 7], gap="medium")
    with left:
        places = (check.hover, check.high_throttle, check.worst_case)
        widgets.table(
            ["Loop", "Hover", f"{100 * HIGH_THROTTLE:.0f} % throttle", "Worst case", "Crossover"],
            [
                [
                    LABELS[name],
                    *(_cell(loops.get(name)) for loops in places),
                    NO_VALUE if hover.crossover_hz is None else f"{hover.crossover_hz:.2g}\u00a0Hz",
                ]
                for name, hover in check.hover.items()
            ],
        )
        spans = ", ".join(
            f"{name} ×{low:g} to ×{high:g}" for name, (low, high) in conversion.vehicle.uncertainty._asdict().items()
        )
        st.caption(
            f"Phase and gain margins through {conversion.release.label}'s filters at "
            f"{conversion.flight_controller().rate_hz:.0f} Hz. The worst case has any two of these at an end: {spans}. "
            "Notch filters and frame flex are not modelled."
        )
    with right:
        about = st.segmented_control(
            "Axis",
            AXES,
            default="roll",
            required=True,
            format_func=str.capitalize,
            key=f"_axis:{key}",
            persist_state="session",
            label_visibility="collapsed",
        )
        plots(f"steps-{key}", step_figures(conversion, tunes, about))
        st.caption(
            "Small steps in hover, from feedback alone: the firmware's feedforward makes the sticks feel quicker."
        )


def _cell(margins: Margins | None) -> str:
    if margins is None:
        return NO_VALUE
    gain_db = margins.least_gain_margin_db
    return margins.phase_text + ("" if gain_db is None else f", {gain_db:.0f}\u00a0dB")
