"""A press does what its control said, once: at any pace of a double click, and however long it is held."""

import itertools
import json
import os
import re
from urllib.parse import urlencode

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg

from quadlab.kit.kit import Kit

KIT = {"ready": ".ql-kit-figures", "slow_link": 100}
PACES = list(itertools.product((100, 300, 500), (20, 400)))  # ms between two presses, and ms that each is held
ROUNDS = len(PACES) if os.environ.get("QUADLAB_EVERY_PACE") else 1  # Otherwise the paces take turns among the buttons.
OWN_PARTS = json.dumps([{"id": f"mine-{n}", "slot": "accessory", "name": f"Mine {n}", "mass_g": n} for n in (1, 2, 3)])
BUTTONS = ":is([data-testid=stButton], [data-testid=stFormSubmitButton]) button:enabled:visible"
LAB_TABS = {
    "altitude?kp=12": ["Explore"],
    "arena?roll_kp=30&path=waypoints&duration=8": ["Flight", "Tuner and robustness"],
}
WALKS = {
    **{lab: [] for lab in ("integrators", "cascade", "mixer", "fusion", "sim-to-real", "log")},
    **LAB_TABS,
    "export?vehicle=whoop-75&numbers=roll_p:31&imported=true": [],
    f"kit?{urlencode({'start': 'whoop-75', 'propeller': 'gemfan-3016', 'own_parts': OWN_PARTS})}": [
        *("Video", "Gear list", "Find the best", "Your own")
    ],
}


def calm(visitor):
    visitor.page.wait_for_selector("body.ql-guarded", state="attached")
    visitor.page.wait_for_timeout(350)
    visitor.settle()
    visitor.page.wait_for_timeout(300)


def press(visitor, control, gap=None, held=20):
    """With a `gap`, twice on the same spot."""
    control.evaluate("control => control.scrollIntoView({ block: 'center' })")
    control.hover()
    for wait in [0] if gap is None else [gap, 0]:
        visitor.page.mouse.down()
        visitor.page.wait_for_timeout(held)
        visitor.page.mouse.up()
        visitor.page.wait_for_timeout(wait)
    calm(visitor)


def button(visitor, name):
    return visitor.page.get_by_role("button", name=name).first


def open_tab(visitor, name):
    """Or the fold-out of that name."""
    visitor.page.get_by_role("tab", name=name).or_(visitor.page.locator("summary", has_text=name)).first.click()
    calm(visitor)


@pytest.mark.parametrize("first_pace", range(ROUNDS))
@pytest.mark.parametrize("path", WALKS, ids=lambda path: path.partition("?")[0])
def test_a_double_click_on_any_button_reaches_the_server_once(visit, path, first_pace):
    """It presses every kind of button on a page, including those that earlier presses bring up."""
    visitor = visit(path, ready="[data-testid=stButton]", slow_link=100)
    visitor.page.evaluate("""() => {
      const send = WebSocket.prototype.send;
      window.sent = [];
      WebSocket.prototype.send = function (data) { sent.push([...data]); send.call(this, data); };
    }""")
    calm(visitor)
    tried, paces = set(), itertools.islice(itertools.cycle(PACES), first_pace, None)

    def untried():
        """Buttons that one line of code makes are of one kind. Those that empty the page come last."""
        found = visitor.page.locator(BUTTONS).evaluate_all(
            "all => all.map((one) => [one.closest('[data-testid=stElementContainer]').className, one.textContent])"
        )
        for place, (classes, text) in sorted(
            enumerate(found), key=lambda one: bool(re.search("Reset|Put away", one[1][1]))
        ):
            listed = re.search(r"st-key-(try|preset|kit-(mend|use|add|gear|edit|forget))-", classes)
            if (kind := listed[1] if listed else text) not in tried:
                tried.add(kind)
                return visitor.page.locator(BUTTONS).nth(place), text
        return None

    for tab in [*WALKS[path], None]:
        if tab:
            open_tab(visitor, tab)
        while found := untried():
            visitor.page.evaluate("sent.length = 0")
            press(visitor, found[0], *(pace := next(paces)))
            requests = [BackMsg.FromString(bytes(one)).rerun_script for one in visitor.page.evaluate("sent")]
            pressed = [one.id for request in requests for one in request.widget_states.widgets if one.trigger_value]
            assert len(pressed) == 1, (found[1], pace, pressed)
    assert len(tried) >= 2


@pytest.mark.parametrize(("gap", "held"), PACES[1::2])
def test_a_double_click_on_a_suggestion_makes_that_one_change_and_undo_takes_it_back(visit, gap, held):
    link = {"start": "whoop-75", "propeller": "gemfan-3016", "vtx": "o4-pro"}
    visitor = visit(f"kit?{urlencode(link)}", **KIT)
    calm(visitor)
    press(visitor, button(visitor, "Gemfan 1614-3"), gap, held)
    assert visitor.query.get("propeller") != "gemfan-3016"
    assert visitor.query["vtx"] == "o4-pro"
    press(visitor, button(visitor, "Undo"), gap, held)
    assert visitor.query == link


@pytest.mark.parametrize("gap", [100, 500])
def test_a_double_click_on_an_accessory_adds_that_one(visit, gap):
    visitor = visit("kit", **KIT)
    open_tab(visitor, "Extras")
    visitor.page.locator(".st-key-kit-accessory").get_by_role("combobox").click()
    press(visitor, visitor.page.get_by_role("option").nth(1), gap)
    assert len({*visitor.query["accessory"].split(",")} - {*Kit.build({}).accessory}) == 1


def test_accessories_chosen_before_their_labels_have_changed_are_all_added(visit):
    visitor = visit("kit", **KIT | {"slow_link": 900})
    open_tab(visitor, "Extras")
    visitor.page.locator(".st-key-kit-accessory").get_by_role("combobox").click()
    for place in (0, 2):
        visitor.page.get_by_role("option").nth(place).click()
        visitor.page.wait_for_timeout(700)
    calm(visitor)
    assert len({*visitor.query["accessory"].split(",")} - {*Kit.build({}).accessory}) == 2


@pytest.mark.parametrize("held", [20, 700])
@pytest.mark.parametrize("earlier", ["", "&goal=settling_time<9"])
def test_a_typed_goal_is_the_one_that_is_used(visit, earlier, held):
    visitor = visit(f"altitude?kp=12{earlier}", slow_link=100)
    open_tab(visitor, "Explore")
    visitor.page.get_by_role("textbox", name="Goal").fill("overshoot under 7")
    press(visitor, button(visitor, "Use this"), held=held)
    assert visitor.query == {"kp": "12", "goal": "overshoot_pct<7", "map": "overshoot_pct,kp,kd"}


@pytest.mark.parametrize("held", [20, 200, 900])
@pytest.mark.parametrize("link", ["", "?vehicle=freestyle-5in"])
def test_a_firmware_pressed_straight_after_typing_a_crafts_figures_counts(visit, link, held):
    visitor = visit(f"export{link}", ready=".st-key-ql-boxes-craft", slow_link=100)
    calm(visitor)
    for label, text in (("Mass (kg)", "1.4"), ("Wheelbase (mm)", "450"), ("Prop diameter (in)", "10")):
        visitor.page.get_by_role("textbox", name=label).fill(text)
    press(visitor, visitor.page.locator(".st-key-_export_firmware").get_by_text("ArduPilot"), held=held)
    assert (visitor.query["firmware"], "mass_kg=1.4" in visitor.query["vehicle"]) == ("ardupilot", True)
