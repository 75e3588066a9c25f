"""The frame around every page: its title, its style, and links between pages."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import streamlit as st

from quadlab.labs import TITLES
from quadlab.ui import internals

STATIC = Path(__file__).parent / "static"
LABS = [name for name in TITLES if name != "arena"]
PAGE_TITLES = {
    "home": "Home",
    **{name: f"{number}. {TITLES[name]}" for number, name in enumerate(LABS, 1)},
    "challenges": "Challenges",
    "arena": "Arena",
    "kit": "Kit builder",
    "export": "Export",
    "log": "Flight log",
    "assignment": "Assignments",
}
_STYLE = f"<style>{(STATIC / 'site.css').read_text(encoding='utf-8')}</style>"
_EMBEDDED_STYLE = _STYLE.replace("</style>", (STATIC / "embed.css").read_text(encoding="utf-8") + "</style>")


def enter(page_file: str) -> None:
    """Set up a page's title and style. Every page calls this first."""
    internals.queue_quick_actions()
    if "_pages" not in st.session_state:
        # On the first visit after a restart, Streamlit runs a linked page without the entry script, until
        # st.navigation has been called once. So call it, with this page in it, and start again.
        st.session_state["_pages"] = {}
        st.navigation([st.Page(lambda: None, title="quadlab", default=True), st.Page(page_file)], position="hidden")
        st.rerun()
    name = Path(page_file).stem
    if st.session_state.get("_page") != name:
        st.session_state["_arrived"] = True  # until the page's state has read the address
    st.session_state["_page"] = name
    title = "quadlab: learn quadrotor control" if name == "home" else f"{TITLES.get(name, PAGE_TITLES[name])} · quadlab"
    st.set_page_config(page_title=title, page_icon=str(STATIC / "icon.svg"), layout="wide")
    st.logo(str(STATIC / "logo.svg"), size="large")
    st.html(_EMBEDDED_STYLE if st.context.is_embedded else _STYLE)


def heading(title: str, sentence: str) -> Any:
    """Returns its row, so that a page can add to it."""
    with (row := st.container(key="ql-heading", horizontal=True, vertical_alignment="bottom", gap="small")):
        st.title(title, anchor=False, width="content")
        st.markdown(sentence, width="content")
    return row


def page_link(name: str, label: str | None = None, query: str = "", **more: Any) -> None:
    """A link to another page that keeps the visitor's session."""
    if page := st.session_state["_pages"].get(name):
        st.page_link(page, label=label, query_params=parse_qsl(query), **more)


def address() -> str | None:
    """Where the visitor reaches the site, for the links in the files that they download."""
    if not st.context.url:
        return None
    parts = urlsplit(st.context.url)
    path = parts.path.rstrip("/").removesuffix(f"/{st.session_state['_page']}")
    return f"{parts.scheme}://{parts.netloc}{path.removesuffix('/~/+')}"  # Community Cloud frames the app at /~/+


def plain(text: object) -> str:
    """Text that Markdown shows as it is. Use it for anything that a visitor wrote."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", re.sub(r"[^\S\xa0]+", " ", str(text)).strip())
    # An escape does not stop addresses and :name: codes from being recognised, but a word joiner does.
    return re.sub(r"(\\:|\\@|www)(?=\S)", "\\g<0>\u2060", escaped, flags=re.IGNORECASE)


def bullets(lines: Iterable[object]) -> str:
    return "\n".join(f"- {plain(line)}" for line in lines)


def sentence(message: object) -> str:
    """An error's message, made safe and closed with a full stop."""
    text = str(message)
    return plain(text if text.endswith(("?", ".")) else text + ".")
