"""What a pilot can tell that a log cannot. Each choice measures the craft anew."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from quadlab.base.params import InputError
from quadlab.craft.codec import read_craft
from quadlab.craft.craft import Craft
from quadlab.craft.designs import Design, design_text, stand_in
from quadlab.reports.flights import MOST_MEASURED, SHORTEST_MEASURED_S, Flights, LogFile
from quadlab.reports.log import HOVER
from quadlab.ui import site
from quadlab.ui.craft import Kept, OpenedLog, hand, in_hand
from quadlab.ui.craft_menu import labelled
from quadlab.ui.log.intake import take_log
from quadlab.ui.widgets import bound

_REFUSED = "_log_refused"
_NOT_KNOWN, _BEST = "", 0


def show_choices(log: OpenedLog) -> None:
    """The latest flight, its recording, what the craft is like, and its hover command."""
    flights, report = log.flights, log.flights.report
    if report.is_simulated or not (report.found.fits or len(flights.files) > 1 or len(flights.files[0].reports) > 1):
        return
    folded = st.expander("Choose the recording, the build or the hover", icon=":material/tune:")
    with folded, st.container(key="ql-log-choices", horizontal=True, vertical_alignment="bottom"):
        _choose_latest(flights)
        _choose_recording(flights)
        if report.found.fits:
            _choose_like(log)
        if report.found.fits and (median := flights.files[flights.latest].own.found.hover) is not None:
            help = f"{HOVER.help} The log's median is {median:.2f}, which is too high after a lot of fast flying."
            form = {"placeholder": f"{median:.2f}, from the log", "help": help, "width": 170}
            bound(st.text_input, HOVER.label, "_log_hover", log.hover, lambda typed: _change(hover=typed), **form)
    if refusal := st.session_state.pop(_REFUSED, None):
        st.warning(site.sentence(refusal))


def _change(hover: str | None = None, shown: Flights | None = None, **changes: Any) -> None:
    """A choice among the files or recordings of `shown` counts only while those are still the open ones."""
    now = in_hand().failed_log or in_hand().log
    if not now or (shown and shown.files is not now.flights.files):
        return
    hover = now.hover if hover is None else hover
    try:
        told = HOVER.parse(HOVER.as_typed(hover)) if hover.strip() else None
    except InputError as error:
        st.session_state[_REFUSED] = f"Nothing was changed. {HOVER.label}{str(error).removeprefix(HOVER.name)}"
        return
    flights = replace(now.flights, **{"like": Craft(_design_of(now)), "hover": told, **changes})
    take_log(OpenedLog(flights, hover), corrects=True)


def _design_of(log: OpenedLog) -> Design | None:
    """Its figures may have been corrected on another page."""
    return log.flights.like.design if log.problem else in_hand().craft.design


def _menu(label: str, key: str, shown: Any, options: dict[Any, str], take: Callable[[Any], None], help: str) -> None:
    form = {"options": list(options), "format_func": options.get, "help": help, "width": 270, "filter_mode": None}
    bound(st.selectbox, label, key, shown, lambda chosen: take(chosen) if chosen in options else None, **form)


def _choose_latest(flights: Flights) -> None:
    if len(flights.files) > 1:
        options = {place: f"{place + 1}: {one.name[:40]}" for place, one in enumerate(flights.files)}
        help = flights.about_the_order
        _menu(
            "Latest flight",
            "_log_latest",
            flights.latest,
            options,
            lambda one: _change("", flights, told_latest=one),
            help,
        )


def leave_out(flights: Flights, file: LogFile) -> None:
    _change("", flights, files=tuple(one for one in flights.files if one is not file), told_latest=None)


def _choose_recording(flights: Flights) -> None:
    file = flights.files[flights.latest]

    def take(number: int) -> None:
        files = (one._replace(chosen=number or None) if one is file else one for one in flights.files)
        _change("", flights, files=tuple(files))

    if len(file.reports) > 1:
        options = {_BEST: f"The best: {next(iter(file.reports))}"} | {
            one: _label(file, one) for one in sorted(file.reports)
        }
        help = (
            f"Of those over {SHORTEST_MEASURED_S} s, the {MOST_MEASURED} with the most flying are measured. Where the "
            "best is refused, it is pooled with the others."
        )
        _menu(f"Recording, of {len(file.own.recordings)}", "_log_recording", file.chosen or _BEST, options, take, help)


def _label(file: LogFile, number: int) -> str:
    one, axes = file.own.recordings[number - 1], len(file.reports[number].found.fits)
    return f"{number} alone: {one.duration_s:.0f} s, {axes or 'no'} {'axis' if axes < 2 else 'axes'} measured"


def _choose_like(log: OpenedLog) -> None:
    def take(text: str) -> None:
        _change(like=Craft(read_craft(text).design if text else None))

    design = _design_of(log)
    own = [Kept(Craft(one)) for one in (design, *(kept.craft.design for kept in hand().shelf)) if one]
    options = {_NOT_KNOWN: f"Not known: like the {stand_in(log.flights.report.found.firmware).name}"} | labelled(own)
    help = (
        "It gives all that a log cannot show: parts, battery, mass, thrust and any axis that is not measured. So it "
        "can change the tuned gains."
    )
    _menu("Built as", "_log_like", design_text(design) if design else _NOT_KNOWN, options, take, help)
