"""Taking a log in. Only its measurements stay in the session, and nothing of it goes into a link or a shared cache."""

from dataclasses import replace
from tempfile import TemporaryFile

import streamlit as st

from quadlab.base import progress
from quadlab.base.params import InputError, without
from quadlab.craft.craft import Craft
from quadlab.reports.flights import Flights, LogFile, measure_file, simulated_file
from quadlab.reports.log import LogReport
from quadlab.ui import craft as crafts
from quadlab.ui import internals, site, widgets
from quadlab.ui.craft import OpenedLog, hand, in_hand
from quadlab.ui.waiting import one_at_a_time
from quadlab.ui.widgets import MOST_MEGABYTES

MOST_LOGS = 6
_WAITING, _READ = "_log_waiting", "_log_read"
HOW_TO_RECORD = {
    "Betaflight": "In the Configurator's **Blackbox** tab, log at 500 Hz or more, or 1 kHz to see noise. Leave gyro, "
    "setpoint, PID and motors on. Fly in acro mode. Take the `.bbl` or `.bfl` file off in mass-storage mode.",
    "PX4": "Set `SDLOG_PROFILE` to 17, for the high-rate topics, and reboot. Fly in Stabilized or Acro. Download the "
    "`.ulg` file in QGroundControl, under Analyze Tools.",
    "ArduPilot": "Set bit 0 of `LOG_BITMASK`, fast attitude: the usual 10 Hz is too slow. Fly in Stabilize or AltHold. "
    "Download the `.bin` file, and not the `.tlog`. ArduPilot is unproven here: only simulated logs have been tried.",
}


def measure_uploads() -> None:
    """Measure the files that have just come, and let go of them. An earlier result stays if none is a log."""
    waiting, read = st.session_state.get(_WAITING, []), st.session_state.setdefault(_READ, [])
    waiting.sort(key=lambda one: one[0].lower())  # A card numbers its logs in the order that they were flown.

    def measure_next(_: object) -> None:
        name, file = waiting[0]
        try:
            if len(waiting) > MOST_LOGS:
                raise InputError(f"the page takes {MOST_LOGS} logs at once")
            outcome: LogFile | str = measure_file(file, name)
        except InputError as error:
            outcome = f"{name[:60]} was not read: {error}"
        with internals.uninterrupted():  # Not sooner: a click meanwhile stops this run, and the next one goes on.
            read.append(outcome)
            waiting.pop(0)[1].close()

    if waiting:
        one_at_a_time(lambda: progress.in_turn(range(len(waiting)), measure_next))
    if not read:
        return
    files, problems = [one for one in read if isinstance(one, LogFile)], [one for one in read if isinstance(one, str)]
    earlier = shown.flights if (shown := in_hand().failed_log or in_hand().log) else Flights(())
    flights = earlier.with_files(files, MOST_LOGS) if files else None
    with internals.uninterrupted():
        read.clear()
        if flights:
            take_log(OpenedLog(replace(flights, like=_flier_of(files[-1].own))))
    for problem in problems:
        st.error(site.sentence(problem), icon=":material/error:")
    if flights and (gone := [one.name[:40] for one in earlier.files if one.name and one not in flights.files]):
        why = f"The page keeps the last {MOST_LOGS} logs of one craft, and each only once"
        st.info(site.plain(f"No longer here: {', '.join(gone)}. {why}."), icon=":material/info:")


def _flier_of(report: LogReport) -> Craft:
    """The visitor's craft, if it runs this log's firmware. A look at the simulated flight has not replaced it."""
    kept = next((one for one in reversed(hand().shelf) if not one.craft.vehicle.is_simulated), None)
    if (
        kept
        and kept.is_real
        and not kept.is_away
        and report.found.firmware in (kept.settings.get("firmware"), kept.craft.vehicle.firmware)
    ):
        return Craft(kept.craft.design)
    return Craft()


def take_log(log: OpenedLog, corrects: bool = False) -> None:
    """Take the craft that a log has measured in hand. A log that gives none replaces nothing.

    `corrects` is for another choice about the files that are open.
    """
    try:
        craft = log.flights.report.craft()
    except InputError as error:
        in_hand().failed_log = log._replace(problem=str(error))
        return
    last = in_hand()
    corrects = corrects and last.log is not None and last.log.name == log.name
    if last.imported and not corrects:
        st.toast(site.plain(f"This log's settings take the place of {last.imported.name[:40]}."), duration="long")
    kept = crafts.correct(craft) if corrects else crafts.take(craft)
    if not corrects:  # A file that was imported earlier is older than this flight, and so is any word on its motors.
        kept.settings = without(kept.settings, ("imported", "motors_cool"))
    kept.log, kept.failed_log, last.failed_log = log._replace(problem=""), None, None


def offer_the_earlier_log() -> None:
    def go_back() -> None:
        in_hand().failed_log = None

    if (kept := in_hand()).failed_log and kept.log and kept.log.name != kept.failed_log.name:
        name = site.plain(kept.log.name[:40] or "the simulated flight")
        st.button(f"Back to {name}, which your craft is measured from", icon=":material/undo:", on_click=go_back)


def ask_for_a_log() -> None:
    def take(name: str, data: bytes) -> None:
        file = TemporaryFile()  # noqa: SIM115 (It waits on disk, with no name, and is gone once closed or dropped.)
        file.write(data)
        st.session_state.setdefault(_WAITING, []).append((name, file))

    label = "A Betaflight .bbl or .bfl, a PX4 .ulg or an ArduPilot .bin"
    widgets.uploader(label, "_log_upload", take, MOST_MEGABYTES, several=True)
    st.caption(
        f"Up to {MOST_LOGS} logs of one craft, to compare and pool, of {MOST_MEGABYTES} MB each; `quadlab log` takes "
        "larger ones. Positions are never read, and a file is dropped as soon as it has been measured."
    )


def offer_the_simulated_flight() -> None:
    def use() -> None:
        take_log(OpenedLog(Flights((simulated_file(),))))

    st.button("No log at hand? Try a simulated flight", icon=":material/science:", on_click=use)


def show_how_to_record() -> None:
    for tab, steps in zip(st.tabs(list(HOW_TO_RECORD)), HOW_TO_RECORD.values(), strict=True):
        tab.markdown(
            f"1. {steps}\n"
            "2. In calm air, with room around you, hover for a minute on the tune that you have.\n"
            "3. Give quick taps of roll for 20 s, a few each second. Then do the same on pitch, and on yaw. Keep them "
            "small enough that the motors do not reach their limits. A chirp or a System ID sweep is better still."
        )
