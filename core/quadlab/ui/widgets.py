"""A widget for each kind of parameter, made from its declaration."""

from collections.abc import Callable, Mapping
from typing import Any
from zlib import crc32

import streamlit as st

from quadlab.base.files import MOST_BYTES
from quadlab.base.params import DERIVED, Choice, Number, Span, Switch
from quadlab.base.sliders import decades, even_stops, slider_range, tidied
from quadlab.model.gains import significant
from quadlab.ui import internals
from quadlab.ui.site import plain
from quadlab.ui.state import OPEN_TAB_KEY, PageState

TYPING_KEY = "_type_values"
MOST_STOPS = 5000
MOST_MEGABYTES = 20  # of any upload, as in .streamlit/config.toml. A whole 16 MiB flash chip fits.


def controls(state: PageState[Any], *names: str, disabled: bool = False) -> None:
    for name in names:
        control(state, name, disabled=disabled)


def control(
    state: PageState[Any],
    name: str,
    *,
    disabled: bool = False,
    reach: float | None = None,
) -> None:
    """The widget of one parameter. `reach` sets where its slider ends."""
    param, value = state.kind.declared()[name], getattr(state.params, name)

    def show(widget: Callable[..., Any], shown: Any, **form: Any) -> None:
        # Writing a widget's value on every run would pull it from under a finger that is already moving it again.
        signature = (widget.__name__, {key: one for key, one in form.items() if not callable(one)})
        is_new = st.session_state.get(name) != shown or st.session_state.get(f"_form:{name}") != signature
        if is_new or internals.may_show_an_older_value():
            st.session_state[name], st.session_state[f"_form:{name}"] = shown, signature
        else:  # The run that wrote it may have been cut short, and then the browser starts the widget from its default.
            form |= _default(widget, shown, form)
        widget(param.title, key=name, help=param.help, disabled=disabled, on_change=_take, args=(state, name), **form)

    # A default that is worked out from the craft's figures is an estimate, and three digits say all that is known.
    default = state.defaults[name]
    is_estimate = param.default is DERIVED and isinstance(default, float) and significant(default, 3) != default < 1000
    number_format = "%.3g" if is_estimate else "%g"
    typing = st.session_state.get(TYPING_KEY, False)
    if isinstance(param, Choice):
        labels = param.options
        if sum(len(one) + 4 for one in labels.values()) <= 44:
            show(
                st.segmented_control,
                value,
                options=list(labels),
                format_func=labels.get,
                required=True,
                width="stretch",
            )
        else:
            show(st.selectbox, value, options=list(labels), format_func=labels.get)
    elif isinstance(param, Switch):
        show(st.toggle, value)
    elif isinstance(param, Number | Span) and not typing:
        low, high, step = slider_range(param, value, default, reach or state.params.reaches().get(name))
        if isinstance(param, Number) and param.log:
            show(st.select_slider, value, options=sorted({*decades(low, high), value}), format_func="{:g}".format)
        else:
            show(st.slider, value, min_value=low, max_value=high, step=step, format=number_format)
    else:  # Typed numbers are text too. A number box would drop a decimal comma, and read 6,5 as 65.
        show(st.text_input, number_format % value if is_estimate and value == default else param.as_text(value))


def bound(
    widget: Callable[..., Any], label: str, key: str, shown: Any, take: Callable[[Any], object], **more: Any
) -> None:
    """A widget that shows a value that is kept elsewhere, and hands any new one to `take`."""
    # A menu remembers its choice by its label, and those change with the rest of the page. So it is always written.
    is_new = key not in st.session_state or st.session_state[key] != shown
    if label_of := more.get("format_func"):  # Streamlit also asks it for the label of a choice that has since gone.
        more["format_func"] = lambda choice: label_of(choice) or str(choice)
    if is_new or label_of or internals.may_show_an_older_value():
        st.session_state[key] = shown
    else:  # as in `control`, for when that run was cut short
        more["value"] = shown
    widget(label, key=key, on_change=lambda: take(st.session_state[key]), **more)


