"""The home page's flight, with one slider to try."""

import streamlit as st

from quadlab.labs.arena.teaser import TEASER
from quadlab.ui.flight_stage import FLIGHT
from quadlab.ui.lab_page import LabPage
from quadlab.ui.player import Stage

# As a part of each shot, the verdict follows the thumb.
_STAGE = Stage("arena", FLIGHT.signals, extra=lambda run: {"verdict": run.verdict._asdict()})


def show_teaser() -> None:
    page = LabPage(TEASER, begin=False)
    with st.container(key="ql-teaser", gap=None):
        page.begin()
        page.player(_STAGE)
        page.controls("kd")
        page.serve_previews()
