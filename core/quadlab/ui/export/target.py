"""Which vehicle and firmware the page is about, and the settings that the visitor has imported."""

from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlencode

import streamlit as st

from quadlab.base.cache import cached
from quadlab.base.params import InputError
from quadlab.firmware import FIRMWARES
from quadlab.firmware.reading import ParsedConfig, read_settings
from quadlab.firmware.versions import RELEASES
from quadlab.ui import site, widgets
from quadlab.ui.arena.vehicle import vehicle_menu
from quadlab.ui.state import PageState
from quadlab.workflow.change_of_vehicle import Carry
from quadlab.workflow.to_firmware import NEWEST, ExportParams, aimed_at
from quadlab.workflow.tune import TuneParams

State = PageState[ExportParams]

_KEPT = "_export_kept"


class Kept(NamedTuple):
    """An imported file. It stays in the visitor's session, and never goes into a link."""

    name: str
    text: str


def keep(file: Kept | None) -> None:
    st.session_state[_KEPT] = file


def kept_file() -> Kept | None:
    return st.session_state.get(_KEPT)


def kept_settings(params: ExportParams) -> ParsedConfig | None:
    """A file that does not give its version is read as the chosen one, if its names allow that."""
    if (file := kept_file()) is None:
        return None
    reading = _read(file.text, None)
    if reading.version is None and reading.release.firmware == params.target and params.firmware_version != NEWEST:
        try:
            return _read(file.text, params.release.version)
        except InputError:
            pass
    return reading


def with_kept_version(params: ExportParams) -> ExportParams:
    """Unless a version has been chosen, the imported file's is the one to export to."""
    reading = kept_settings(params)
    if reading and reading.release.firmware == params.target and params.firmware_version == NEWEST:
        return replace(params, firmware_version=reading.release.version)
    return params


def current_settings(params: ExportParams) -> ParsedConfig | None:
    """The imported settings, if they are of the version that is being exported to."""
    reading = kept_settings(params)
    return reading if reading and reading.release is params.release else None


@cached(megabytes=3)
def _read(text: str, version: str | None) -> ParsedConfig:
    return read_settings(text, version)


def show_target(state: State) -> None:
    def choose() -> None:
        state.replace(aimed_at(state.settings, st.session_state["_export_firmware"]))

    def choose_version() -> None:
        state.update({"firmware": params.target, "firmware_version": st.session_state["_export_version"]})

    params = with_kept_version(state.params)
    st.session_state["_export_firmware"], st.session_state["_export_version"] = params.target, params.release.version
    st.html("<style>.st-key-_export_firmware button { min-height: 2.5rem; }</style>")  # as tall as the menus
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=260):
            vehicle_menu(state, Carry.NUMBERS, current_settings(params))
        st.segmented_control(
            "Firmware",
            list(FIRMWARES),
            format_func=FIRMWARES.__getitem__,
            required=True,
            key="_export_firmware",
            on_change=choose,
        )
        version_menu(params.target, key="_export_version", on_change=choose_version)
        state.show_undo()
    with st.container(key="ql-notices-vehicle"):  # Always there, so that the tabs below keep their place.
        if params.vehicle == "arena":
            st.info(
                "The Arena quad is a teaching vehicle. Before you fly any of this, choose the vehicle nearest to your "
                "craft, or describe your own in the kit builder.",
                icon=":material/info:",
            )


def version_menu(firmware: str, **more: Any) -> str:
    versions = [release.version for release in reversed(RELEASES[firmware])]
    return st.selectbox(f"{FIRMWARES[firmware]} version", versions, width=150, filter_mode=None, **more)


def show_gains(state: State) -> None:
    """Every gain that this firmware is given."""

    def reset() -> None:
        untuned = {name: value for name, value in state.settings.items() if name not in state.params.gains._fields}
        state.replace(untuned, by="Default gains")

    release = state.params.release
    loops = ["roll", "pitch", "yaw", *release.outer_loops]
    groups = [[f"{loop}_k{term}" for term in "pid"] for loop in loops]
    groups.insert(3, ["angle_kp", *(["heading_kp"] if "heading" in release.gains else [])])
    for column, names in zip(st.columns(len(groups)), groups, strict=True):
        with column:
            widgets.controls(state, *names)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Default gains", icon=":material/restart_alt:", on_click=reset)
        widgets.typing_toggle()


def arena_link(state: State, label: str, tune: TuneParams) -> None:
    query = "&".join(filter(None, (tune.query(), urlencode(state.passed_on))))
    site.page_link("arena", label, query, icon=":material/flight:")
