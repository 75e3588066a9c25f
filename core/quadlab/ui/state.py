"""A page's settings, kept in the session and mirrored in the address bar.

Streamlit's own query binding would put labels in the URL in place of public names, and add a history entry per widget.
"""

import secrets
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import parse_qsl

import streamlit as st

from quadlab.base.links import MOST_KEYS, without_tracking
from quadlab.base.params import LONGEST_VALUE, InputError, Pairs, Params, Settings, without
from quadlab.base.result import Metric
from quadlab.labs.address import GOAL_KEY, MAP_KEY, PIN_KEY, MapChoice, read_exercise
from quadlab.labs.goal import Goal, goal_key, read_goal
from quadlab.ui import internals
from quadlab.ui.site import sentence

P = TypeVar("P", bound=Params)

NOTHING_SET = "defaults"
OPEN_TAB_KEY, MAP_TAB = "_open_tab", "Explore"  # A link with a goal or a map asks `widgets.tabs` to open that tab.
_CRAFT = ("vehicle", "start")  # the settings that the others are relative to
_REFUSED = "Nothing was changed"
MOST_NOTICES = 5
MOST_UNDOS = 10


class Sharing(NamedTuple):
    """The settings that follow the visitor from page to page."""

    names: Collection[str]
    bring: Callable[[Settings, Settings], dict[str, Any]]  # the page's settings, from a link's and its present ones
    hold: Callable[["PageState[Any]"], None]  # takes note of them, as soon as they change
    label: str  # of what is brought through the menu, such as "your vehicle"


class Replaced(NamedTuple):
    """What the visitor had before something replaced it."""

    by: str  # such as "the experiment"
    settings: dict[str, Any]
    only: tuple[str, ...] | None = None  # the names that Undo brings back, if not all


class Seen(NamedTuple):
    """A run that the visitor has had on screen. The browser keeps its signals."""

    id: str
    settings: dict[str, Any]
    metrics: Mapping[str, Any]


@dataclass
class _Memory:
    settings: dict[str, Any] = field(default_factory=dict)
    pinned: dict[str, Any] | None = None
    goal: Goal = ()
    map: MapChoice | None = None
    seen: list[Seen] = field(default_factory=list)  # the present run, and the one before it
    passed_on: dict[str, str] = field(default_factory=dict)
    own: set[str] = field(default_factory=set)  # the settings that are the visitor's work, and not a preset's
    replaced: list[Replaced] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    refused: bool = False
    toast: str = ""  # shown once, since the notices may be scrolled out of sight
    written: dict[str, str] | None = None  # the query as this session last left it
    edited: bool = False  # since then
    has_moved: bool = False  # since the address was last read
    take: int = 0  # counts the times that playback should start again
    starts_at: float = 0.0  # s, of the latest take


