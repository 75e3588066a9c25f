import json

import pytest

from tests.kit.support import own
from tests.support import open_page, query

SECTIONS = ["Bill", "Checks", "Performance", "Compare", "Build it", "Your own", "Gear list", "Save and open"]
PICKS = ["Airframe", "Electronics", "Video", "Ground", "Extras"]


@pytest.mark.parametrize("section", SECTIONS)
def test_every_tab_opens_for_a_whole_kit_an_overloaded_one_and_a_bare_bench(section):
    tabs = {"_kit_section": section, "_kit_picks": PICKS[SECTIONS.index(section) % len(PICKS)]}
    for settings, verdict in (
        ({"start": "research-x500"}, "Nothing is known to clash"),
        ({"start": "whoop-75", "payload_g": "900"}, "Do not buy"),
        ({"start": "bench-stack"}, "cannot fly yet"),
    ):
        app = open_page("kit", tabs, **settings)
        assert verdict in [*app.error, *app.success][0].value


def test_a_rule_may_apply_to_two_parts():
    app = open_page("kit", {"_kit_section": "Checks"}, accessory="cap-470uf,cap-1000uf")
    assert sum("stands 35 V" in text.value for text in app.markdown) == 2


def test_a_faulty_link_keeps_what_it_can():
    app = open_page("kit", start="micro-3in", motor="warp-9", battery="gnb-4s-850")
    assert "warp" in app.warning[0].value
    assert query(app) == {"start": "micro-3in", "battery": "gnb-4s-850"}


def test_the_bill_edits_the_link_and_a_new_build_keeps_what_you_own():
    app = open_page("kit")
    app.checkbox("kit-owned-m6ac").check().run()
    app.number_input("kit-quantity-cnhl-6s-1500").set_value(3).run()
    app.text_input("kit-price-rp1").set_value("12.5").run()
    app.text_input("kit-price-rp1").set_value("14,5").run()
    assert "decimals with a point" in app.warning[0].value
    assert query(app) == {"owned": "m6ac", "quantity": "cnhl-6s-1500:3", "price": "rp1:12.5"}
    app.text_input("kit-price-rp1").set_value("").run()
    assert app.text_input("kit-price-rp1").value == "18.99"
    app.button_group("kit-start").set_value("micro-3in").run()
    assert query(app) == {"start": "micro-3in", "owned": "m6ac"}


def test_a_remedy_is_one_click():
    app = open_page("kit", charger="m4ac")
    app.button("kit-mend-beside-0").click().run()
    assert query(app) == {}


def test_an_own_part_is_removed_with_every_mention_of_it():
    part = json.dumps(own("rp1")["own_parts"])
    app = open_page("kit", {"_kit_section": "Your own"}, receiver="mine", own_parts=part, owned="mine", price="mine:3")
    app.button("kit-forget-mine").click().run()
    assert query(app) == {"receiver": "none"}
