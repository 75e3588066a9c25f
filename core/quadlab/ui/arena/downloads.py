"""Taking a tune away, and bringing one back."""

from functools import partial
from typing import Any

import streamlit as st

from quadlab.base.params import Settings, only
from quadlab.firmware import CAUTION, FIRMWARES
from quadlab.labs.arena.params import ArenaParams, WorldParams
from quadlab.ui import forms, site, widgets
from quadlab.ui.craft import in_hand
from quadlab.ui.firmware_file import show_file, version_menu
from quadlab.ui.lab_page import LabPage
from quadlab.ui.waiting import patiently
from quadlab.workflow import gains_file
from quadlab.workflow.export import plan_export
from quadlab.workflow.export_request import ExportParams, Request, aimed_at
from quadlab.workflow.tune import Tune, with_tune

_MENU = "_arena_gains"


def gains_menu() -> Any:
    """The one place for gains to leave and arrive. Fill it with `show_downloads`, and only while it is open."""
    menu = st.popover("Download or open gains", width="stretch", key=_MENU, on_change="rerun")
    if menu.open:
        close = partial(st.session_state.update, {_MENU: False})
        menu.button("Close", "close-gains", icon=":material/close:", on_click=close, type="tertiary")
    return menu


def _gains_text(settings: Settings, credit: bool, address: str | None) -> str:
    flight = ArenaParams.as_query(settings)
    return gains_file.write_gains(Tune.of(settings), credit=credit, site=address, flight=flight)


def show_downloads(page: LabPage) -> None:
    if page.state.settings.keys() & WorldParams.declared().keys():
        st.caption("The margins in these files are for the nominal vehicle, without your World settings.")
    left, right = st.columns([2, 3], gap="medium")
    with left:
        _show_gains_file(page)
    with right:
        _show_firmware_file(page)


def _show_firmware_file(page: LabPage) -> None:
    """For the firmware that is being flown, or else for Betaflight."""
    kept, flown = in_hand(), page.params.nominal_vehicle.firmware
    firmware = flown or "betaflight"
    tuned = only(page.state.settings, ExportParams.declared())
    its_board = only(kept.settings, ("firmware_version", "imported"))
    settings = ExportParams.salvage(aimed_at(tuned, firmware) | its_board)[0]
    request = Request.of(settings, kept.craft, kept.imported and kept.imported.text)

    def choose(version: str) -> None:
        in_hand().settings["firmware_version"] = version

    with st.container(horizontal=True, vertical_alignment="bottom"):
        version, label = request.params.release.version, f"{FIRMWARES[firmware]} version"
        version_menu(firmware, label, "_snippet_version", version, choose, 150)
        chosen = only(settings, (*tuned, *its_board))
        query = ExportParams.as_query({"vehicle": page.params.vehicle} | chosen)
        site.page_link("export", "Other firmwares, in Export", query, icon=":material/output:")
    if request.why_no_tune:
        st.warning(site.plain(request.why_no_tune), icon=":material/warning:")
        return
    if request.obstacle:
        st.warning(site.plain(f"{request.obstacle} For that, open Export."), icon=":material/warning:")
        return
    if not flown:
        st.caption("This flight is not on Betaflight's filters. Gains that you have not set are found anew for those.")
    tune = Tune.of(tuned)
    show_file(tune, patiently(lambda: plan_export(tune, request.target), "ql-progress-export"))


def _show_gains_file(page: LabPage) -> None:
    st.markdown(f"The whole tune in physical units, with its vehicle and margins. {CAUTION}")
    credit = st.toggle("Credit quadlab in the file", True, key="_credit", persist_state="session")
    with st.container(horizontal=True, vertical_alignment="center"):
        content = partial(_gains_text, page.state.settings, credit, site.address())
        widgets.download(gains_file.FILE_NAME, content, gains_file.FILE_NAME, "application/json", type="primary")

    def restore(data: bytes) -> str:
        tune = gains_file.read_tune(data)
        page.state.replace(with_tune(page.state.settings, tune), restart=True, by="the file")
        return "The tune is restored"

    forms.uploader(page.state, f"Open a {gains_file.FILE_NAME}", "_gains_upload", restore)
