"""The parts that every lab's page is made of. A page calls them in the order that it wants them shown."""

import math
import threading
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from quadlab.base import progress
from quadlab.base.params import only
from quadlab.base.result import Run, Verdict, listed
from quadlab.charts.figure import Figure, Panel, points_csv, time_figure
from quadlab.labs import TITLES
from quadlab.labs.lab import Lab, cached_run
from quadlab.ui import site, widgets
from quadlab.ui.browser import Message, lean, plots
from quadlab.ui.diagrams import DIAGRAMS, show_diagram
from quadlab.ui.experiments import show_experiments
from quadlab.ui.metrics import for_the_browser, show_goal, show_metrics
from quadlab.ui.player import Action, Stage, player
from quadlab.ui.previews import STAGE_KEY, serve_previews
from quadlab.ui.source import show_source
from quadlab.ui.state import PageState, Sharing
from quadlab.ui.waiting import patiently

_VERDICTS = {"good": (st.success, "check_circle"), "warn": (st.warning, "error"), "bad": (st.error, "cancel")}
_BADGES: dict[str, Any] = {"good": "green", "warn": "orange", "bad": "red"}


class LabPage:
    def __init__(
        self,
        lab: Lab,
        check: Callable[[Any], None] = lambda params: None,
        unpinned: Iterable[str] = (),
        begin: bool = True,
        sharing: Sharing | None = None,
        place: Mapping[str, str] | None = None,
    ) -> None:
        """Read the address and, with `begin`, show the title and run the lab.

        A pinned run and a preview go without the `unpinned` settings.
        """
        self.lab, self._unpinned = lab, set(unpinned)
        self.state: PageState[Any] = PageState(
            lab.name, lab.params, check, sharing=sharing, metrics=lab.metrics, place=place
        )
        self.params: Any = self.state.params
        # The session keeps this page for its callbacks. The runs are large, so they go when the rerun's thread ends.
        self._thread = threading.local()
        if begin:
            show_title(lab)
            self.begin()

    def begin(self) -> None:
        """Show the notices, and run the lab."""
        self.notices = self.state.show_notices()
        with self.notices:
            self._thread.runs = patiently(self._simulate)
            if self.state.goal:
                show_goal(self.lab, self.run, self.state.goal)
        self._seen = self.state.note_run(self.run.metrics)

    def _simulate(self) -> list[Run]:
        lab, pinned = self.lab, self.state.pinned
        wanted = [self.params, *([lab.params.build(self._pinnable(pinned.settings()))] if pinned else [])]
        return progress.in_turn(wanted, partial(cached_run, lab.simulate), [*map(lab.work, wanted)])

    @property
    def _runs(self) -> list[Run]:
        return getattr(self._thread, "runs", None) or self._simulate()

    @property
    def run(self) -> Run:
        return self._runs[0]

    @property
    def pinned(self) -> Run | None:
        return self._runs[1] if self.state.pinned else None

    def _pinnable(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if name not in self._unpinned}

    def stage(self) -> tuple[Any, Any]:
        """A column for the moving picture, and one for the main controls: beside it, or under it on a phone."""
        with st.container(key="ql-stage"):
            picture, controls = st.columns([2.05, 1], gap="medium")
        self.serve_previews()
        return picture, controls

    def serve_previews(self) -> None:
        with st.container(key="ql-hidden"):
            serve_previews(self.lab, self.state, self._unpinned)

    def player(self, stage: Stage, actions: Sequence[Action] = ()) -> None:
        """The picture with its curves. The stage also says which metrics `metrics` shows, and what a preview holds."""
        goal = self.state.goal
        names = dict.fromkeys([*(limit.metric for limit in goal), *stage.metrics])
        diagram = DIAGRAMS[self.lab.name].signals if self.lab.name in DIAGRAMS else ()
        self.shown = st.session_state[STAGE_KEY] = stage = stage._replace(metrics=tuple(names), diagram=diagram)
        player(
            stage,
            self.run,
            actions=actions,
            pinned=self.pinned,
            take=self.state.take,
            starts_at=self.state.starts_at,
            metrics=for_the_browser(self.lab, stage.metrics, self.run, goal, self._earlier),
            settings=self.params.as_texts(self.state.settings),
            **self._ghost,
        )

    @property
    def _ghost(self) -> dict[str, Any]:
        """Names this run and the one before, whose lines the browser still has."""
        now, *before = self._seen
        return {"run": now.id, "before": before[0].id if before and not self.state.pinned else None}

    def at_playhead(self, name: str, needs_s: float, *, toggles: bool = False) -> Callable[[Message], object]:
        """An action that adds the playhead's time to a list, and lengthens the flight to show `needs_s` more.

        Where each time `toggles` something, a new one would turn the later ones round, so they go.
        """

        def add(message: Message) -> None:
            now, params = round(message["time"], 2), self.state.latest
            kept = [time for time in getattr(params, name) if time < now or (time > now and not toggles)]
            duration = max(params.duration, min(math.ceil(now + needs_s), params.declared()["duration"].high))
            self.act(
                {name: [*kept, now], "duration": duration},
                now,
                drops=toggles and max(getattr(params, name), default=0) > now,
            )

        return add

    def act(self, changes: Mapping[str, Any], time: float, *, drops: bool) -> None:
        """Make the changes that an action at this time needs. `drops` says that later actions are lost to it."""
        if time >= changes["duration"]:
            self.state.refuse(f"the flight cannot last longer than {changes['duration']:g} s, so act before its end")
        else:
            self.state.update(changes, by="starting anew from here" if drops else "")

    def controls(self, *names: str, disabled: bool = False) -> None:
        widgets.controls(self.state, *names, disabled=disabled)

    def in_pairs(self, *names: str, disabled: bool | Container[str] = False) -> None:
        """Controls two abreast. `disabled` greys all or some."""
        with st.container(key=f"ql-pairs-{names[0]}"):  # a grid, which is a third of the elements that columns are
            for name in names:
                greyed = disabled if isinstance(disabled, bool) else name in disabled
                widgets.control(self.state, name, disabled=greyed)

    def presets(self, names: Iterable[str] | None = None, label: str = "Presets") -> None:
        """A menu that applies a preset when it is chosen."""
        presets, key = self.lab.presets, f"_preset:{label}"

        def apply() -> None:
            if chosen := st.session_state[key]:
                self.apply_preset(chosen)

        if st.session_state.get(key):
            st.session_state[key] = None
        st.selectbox(
            label,
            list(presets if names is None else names),
            index=None,
            format_func=lambda name: presets[name].label,
            key=key,
            placeholder="Choose…",
            on_change=apply,
            filter_mode=None,
        )

    def preset_buttons(self, names: Iterable[str] | None = None) -> None:
        """A button for each preset, where there are few and their labels are short."""
        with st.container(horizontal=True, gap="xsmall"):
            for name in self.lab.presets if names is None else names:
                st.button(self.lab.presets[name].label, key=f"preset-{name}", on_click=self.apply_preset, args=(name,))

    def apply_preset(self, preset: str) -> None:
        self.state.replace(self.lab.presets[preset].applied_to(self.state.settings), restart=True, by="the preset")

    def toolbar(self) -> Any:
        """Pin, reset and the CSV. Returns the row, so that a page can add to it."""
        state, row = self.state, st.container(horizontal=True, vertical_alignment="center", key="ql-toolbar")
        with row:
            st.button(
                "Pin this run",
                icon=":material/keep:",
                help="Keep this run as the ghost, and compare every later one with it.",
                on_click=lambda: state.pin(self._pinnable(state.settings)),
                type="tertiary",
            )
            if self.pinned:
                st.button("Unpin", icon=":material/keep_off:", on_click=state.pin, args=(None,), type="tertiary")
            st.button("Reset", icon=":material/restart_alt:", on_click=self._reset, type="tertiary")
            name, help = f"quadlab-{self.lab.name}.csv", "Every signal of this run."
            widgets.download(
                "CSV", lambda: self.lab.run(state.settings).csv(), name, "text/csv", help=help, type="tertiary"
            )
            state.show_undo()
            widgets.typing_toggle()
        return row

    def _reset(self) -> None:
        """The craft stays, since it has a button of its own."""
        self.state.replace(only(self.state.settings, ["vehicle"]), restart=True, by="Reset")

    def metrics(self) -> None:
        """The stage's metrics, each with its change since the pinned run, or else since the run before."""
        show_metrics(self.lab, self.shown.metrics, self.run, self.state.goal, self._earlier, bool(self.pinned))

    @property
    def _earlier(self) -> Mapping[str, Any] | None:
        if self.pinned:
            return self.pinned.metrics
        return self._seen[1].metrics if len(self._seen) > 1 else None

    def verdict(self) -> None:
        """The verdict, and under it any setting that has no effect."""
        show_verdict(self.run.verdict)
        declared, names_by_reason = self.params.declared(), dict[str, list[str]]()
        for name, why in self.params.idle_settings().items():
            names_by_reason.setdefault(why, []).append(f"“{declared[name].label}”")
        lines = [
            f"{listed(names)} {'has' if len(names) == 1 else 'have'} no effect {why}."
            for why, names in names_by_reason.items()
        ]
        if lines:
            st.warning(site.plain(" ".join(lines)), icon=":material/info:")

    def charts(self, figures: Callable[[Run], Sequence[Figure]], key: str = "charts") -> None:
        """A run's charts, with the pinned run or the one before as a ghost in those against time."""
        plots(key, figures(self.run), pinned=lean(figures(self.pinned)) if self.pinned else None, **self._ghost)

    def panels(self, panels: Sequence[Panel]) -> None:
        self.charts(lambda run: [time_figure(panel, run) for panel in panels])

    def figures(self, key: str, figures: Sequence[Figure], on_click: Callable[[Message], object] | None = None) -> None:
        """Charts that are not against the run's time, and so have a CSV of their own."""
        plots(key, figures, on_click)
        name = f"quadlab-{self.lab.name}-{key}.csv"
        widgets.download("These points as a table", partial(points_csv, figures), name, "text/csv", type="tertiary")

    def experiments(self) -> None:
        show_experiments(self.lab, self.state)

    def fold_out(self, label: str, content: str | Callable[[], object]) -> None:
        """Markdown, or a function that draws, made only while it is open."""
        fill = content if callable(content) else partial(st.markdown, content)
        widgets.fold_out(label, f"_fold:{self.lab.name}:{label}", fill)

    def how_it_works(self, equations: str, questions: str | Callable[[], object] = "") -> None:
        """The foot of a lab: its block diagram, its fold-outs, and the way on."""
        st.header("How it works", anchor="how-it-works")
        show_diagram(self.lab.name)
        if questions:
            self.fold_out("Questions people ask", questions)
        self.fold_out("Equations and assumptions", equations)
        self.fold_out("The solver's source", partial(show_source, self.lab))
        self._onward()

    def _onward(self) -> None:
        """Links to the previous lab and the next."""
        order = [*TITLES, "kit"]
        place = order.index(self.lab.name)
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            before, after = order[place - 1] if place else "home", order[place + 1]
            site.page_link(before, f"Back: {site.PAGE_TITLES[before]}", icon=":material/arrow_back:")
            site.page_link(
                after, f"Next: {site.PAGE_TITLES[after]}", icon=":material/arrow_forward:", icon_position="right"
            )


def show_title(lab: Lab) -> None:
    site.heading(site.PAGE_TITLES[lab.name], lab.summary)


def show_verdict(verdict: Verdict) -> None:
    box, icon = _VERDICTS[verdict.level]
    box(verdict.text, icon=f":material/{icon}:")


def show_with_warnings(verdict: Verdict, warnings: Sequence[str]) -> None:
    """One box for a verdict in plain text and its warnings."""
    show_verdict(Verdict(verdict.level, f"{site.plain(verdict.text)}\n\n{site.bullets(warnings)}"))


def show_badge(verdict: Verdict, help: str | None = None) -> None:
    """A verdict of a few words."""
    st.badge(verdict.text, icon=f":material/{_VERDICTS[verdict.level][1]}:", color=_BADGES[verdict.level], help=help)