def slider_stops(name: str) -> tuple[float, ...]:
    """The values of a parameter's slider as it was last drawn, from the left. Empty if it has none, or two thumbs."""
    kind, form = st.session_state.get(f"_form:{name}", ("", {}))
    if kind == "select_slider":
        return tuple(form["options"])
    if kind != "slider" or isinstance(st.session_state.get(name), tuple | list):
        return ()
    low, high, step = form["min_value"], form["max_value"], form["step"]
    return even_stops(low, high, step) if high - low <= MOST_STOPS * step else ()


def _default(widget: Callable[..., Any], shown: Any, form: Mapping[str, Any]) -> dict[str, Any]:
    if widget.__name__ == "selectbox":
        return {"index": form["options"].index(shown)}
    return {"default" if widget.__name__ == "segmented_control" else "value": shown}


def _take(state: PageState[Any], name: str) -> None:
    if (value := st.session_state.get(name)) is not None:
        state.update({name: state.kind.declared()[name].as_typed(tidied(value))})


def typing_toggle() -> None:
    st.toggle(
        "Type values",
        key=TYPING_KEY,
        help="Swap the sliders for boxes, to enter exact values or go past a slider's end.",
    )


def tabs(key: str, *labels: str) -> tuple[str, Any]:
    """The label and the container of the open tab. Fill only that one: a closed tab then costs nothing."""
    if st.session_state.get(OPEN_TAB_KEY) in labels:
        st.session_state[key] = st.session_state.pop(OPEN_TAB_KEY)
    containers = st.tabs(labels, key=key, on_change="rerun")
    return next(
        ((label, tab) for label, tab in zip(labels, containers, strict=True) if tab.open), (labels[0], containers[0])
    )


def fold_out(label: str, key: str, fill: Callable[[], object], **more: Any) -> None:
    """An expander whose content is computed and sent only while it is open."""
    expander = st.expander(label, key=key, on_change="rerun", **more)
    if expander.open:
        with expander:
            fill()


def table(header: list[str], rows: list[list[str]]) -> None:
    """A small table of text. It is far lighter than a data frame, and a screen reader can read it."""
    lines = [map(plain, header), ["---"] * len(header), *(map(plain, row) for row in rows)]
    st.markdown("\n".join(f"| {' | '.join(line)} |" for line in lines))


def button(label: str, place: str, does: object, act: Callable[[], None], **more: Any) -> None:
    """A button in a list that changes. It is keyed by what it `does`, so a late press cannot reach its successor."""
    st.button(label, f"{place}-{crc32(repr(does).encode()):08x}", on_click=act, **more)


def download(label: str, content: Any, file_name: str, mime: str, key: str = "", **more: Any) -> None:
    """A download button. `guard.js` finds it again by its key, so give one where the file's name can change."""
    more = {"icon": ":material/download:", **more}
    st.download_button(label, content, file_name, mime, f"download-{key or file_name}", on_click="ignore", **more)


def link_to_copy(address: str, key: str) -> None:
    """A link with a button that copies it."""
    with st.container(key=f"ql-link-{key}"):
        st.code(address, language=None, wrap_lines=True)


def uploader(
    label: str,
    key: str,
    take: Callable[[str, bytes], object],
    megabytes: int = MOST_BYTES // 1_000_000,
    *,
    several: bool = False,
) -> None:
    """Hands each file's name and content to `take`, and then lets go of the file."""
    count = st.session_state.get(f"{key}:count", 0)

    def opened() -> None:
        # A click during the run that follows can bring this widget back, with files that have been let go of.
        if st.session_state.get(f"{key}:count", 0) == count and (given := st.session_state.get(f"{key}:{count}")):
            st.session_state[f"{key}:count"] = count + 1  # A new key gives a new, empty widget.
            for upload in given if several else [given]:
                take(upload.name, internals.taken_upload(upload))

    with st.container(key=key):
        form: dict[str, Any] = {"max_upload_size": megabytes, "accept_multiple_files": several}
        st.file_uploader(label, key=f"{key}:{count}", on_change=opened, **form)
