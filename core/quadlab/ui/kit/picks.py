"""Choosing the parts. Each choice says whether it fits the rest of the kit."""

from functools import partial
from typing import Any

import streamlit as st

from quadlab.kit.bill import dollars
from quadlab.kit.catalogue import builds
from quadlab.kit.checks import Trial, trials
from quadlab.kit.compatibility import LEVELS
from quadlab.kit.kit import NONE
from quadlab.kit.specs import SLOTS
from quadlab.ui import site, widgets
from quadlab.ui.kit.page import KitPage, bound

_TABS = {
    "Airframe": ("frame", "motor", "propeller", "battery", "payload_g"),
    "Electronics": ("stack", "flight_controller", "esc", "power_module", "receiver", "firmware"),
    "Video": ("camera", "vtx", "antenna", "goggles", "video_power"),
    "Ground": ("radio", "radio_battery", "charger", "safety"),
    "Extras": ("gps", "telemetry", "accessory", "bench"),
}
_LABELS_KEPT = 4  # for each choice
_MARKS = {"ok": "✓", "unknown": "?", "warn": "!", "block": "✕"}


def show_builds(page: KitPage) -> None:
    names = {name: build.name for name, build in builds().items()}
    with st.container(horizontal=True, vertical_alignment="center", key="ql-kit-builds"):
        form = {"options": list(names), "format_func": names.get, "required": True, "label_visibility": "collapsed"}
        bound(st.pills, "Start from", "kit-start", page.kit.start, page.start, wrap=True, **form)
        st.caption(builds()[page.kit.start].about, width="content")


def show_picks(page: KitPage) -> None:
    label, tab = widgets.tabs("_kit_picks", *_TABS)
    with tab:
        for name in _TABS[label]:
            if name in SLOTS:
                _picker(page, name)
            else:
                widgets.control(page.state, name, reach=_most_payload(page) if name == "payload_g" else None)
        _suggestions(page, _TABS[label])
        st.caption("✓ fits the rest &ensp; ✕ does not &ensp; !&nbsp;warning &ensp; ?&nbsp;unknown")


def _most_payload(page: KitPage) -> float:
    figures = page.report.figures
    return max(10.0, 3 * figures.max_thrust_per_motor_g.value) if figures else 1000.0


def _level(trial: Trial) -> str:
    return trial.objection.level if trial.objection else "ok"


def _label(trial: Trial) -> str:
    part, objection = trial.part, trial.objection
    price = dollars(part["price_usd"]) if part.get("price_usd") is not None else "unpriced"
    pack = f" for {part.get('pack')}" if part.get("pack", 1) > 1 and price != "unpriced" else ""
    return f"{_MARKS[_level(trial)]} {part.name} · {objection.title if objection else price + pack}"


def _picker(page: KitPage, slot: str) -> None:
    tried = sorted(trials(page.kit, slot), key=lambda trial: -LEVELS.index(_level(trial)))
    labels: dict[str, str] = {}
    for trial in tried:  # A menu tells its choices apart by their labels, and own parts may share a name.
        label = _label(trial)
        labels[trial.part.id] = f"{label} ({trial.part.id})" if label in labels.values() else label
    if not SLOTS[slot].several:
        labels[NONE] = "✕ None, but it needs one" if slot in page.report.assembly.required() else "None"
    # The browser sends a choice as its label, which the marks and remarks may have changed by then.
    earlier: dict[str, str] = st.session_state.setdefault(f"_labels:{slot}", {})
    for name, label in labels.items():
        earlier.pop(label, None)
        earlier[label] = name
    for label in list(earlier)[: -_LABELS_KEPT * len(labels)]:
        del earlier[label]
    show = partial(bound, label=SLOTS[slot].label, key=f"kit-{slot}")

    def take_several(chosen: list[str]) -> None:
        page.change(**{slot: [earlier.get(one, one) for one in chosen]})

    if SLOTS[slot].several:
        chosen = list(page.kit.ids(slot))
        form: dict[str, Any] = {"options": list(labels), "format_func": labels.get, "placeholder": "None"}
        show(st.multiselect, shown=chosen, take=take_several, **form)
        return

    def take(chosen: str) -> None:
        name = earlier.get(chosen, chosen)
        if name == NONE:
            page.change(**{slot: NONE})
        elif part := page.state.latest.known_parts().get(name):
            page.fit(part)

    show(st.selectbox, shown=getattr(page.kit, slot), take=take, options=list(labels), format_func=labels.get)


def _suggestions(page: KitPage, slots: tuple[str, ...]) -> None:
    """The optional parts that suit the build, for slots that still have room."""
    kit = page.kit
    with st.container(horizontal=True, gap="xsmall", key="ql-kit-suggested"):
        for part in (kit.known_parts()[name] for name in builds()[kit.start].suggested):
            room = part.id not in kit.ids(part.slot) if SLOTS[part.slot].several else not kit.ids(part.slot)
            if part.slot in slots and room:
                st.button(
                    site.plain(part.name), f"kit-add-{part.id}", icon=":material/add:", on_click=page.fit, args=(part,)
                )
