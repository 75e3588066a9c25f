"""A widget for each kind of parameter, made from its declaration."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import streamlit as st

from quadlab.base.files import MOST_BYTES
from quadlab.base.params import DERIVED, Choice, Number, Span, Switch
from quadlab.ui import internals
from quadlab.ui.site import plain
from quadlab.ui.state import PageState

TYPING_KEY = "_type_values"
_DECADE = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


def controls(state: PageState[Any], *names: str, disabled: bool = False) -> None:
    for name in names:
        control(state, name, disabled=disabled)


def control(
    state: PageState[Any],
    name: str,
    *,
    disabled: bool = False,
    options: Mapping[str, str] | None = None,
    reach: float | None = None,
    take: Callable[[Any], object] | None = None,
) -> None:
    """The widget of one parameter.

    `options` makes it a menu, `reach` sets where its slider ends, and `take` handles a new value in the state's place.
    """
    param, value = state.kind.declared()[name], getattr(state.params, name)
    label = f"{param.label} ({param.unit})" if param.unit else param.label

    def show(widget: Callable[..., Any], shown: Any, **form: Any) -> None:
        # Writing a widget's value on every run would pull it from under a finger that is already moving it again.
        signature = (widget.__name__, {key: one for key, one in form.items() if not callable(one)})
        is_new = st.session_state.get(name) != shown or st.session_state.get(f"_form:{name}") != signature
        if is_new or internals.may_show_an_older_value():
            st.session_state[name], st.session_state[f"_form:{name}"] = shown, signature
        else:  # The run that wrote it may have been cut short, and then the browser starts the widget from its default.
            form |= _default(widget, shown, form)
        widget(label, key=name, help=param.help, disabled=disabled, on_change=_take, args=(state, name, take), **form)

    typing = st.session_state.get(TYPING_KEY, False)
    if options is not None or isinstance(param, Choice):
        labels = options or getattr(param, "options", {})
        if options is None and sum(len(one) + 4 for one in labels.values()) <= 44:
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
        low, high, step = _slider_range(param, value, state.defaults[name], reach)
        if isinstance(param, Number) and param.log:
            show(st.select_slider, value, options=sorted({*_decades(low, high), value}), format_func="{:g}".format)
        else:
            show(st.slider, value, min_value=low, max_value=high, step=step, format="%g")
    else:  # Typed numbers are text too. A number box would drop a decimal comma, and read 6,5 as 65.
        show(st.text_input, param.as_text(value))


def _default(widget: Callable[..., Any], shown: Any, form: Mapping[str, Any]) -> dict[str, Any]:
    if widget.__name__ == "selectbox":
        return {"index": form["options"].index(shown)}
    return {"default" if widget.__name__ == "segmented_control" else "value": shown}


def _take(state: PageState[Any], name: str, take: Callable[[Any], object] | None) -> None:
    value = st.session_state.get(name)
    if value is not None and take:
        take(value)
    elif value is not None:
        state.update({name: _tidied(value)})


def _tidied(value: Any) -> Any:
    """A value without the rounding error that a slider's steps add up to."""
    if isinstance(value, tuple | list):
        return [_tidied(one) for one in value]
    return float(f"{value:.10g}") if isinstance(value, float) else value


def _slider_range(param: Number | Span, value: Any, default: Any, reach: float | None) -> tuple[Any, Any, Any]:
    """The useful part of a range, widened if a link has set a value beyond it."""
    if reach is None and param.default is DERIVED and not param.slider and not getattr(param, "log", False):
        reach = 4 * (max(default) if isinstance(default, tuple) else default) or 1.0
    low, high = param.slider or (param.low, param.high)
    if reach is not None:
        high = min(param.high, _round_up(reach))
    ends = value if isinstance(value, tuple) else (value,)
    if min(ends) < low:
        low = math.floor(min(ends))
    if max(ends) > high:
        high = min(param.high, _round_up(1.25 * max(ends)))
    if getattr(param, "whole", False):
        return int(low), int(high), int(param.step or 1)
    step = param.step or 10 ** math.floor(math.log10((high - low) / 50))
    return float(max(low, param.low)), float(high), float(step)


def _round_up(value: float) -> float:
    decade = 10 ** math.floor(math.log10(value))
    return _tidied(float(next(mark * decade for mark in (*_DECADE, 10) if mark * decade >= value)))


@cache
def _decades(low: float, high: float) -> tuple[float, ...]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    marks = (_tidied(mark * 10.0**power) for power in powers for mark in _DECADE)
    return low, *(mark for mark in marks if low < mark < high), high


def typing_toggle() -> None:
    st.toggle(
        "Type values",
        key=TYPING_KEY,
        help="Swap the sliders for boxes, to enter exact values or go past a slider's end.",
    )


def tabs(key: str, *labels: str) -> tuple[str, Any]:
    """The label and the container of the open tab. Fill only that one: a closed tab then costs nothing."""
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


def download(label: str, content: Any, file_name: str, mime: str, key: str = "", **more: Any) -> None:
    """A download button. `guard.js` finds it again by its key, so give one where the file's name can change."""
    more = {"icon": ":material/download:", **more}
    st.download_button(label, content, file_name, mime, f"download-{key or file_name}", on_click="ignore", **more)


def uploader(label: str, key: str, take: Callable[[str, bytes], object]) -> None:
    """Hands a file's name and content to `take`, and then lets go of the file."""
    count = st.session_state.get(f"{key}:count", 0)

    def opened() -> None:
        if upload := st.session_state[f"{key}:{count}"]:
            st.session_state[f"{key}:count"] = count + 1  # A new key gives a new, empty widget.
            internals.forget_upload(upload)
            take(upload.name, upload.getvalue())

    with st.container(key=key):
        st.file_uploader(label, key=f"{key}:{count}", on_change=opened, max_upload_size=MOST_BYTES // 1_000_000)
