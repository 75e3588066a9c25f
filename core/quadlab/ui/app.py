"""What the entry script does on every run: show the menu, and run the page that the address names."""

import gc
from pathlib import Path

import streamlit as st

from quadlab.flight import warmup
from quadlab.ui.browser import Message, mount
from quadlab.ui.site import LABS, PAGE_TITLES
from quadlab.ui.waiting import taking_turns

_served: set[str] = set()  # the pages that this process has shown

warmup.defer()


def navigate(folder: Path) -> None:
    pages = {  # No icons: Streamlit would fetch each from Google as the tab's icon.
        name: st.Page(folder / f"{name}.py", title=title, default=name == "home") for name, title in PAGE_TITLES.items()
    }
    st.session_state["_pages"] = pages
    groups = {"": ["home", "challenges", "arena", "kit", "export", "log"], "Labs": [*LABS, "assignment"]}
    menu = {group: [pages[name] for name in names] for group, names in groups.items()}
    page = st.navigation(menu, position="top")
    with taking_turns():
        page.run()
        _guard_clicks()
    warmup.start()
    if page.title not in _served:
        _served.add(page.title)
        _calm_the_collector()


def _guard_clicks() -> None:
    """The server's half of `static/guard.js`: it answers a numbered request once the page is up to date."""

    def answer(request: Message) -> None:
        st.session_state["_answered"] = request.get("number")

    mount("guard", "ql-guard", {"answered": st.session_state.get("_answered")}, answer)


def _calm_the_collector() -> None:
    """Kernels and libraries leave a great many objects that live for ever, and every visitor waits on a collection."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)