class PageState(Generic[P]):
    """Make one at the top of a page. Change it only from widget callbacks, which run before the page does."""

    def __init__(
        self,
        name: str,
        kind: type[P],
        check: Callable[[P], None] = lambda params: None,
        *,
        sharing: Sharing | None = None,
        passed_on: Collection[str] = (),
        as_set: Collection[str] = (),
        metrics: Mapping[str, Metric] | None = None,
        place: Mapping[str, str] | None = None,
    ) -> None:
        """`check` may raise InputError for what the library allows and a shared site cannot afford.

        The keys named `passed_on` mean nothing here, but stay in the address for a link to take along. Those named
        `as_set` count as set even where they equal their default. With `metrics`, a link may hold a goal and a map.
        `place` is the part of the address that says what the page shows, such as which challenge. It stays as it is.
        """
        self.kind, self._check, self._passed_on, self._as_set = kind, check, passed_on, as_set
        self._metrics, self._sharing = metrics, sharing
        self._memory: _Memory = st.session_state.setdefault(f"_state:{name}", _Memory())
        place, address = dict(place or {}), st.query_params.to_dict()
        memory, query = self._memory, without(address, place)
        arrived = st.session_state.get("_arrived")
        if arrived and memory.refused:  # It was about an entry that the visitor has since left behind.
            memory.notices, memory.refused = [], False
        if arrived:
            st.session_state.pop(OPEN_TAB_KEY, None)
        pairs = [(key, value) for key in query for value in st.query_params.get_all(key)]
        is_a_step_back = query and internals.came_from_history()
        if sharing and arrived and not is_a_step_back and query.keys() <= kind.declared().keys() & sharing.names:
            self._arrive(pairs, sharing)  # The menu, or a link that speaks only of the craft, leaves the rest as it is.
        elif memory.written is None or (query != memory.written and self._visitor_chose(query)):
            self._read(pairs)
        # On arriving, the last page's late answer may yet write its own settings into the address.
        overwrite = arrived or len(pairs) > len(query)
        self.params: P = kind.build(memory.settings)
        self.defaults = kind.defaults(memory.settings)
        self.pinned: P | None = None if memory.pinned is None else kind.build(memory.pinned)

        wanted = kind.as_texts(memory.settings) | memory.passed_on
        if memory.pinned is not None:
            wanted[PIN_KEY] = kind.as_query(memory.pinned) or NOTHING_SET
        if memory.goal:
            wanted[GOAL_KEY] = goal_key(memory.goal)
        if memory.map:
            wanted[MAP_KEY] = memory.map.key
        if arrived:
            memory.seen = []
        if place | wanted != address or overwrite:
            st.query_params.from_dict(place | wanted)
        memory.written, memory.edited = wanted, False
        if sharing:
            sharing.hold(self)
        st.session_state["_arrived"] = False

    def _visitor_chose(self, query: dict[str, str]) -> bool:
        """Whether an address that the page did not write is one that the visitor went to."""
        arrived = st.session_state.get("_arrived")
        if not query:  # The menu clears the query. That is no reason to forget the visitor's settings.
            return internals.came_from_history() and not arrived
        return arrived or not (self._memory.edited or internals.came_from_a_widget())

    def _arrive(self, pairs: Pairs, sharing: Sharing) -> None:
        memory, by = self._memory, "the link" if pairs else sharing.label
        link, notices = self._salvage(pairs, "the link")
        settings, problems = self.kind.salvage(sharing.bring(link, memory.settings), self._check)
        if settings != memory.settings:
            if settings.get("vehicle") == memory.settings.get("vehicle"):  # Another craft's stay with that craft.
                self._set_aside(by, settings)
            memory.settings, memory.own = settings, memory.own | set(settings)
        memory.notices = [*notices, *(f"Left out to make room for {by}: {problem}" for problem in problems)]

    def bring(self, by: str, *, always: bool = False) -> None:
        """Show the craft that a callback has just taken in hand."""
        assert self._sharing
        memory = self._memory
        self.replace(self._sharing.bring({}, memory.settings), restart=True, by=by, quietly=True, always=always)
        memory.passed_on = {key: one for key, one in memory.passed_on.items() if key not in self._sharing.names}

    def tell(self, news: str) -> None:
        self._memory.toast = news

    def _read(self, pairs: Pairs) -> None:
        memory = self._memory
        pairs = without_tracking(pairs)
        pin, memory.has_moved = dict(pairs).get(PIN_KEY), False
        memory.passed_on = {
            key: value for key, value in pairs if key in self._passed_on and len(value) <= LONGEST_VALUE
        }
        own = [pair for pair in pairs if pair[0] not in (PIN_KEY, *memory.passed_on)]
        if self._metrics:
            own = [pair for pair in own if pair[0] not in (GOAL_KEY, MAP_KEY)]
        settings, problems = self._salvage(own, "the link")
        if self._metrics:
            memory.goal, memory.map, unread = read_exercise(pairs, self.kind, self._metrics)
            problems += unread
            if (memory.goal or memory.map) and not internals.came_from_history():
                st.session_state[OPEN_TAB_KEY] = MAP_TAB
        if memory.passed_on:
            problems.append(f"Not used on this page, but kept for the arena: {', '.join(memory.passed_on)}")
        if not internals.came_from_history():
            self._set_aside("the link", settings)
        memory.settings, memory.own, memory.pinned, memory.notices = settings, set(settings), None, problems
        if pin is not None:
            pinned = [] if pin == NOTHING_SET else parse_qsl(pin, keep_blank_values=True)
            memory.pinned, problems = self._salvage(pinned, "the pinned run")
            memory.notices += problems + self.kind.repeats([pair for pair in pairs if pair[0] == PIN_KEY])

    def _salvage(self, pairs: Pairs, source: str) -> tuple[dict[str, Any], list[str]]:
        if len(pairs) > MOST_KEYS:
            return {}, [f"Left out of {source}: everything, since it has more than {MOST_KEYS} keys"]
        settings, problems = self.kind.salvage(dict(pairs), self._check)
        repeats = [f"In {source}, {repeat}" for repeat in self.kind.repeats(pairs)]
        return settings, [*(f"Left out of {source}: {problem}" for problem in problems), *repeats]

    @property
    def latest(self) -> P:
        """The parameters as callbacks should see them. With `params`, a second callback would undo the first."""
        return self.kind.build(self._memory.settings)

    @property
    def settings(self) -> dict[str, Any]:
        """What the visitor has set."""
        return dict(self._memory.settings)

    @property
    def passed_on(self) -> dict[str, str]:
        return dict(self._memory.passed_on)

    @property
    def goal(self) -> Goal:
        return self._memory.goal

    def set_goal(self, text: str) -> str | None:
        """Take a typed goal. If any of it cannot be read, keep the old one and return the reason."""
        goal, problems = read_goal(text, self._metrics or {})
        if problems:
            return problems[0]
        self._memory.goal, self._memory.edited = goal, True
        return None

    @property
    def map(self) -> MapChoice | None:
        """What Explore shows, if the visitor or their link has chosen."""
        return self._memory.map

    def set_map(self, choice: MapChoice) -> None:
        self._memory.map, self._memory.edited = choice, True

    def note_run(self, metrics: Mapping[str, Any]) -> list[Seen]:
        """Record that the present settings gave these metrics. Returns this run, and the one before it if any."""
        memory = self._memory
        if not memory.seen or memory.seen[0].settings != memory.settings:
            memory.seen = [Seen(secrets.token_hex(4), self.settings, metrics), *memory.seen[:1]]
        return memory.seen

    @property
    def edited(self) -> bool:
        """Whether a callback has changed something that the page does not show yet."""
        return self._memory.edited

    @property
    def has_moved(self) -> bool:
        """Whether the settings are the visitor's own change, and not those of the last link that they opened."""
        return self._memory.has_moved

    @property
    def take(self) -> int:
        return self._memory.take

    @property
    def starts_at(self) -> float:
        return self._memory.starts_at

    @property
    def refused(self) -> bool:
        """Whether the last change was turned down."""
        return self._memory.refused

    @property
    def last_replaced(self) -> Replaced | None:
        return self._memory.replaced[-1] if self._memory.replaced else None

    def update(self, changes: Mapping[str, Any], *, restart: bool = False, by: str = "") -> None:
        self.replace(self.kind.with_changes(self._memory.settings, changes), restart=restart, by=by)

    def replace(
        self,
        settings: Mapping[str, Any],
        *,
        restart: bool = False,
        starts_at: float = 0.0,
        by: str = "",
        quietly: bool = False,
        always: bool = False,
    ) -> None:
        """Take these settings in place of the present ones. If they cannot be used, say why and change nothing.

        `by` names what replaces them, if that is not the visitor's own hand. Their work is then kept for `undo`,
        and they are told so unless `quietly`. With `always`, Undo is offered even if nothing of theirs is lost.
        """
        memory = self._memory
        try:
            built = self.kind.build(settings, self._check)
        except InputError as error:
            if error.instead is None:
                self.refuse(error)
            else:
                self.replace({**settings, **error.instead}, restart=restart, starts_at=starts_at, by=by)
                memory.toast = f"Lowered {error}"
            return
        new = built.settings() | {name: getattr(built, name) for name in self._as_set if name in settings}
        if by:
            changed = tuple(name for name in {*new, *memory.settings} if new.get(name) != memory.settings.get(name))
            if not self._set_aside(by, new) and always and changed:
                self.remember(Replaced(by, memory.settings, changed))
            memory.toast = "" if quietly else memory.toast
        else:
            memory.own |= {name for name in new if new[name] != memory.settings.get(name)}
        memory.settings, memory.notices, memory.refused, memory.edited = new, [], False, True
        memory.has_moved = True
        if restart:
            memory.take, memory.starts_at = memory.take + 1, starts_at
        if self._sharing:  # The visitor may be on another page before this one runs again.
            self._sharing.hold(self)

    def _set_aside(self, by: str, new: Mapping[str, Any]) -> bool:
        """Returns whether any of the visitor's work is lost."""
        memory = self._memory
        if lost := {name for name, value in memory.settings.items() if name in memory.own and new.get(name) != value}:
            self.remember(Replaced(by, memory.settings))
            memory.own -= lost
            many = "one" if len(lost) == 1 else len(lost)
            memory.toast = f"{by[0].upper()}{by[1:]} replaced {many} of your settings. Undo goes back"
        return bool(lost)

    def remember(self, replaced: Replaced) -> None:
        self._memory.replaced = [*self._memory.replaced, replaced][-MOST_UNDOS:]

    def forget_undos(self) -> None:
        self._memory.replaced = []

    def undo(self, replaced: Replaced | None) -> None:
        """Bring back what was last replaced, unless an earlier press has already done so."""
        if replaced and replaced is self.last_replaced:
            _, settings, only = self._memory.replaced.pop()
            now = self.settings
            # What the visitor has set since then stays, unless it was for another craft.
            same_craft = all(now.get(name) == settings.get(name) for name in _CRAFT)
            since, only = (self._memory.own - settings.keys(), only) if same_craft else (set(), None)
            kept = {name: value for name, value in now.items() if (name not in only if only else name in since)}
            back = {name: value for name, value in settings.items() if not only or name in only}
            self.replace(kept | back, restart=not only)

    def refuse(self, reason: object) -> None:
        self._memory.toast = f"{_REFUSED}: {reason}"
        self._memory.notices, self._memory.refused = [self._memory.toast], True

    def show_undo(self) -> None:
        if replaced := self.last_replaced:
            help = f"Go back to what you had set before {replaced.by}."
            st.button("Undo", key="undo", icon=":material/undo:", help=help, on_click=self.undo, args=(replaced,))

    def pin(self, settings: Mapping[str, Any] | None) -> None:
        self._memory.pinned, self._memory.edited = None if settings is None else dict(settings), True

    def show_notices(self) -> Any:
        """Show the notices. Returns their container, for whatever else comes and goes at the top of the page."""
        # Always one container, so that a notice does not move what follows and make the browser rebuild it.
        with (place := st.container(key="ql-notices")):
            notices = self._memory.notices
            for notice in notices[:MOST_NOTICES]:
                st.warning(sentence(notice), icon=":material/warning:")
            if len(notices) > MOST_NOTICES:
                st.warning(f"{len(notices) - MOST_NOTICES} more values were left out.", icon=":material/warning:")
        if self._memory.toast:
            icon = ":material/warning:" if self.refused else ":material/info:"
            # site.css knows a refusal by its bold words, and hides it as soon as its notice has gone.
            st.toast(sentence(self._memory.toast).replace(_REFUSED, f"**{_REFUSED}**", 1), icon=icon, duration="long")
            self._memory.toast = ""
        return place
