"""Typing things in and opening files: what the kit builder and the arena's Vehicle tab share."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from quadlab.base.params import Choice, InputError, Param, Switch
from quadlab.kit.specs import Several
from quadlab.ui import site, widgets
from quadlab.ui.state import PageState

_STYLE = """<style>[class*="st-key-ql-boxes"] {
  display: grid !important; grid-template-columns: repeat(auto-fill, minmax(10.5rem, 1fr)); align-items: end;
}</style>"""


def _attempt(state: PageState[Any], key: str, action: Callable[[], str]) -> None:
    """Run a callback, and keep its outcome for showing next to the widget: the page's own notices are far above."""
    try:
        done = action()
        outcome = (False, "Nothing was changed: see the notice at the top") if state.refused else (True, done)
    except InputError as error:
        outcome = False, f"Nothing was changed: {error}"
    st.session_state[f"{key}:outcome"] = outcome


def _show_outcome(key: str) -> None:
    if (outcome := st.session_state.pop(f"{key}:outcome", None)) and outcome[1]:
        (st.success if outcome[0] else st.error)(site.sentence(outcome[1]))


def uploader(state: PageState[Any], label: str, key: str, take: Callable[[bytes], str], **more: Any) -> None:
    """A file uploader that shows its outcome. `take` uses the file and says what it did, or raises InputError."""
    widgets.uploader(label, key, lambda name, data: _attempt(state, key, lambda: take(data)), **more)
    _show_outcome(key)


def typed_form(
    state: PageState[Any],
    key: str,
    params: Mapping[str, Param],
    button: str,
    take: Callable[[dict[str, Any]], str],
    *,
    given: Mapping[str, Any],
    hints: Mapping[str, str],
    primary: bool = True,
    clear: bool = False,
) -> None:
    """A box for each parameter. `take` gets those that were filled in, and says what it did or raises InputError.

    With `clear`, the boxes start afresh once it has succeeded.
    """
    keys = {name: f"{key}-{name}" for name in params}
    shown = {name: _shown(params[name], value) for name, value in given.items() if name in params}
    refill = st.session_state.get(f"{key}:given") != shown
    st.session_state[f"{key}:given"] = shown

    def submitted() -> None:
        if not all(one in st.session_state for one in keys.values()):  # The visitor has gone on to another page.
            return
        typed = {name: params[name].as_typed(st.session_state[one]) for name, one in keys.items()}
        filled = {name: value for name, value in typed.items() if value not in ("", None, [])}

        def checked() -> str:
            for name, value in filled.items():
                replace(params[name], name=params[name].label).parse(value)  # so that a message names the box
            done = take(filled)
            if clear and not state.refused:
                st.session_state[f"{key}:given"] = None
            return done

        _attempt(state, key, checked)

    st.html(_STYLE)
    with st.form(key, border=False):
        with st.container(horizontal=True, gap="xsmall", key=f"ql-boxes-{key}"):
            for name, param in params.items():
                if name in given and (refill or keys[name] not in st.session_state):
                    st.session_state[keys[name]] = shown[name]
                elif refill:
                    st.session_state[keys[name]] = _shown(param, None)
                _box(param, keys[name], hints.get(name, ""))
        st.form_submit_button(button, type="primary" if primary else "secondary", on_click=submitted)
    _show_outcome(key)


def _shown(param: Param, value: Any) -> Any:
    """A value as its box holds it. None empties the box."""
    if isinstance(param, Several) and isinstance(param.item, Choice):
        return list(value or ())
    if value is None:
        return None if isinstance(param, Choice | Switch) else ""
    return param.as_text(value)


def _box(param: Param, key: str, hint: str) -> None:
    label = f"{param.label} ({param.unit})" if param.unit else param.label
    form: dict[str, Any] = {
        "key": key,
        "help": param.help or None,
        "placeholder": hint or "Not known",
        "persist_state": "session",
    }
    if isinstance(param, Several) and isinstance(param.item, Choice):
        st.multiselect(label, list(param.item.options), format_func=param.item.options.__getitem__, **form)
    elif isinstance(param, Choice | Switch):
        options = param.options if isinstance(param, Choice) else {"true": "Yes", "false": "No"}
        st.selectbox(label, list(options), index=None, format_func=options.__getitem__, **form)
    else:
        st.text_input(label, **form)
