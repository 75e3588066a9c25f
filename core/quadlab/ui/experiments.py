"""A lab's experiments, one at a time, above the picture that they play in."""

import re
from functools import partial
from typing import Any

import streamlit as st

from quadlab.labs.lab import Experiment, Lab
from quadlab.ui.state import PageState
from quadlab.ui.waiting import patiently

_BEFORE_UNIT = re.compile(r"(?<=\d) (?=%|(m|cm|ms|s|N|Hz|rad|kg|dB)\b)")  # no place to break a line


def show_experiments(lab: Lab, state: PageState[Any]) -> None:
    numbers, key = range(1, len(lab.experiments) + 1), f"_experiment:{lab.name}"
    if key not in st.session_state:  # A link to a set-up, or a reload, opens on its question.
        st.session_state[key] = next((one for one in numbers if _in_force(lab.experiments[one - 1], state)), 1)
    with st.container(key="ql-experiment", horizontal=True, vertical_alignment="center"):
        number = st.segmented_control("Experiment", numbers, required=True, key=key, persist_state="session") or 1
        experiment = lab.experiments[number - 1]
        st.markdown(experiment.question)
        lit = _in_force(experiment, state)
        with st.container(horizontal=True, gap="xsmall", key="ql-setups"):
            for index, (label, settings) in enumerate(experiment.setups.items()):
                st.button(
                    label,
                    f"try-{number}-{index}",
                    on_click=partial(
                        state.replace, settings, restart=True, starts_at=experiment.starts_at, by="the experiment"
                    ),
                    icon=":material/check:" if label == lit else ":material/play_arrow:",
                    type="primary" if label == lit else "secondary",
                )
        if st.toggle("Answer", key=f"_answer:{lab.name}:{number}"):
            answer = patiently(partial(lab.answer, experiment), "ql-progress-answer")
            st.container(key="ql-answer").markdown(_BEFORE_UNIT.sub("\u00a0", answer))


def lit_setup(lab: Lab, state: PageState[Any]) -> str | None:
    """The label of the button that `show_experiments` would light."""
    return _in_force(lab.experiments[st.session_state.get(f"_experiment:{lab.name}", 1) - 1], state)


def _in_force(experiment: Experiment, state: PageState[Any]) -> str | None:
    """The label of the set-up that is being flown. A visitor who has only just arrived has tried none."""
    settings = state.settings
    for label, setup in experiment.setups.items() if settings or state.take else ():
        if settings.keys() <= setup.keys() and state.kind.build(setup) == state.params:
            return label
    return None
