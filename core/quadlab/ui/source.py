"""The solver's own source, read from the package."""

import inspect
from typing import Any

import streamlit as st

from quadlab.labs.lab import Lab


def show_source(lab: Lab) -> None:
    functions: dict[str, Any] = {one.__name__: inspect.unwrap(one) for one in lab.solver}
    key = f"_source:{lab.name}"
    name = st.pills("Function", list(functions), default=next(iter(functions)), required=True, key=key)
    function = functions[name]
    st.caption(f"This is the code that runs, from `{function.__module__.replace('.', '/')}.py`.")
    st.code(inspect.getsource(function), line_numbers=True)
