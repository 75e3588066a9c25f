"""Runs along a slider, sent ahead of the thumb. `static/preview.js` asks for them, and blends them during a drag."""

import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import streamlit as st

from quadlab.base import progress
from quadlab.base.cache import scratch
from quadlab.base.params import InputError, Settings
from quadlab.base.result import Run
from quadlab.labs.lab import Lab
from quadlab.ui import internals, widgets
from quadlab.ui.browser import Message, mount
from quadlab.ui.player import Stage
from quadlab.ui.state import PageState
from quadlab.ui.waiting import crowd, taking_turns

WAVES = (5, 9, 17)  # runs in all after each wave, which is sent as soon as it is done
LONGEST_RUN_S = 0.4  # A slider whose runs take longer gets no preview.
LONGEST_SET_S = 0.6  # of processor time. No wave begins that would pass it.
BUSIEST = 3  # With more visitors than this waiting for an exact run, previews give way.
FEWEST_SAMPLES, MOST_SAMPLES = 170, 340
STAGE_KEY = "_stage"
_REQUEST = "_preview_request"


class _GiveWayError(Exception):
    """Something more important than a preview is waiting, or the preview is taking too long."""


class _Slider(NamedTuple):
    name: str
    stops: tuple[float, ...]  # its values, from the left
    crowds_low: bool  # A gain changes a flight most where it is small.

    def places(self, count: int) -> list[int]:
        last = len(self.stops) - 1
        if last < count:
            return list(range(last + 1))
        return [round(last * (index / (count - 1)) ** (2 if self.crowds_low else 1)) for index in range(count)]


@st.fragment(run_every=86_400)  # For the timer, see the arena's fragment.
def serve_previews(lab: Lab, state: PageState[Any], leave_out: Collection[str]) -> None:
    """Answer the browser's request without rerunning the page. The runs go without the `leave_out` settings."""
    mount("preview", "ql-hidden-previews", {}, _take_request)
    request = st.session_state.pop(_REQUEST, None)
    if not internals.only_a_fragment_runs():
        return
    if state.edited:  # A slider was let go in the same instant, and this run has swallowed its change.
        st.rerun()
    stops = widgets.slider_stops(request["name"]) if request else ()
    if not stops or request["name"] in leave_out or request["name"] not in lab.params.declared():
        return
    param = lab.params.declared()[request["name"]]
    slider = _Slider(param.name, stops, stops[0] >= 0 and not getattr(param, "log", False) and len(stops) > 50)
    settings = {name: value for name, value in state.settings.items() if name not in leave_out}
    answer = {"key": request["key"], "stops": len(stops), "blends": not getattr(param, "whole", False)}
    for number, (runs, is_last) in enumerate(_waves(lab, settings, slider, st.session_state[STAGE_KEY])):
        mount("preview", f"ql-hidden-previews-{number}", answer | {"runs": runs, "done": is_last}, rough=True)


def _take_request(message: Message) -> None:
    if all(isinstance(message.get(part), str) and len(message[part]) <= 100 for part in ("name", "key")):
        st.session_state[_REQUEST] = message


def _waves(lab: Lab, settings: Settings, slider: _Slider, stage: Stage) -> Iterator[tuple[list[dict[str, Any]], bool]]:
    """Each wave's runs, and whether the set is then as complete as it will get."""
    done: set[int] = set()
    began = time.thread_time()
    with scratch():
        for count in WAVES:
            places = [place for place in dict.fromkeys(slider.places(count)) if place not in done]
            done.update(places)
            try:
                runs = [run for place in places if (run := _preview(lab, settings, slider, place, stage))]
            except _GiveWayError:
                return
            is_last = count == WAVES[-1] or 2 * (time.thread_time() - began) > LONGEST_SET_S
            yield runs, is_last
            if is_last:
                return


def _preview(lab: Lab, settings: Settings, slider: _Slider, place: int, stage: Stage) -> dict[str, Any] | None:
    if crowd() > BUSIEST or internals.newer_request_waits():
        raise _GiveWayError
    value, param = slider.stops[place], lab.params.declared()[slider.name]
    with taking_turns():
        deadline = time.monotonic() + LONGEST_RUN_S

        def watch(fraction: float, doing: str) -> None:
            if time.monotonic() > deadline:
                raise _GiveWayError

        try:
            params = lab.params.build({**settings, slider.name: value})
        except InputError:
            return None
        with progress.watched_by(watch):
            run = lab.simulate(params)
        samples = min(max(FEWEST_SAMPLES, round(16 * run.signals["time"][-1])), MOST_SAMPLES)
        return {
            "place": place,
            "label": f"{param.label} = {value:g} {param.unit}".rstrip(),
            "bad": run.verdict.level == "bad",
            "shot": stage.shot(_without_plans(run), samples),
            "values": {name: run.metrics[name] for name in stage.metrics},
        }


def _without_plans(run: Run) -> Run:
    """An MPC's plans are several times the size of its flight."""
    return replace(run, scene={name: value for name, value in run.scene.items() if name != "mpc"})
