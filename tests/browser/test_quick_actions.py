"""A second action, made over a slow link before the first has been answered, loses neither."""

import csv
import io
import json

import pytest
from playwright.sync_api import expect

KIT = {"ready": ".ql-kit-figures", "slow_link": True}


def press(visitor, name):
    visitor.page.get_by_role("button", name=name).first.click()


def ends_with(visitor, query):
    visitor.page.wait_for_timeout(200)
    visitor.settle()
    assert visitor.query == query


def test_a_double_click_on_a_remedy_empties_no_slot(visit):
    visitor = visit("kit?battery=cnhl-4s-1500", **KIT)
    visitor.settle()
    visitor.page.get_by_role("button", name="Use EMAX ECO II 2207").dblclick(delay=150)
    visitor.page.wait_for_url("**/kit?*motor=*")
    visitor.page.wait_for_timeout(200)
    visitor.settle()
    assert (set(visitor.query), visitor.query["battery"]) == ({"battery", "motor"}, "cnhl-4s-1500")


def test_a_part_chosen_from_a_menu_whose_labels_have_since_changed(visit):
    visitor = visit("kit", **KIT)
    visitor.settle()
    visitor.page.get_by_text("parts that do not fit").click()  # The 4S pack is one of them.
    visitor.page.wait_for_timeout(200)
    visitor.settle()
    for key, words in (("kit-battery", "4S 1500"), ("kit-motor", "XING2")):
        box = visitor.page.locator(f".st-key-{key}").get_by_role("combobox")
        box.click()
        box.fill(words)
        visitor.page.get_by_role("option", name=words).first.click()
    ends_with(visitor, {"battery": "cnhl-4s-1500", "motor": "xing2-2207-1855"})


@pytest.mark.parametrize(
    ("path", "slider", "after"),
    [
        ("integrators?periods=5", "dt_ms", "10.5"),
        ("altitude?kd=8", "kp", "10.5"),
        ("cascade?wind=1", "outer_bw", "2.1"),
        ("mixer?pitch=1", "roll", "0.05"),
        ("fusion?accel_bias=0.2", "gps_noise", "1.6"),
        ("sim-to-real?noise=1", "outer_bw", "3.1"),
        ("arena?position_kd=2", "tilt_max_deg", "36"),
    ],
)
def test_a_slider_moved_just_after_reset_does_not_bring_the_old_values_back(visit, path, slider, after):
    visitor = visit(path, slow_link=True)
    visitor.settle()
    visitor.page.get_by_test_id("stButton").get_by_role("button", name="Reset").click()
    visitor.nudge(slider)
    visitor.page.wait_for_url(f"**{slider}=*")
    ends_with(visitor, {slider: after})
    press(visitor, "Pin this run")  # The browser's own widgets have caught up too.
    ends_with(visitor, {slider: after, "pin": f"{slider}={after}"})


@pytest.mark.parametrize(
    ("path", "button", "tab"), [("altitude", "Windup", "Margins"), ("arena?altitude_kp=6", "Fly the step", "Margins")]
)
def test_a_tab_opened_just_after_a_change_does_not_undo_it(visit, path, button, tab):
    calm = visit(path)
    with calm.new_run():
        press(calm, button)
    visitor = visit(path, slow_link=True)
    visitor.settle()
    press(visitor, button)
    visitor.page.get_by_role("tab", name=tab).click()
    visitor.page.wait_for_selector("table")
    ends_with(visitor, calm.query)


def test_a_value_can_be_set_again_straight_after_reset_has_taken_it(visit):
    visitor = visit("altitude")
    switch = visitor.page.get_by_text("Anti-windup", exact=True).first
    for action in (switch.click, lambda: press(visitor, "Reset"), switch.click):
        with visitor.new_run():
            action()
    assert visitor.query == {"anti_windup": "false"}


def test_a_double_click_on_a_firmware_and_on_the_tuner(visit):
    visitor = visit("export?vehicle=research-x500&roll_kp=20", ready=".st-key-download-export", slow_link=True)
    visitor.settle()
    visitor.page.get_by_text("ArduPilot", exact=True).first.dblclick(delay=100)
    ends_with(visitor, {"vehicle": "research-x500", "firmware": "ardupilot", "roll_kp": "20"})

    visitor = visit("arena?vehicle=research-x500&firmware=ardupilot&roll_kp=20", slow_link=True)
    visitor.settle()
    visitor.page.get_by_role("tab", name="Tuner").click()
    visitor.page.get_by_role("button", name="Tune all gains").wait_for()
    visitor.settle()
    visitor.page.get_by_role("button", name="Tune all gains").dblclick(delay=100)
    expect(visitor.page.get_by_text("The new gains are set")).to_be_visible(timeout=60_000)
    visitor.settle()
    visitor.page.get_by_role("button", name="Undo").last.click()
    pin = "vehicle=research-x500&firmware=ardupilot&roll_kp=20"
    ends_with(visitor, {"vehicle": "research-x500", "firmware": "ardupilot", "roll_kp": "20", "pin": pin})


def test_a_bill_downloaded_straight_after_typing_a_price_has_that_price(visit):
    visitor = visit("kit", **KIT)
    visitor.settle()
    visitor.page.locator(".st-key-kit-price-rp1 input").fill("777.25")
    assert b"777.25" in visitor.download("Bill as CSV")


def test_a_download_has_what_was_typed_before_the_pages_scripts_arrived(visit, site):
    visitor = visit("log", ready="[data-testid=stFileUploader]")
    page, held = visitor.page, []
    page.route("**/guard.js", lambda route: held.append(route))
    with page.expect_request("**/guard.js"):
        page.goto(f"{site}/export?vehicle=whoop-75")
    for label, text in (("Mass (kg)", "0.9"), ("Wheelbase (mm)", "300"), ("Prop diameter (in)", "7")):
        page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("heading", name="Your craft").click()
    expect(page.locator(".st-key-download-export button")).to_have_css("pointer-events", "none")
    held[0].continue_()
    assert b"# Vehicle: My quad" in visitor.download("Download for Betaflight")
    assert "prop_diameter_in=7" in visitor.query["vehicle"]


def test_other_downloads_and_links_wait_for_the_last_change_too(visit):
    visitor = visit("arena", slow_link=True)
    visitor.settle()
    visitor.nudge("altitude_kp", "End")
    visitor.page.get_by_role("button", name="Download or open gains").click()
    saved = json.loads(visitor.download("pid-gains.json"))
    assert saved["gains"]["altitude_kp"] == float(visitor.query["altitude_kp"])

    visitor = visit("mixer", slow_link=True)
    visitor.settle()
    visitor.nudge("roll", "End")
    (row,) = csv.DictReader(io.StringIO(visitor.download("CSV").decode()))
    assert row["commanded_roll [N·m]"] == "3"

    visitor = visit("export?vehicle=research-x500", ready=".st-key-download-export", slow_link=True)
    visitor.settle()
    visitor.page.get_by_text("ArduPilot", exact=True).first.click()
    with visitor.page.expect_download() as started:
        visitor.page.locator(".st-key-download-export button").click()
    assert started.value.suggested_filename.endswith(".param")

    visitor = visit("kit", **KIT)
    visitor.settle()
    visitor.page.locator(".st-key-kit-start").get_by_text("X500").click()
    visitor.page.get_by_role("link", name="Fly it in the arena").click()
    visitor.page.wait_for_selector(".ql-player[data-revision]")
    assert visitor.query == {"vehicle": "research-x500"}


@pytest.mark.parametrize(
    ("path", "end", "key", "after"),
    [
        ("altitude?payload_at=5", 20, "p", {"payload_at": "5,20", "duration": "32"}),
        ("arena?gust_at=2", 10, "g", {"gust_at": "2,10", "duration": "15"}),
        ("fusion?dropout_at=5", 60, "d", {"dropout_at": "5,60", "duration": "70"}),
        ("arena?gust_at=8", 2, "g", {"gust_at": "2,8"}),
    ],
)
def test_an_action_on_the_last_frame_lengthens_the_flight_and_keeps_the_others(visit, path, end, key, after):
    visitor = visit(path)
    visitor.pause_at(end)
    with visitor.new_run():
        visitor.page.keyboard.press(key)
    assert visitor.query == after


def test_a_click_on_the_cascades_last_frame_keeps_the_earlier_targets(visit):
    visitor = visit("cascade?moves=5:0:2")
    visitor.pause_at(15)
    with visitor.new_run():
        visitor.page.locator(".ql-scene").click()
    assert visitor.query["moves"].startswith("5:0:2,15:")
    assert visitor.query["duration"] == "21"


def test_a_slider_moved_just_after_a_change_of_vehicle_stays_where_it_was_put(visit):
    visitor = visit("arena", slow_link=True)
    page = visitor.page
    page.get_by_role("tab", name="World").click()
    page.wait_for_selector(".st-key-delay_ms")
    visitor.settle()
    page.locator(".st-key-vehicle").get_by_role("combobox").click()
    page.get_by_role("option", name="X500").click()
    page.wait_for_timeout(350)
    visitor.nudge("delay_ms", "End")
    page.wait_for_url("**delay_ms=60*")
    visitor.settle()
    page.get_by_role("tab", name="Margins").click()
    ends_with(visitor, {"vehicle": "research-x500", "delay_ms": "60"})


def test_one_pages_last_change_does_not_land_in_the_next_pages_address(visit):
    visitor = visit("altitude", slow_link=True)
    visitor.settle()
    visitor.nudge("kp")
    visitor.page.wait_for_timeout(400)
    visitor.page.get_by_test_id("stTopNavLink").filter(has_text="Kit builder").locator("visible=true").first.click()
    visitor.page.wait_for_selector(".ql-kit-figures")
    ends_with(visitor, {})


def test_a_gain_changed_in_the_instant_before_leaving_reaches_the_next_page(visit):
    visitor = visit("arena?vehicle=research-x500", slow_link=True)
    visitor.settle()
    visitor.nudge("altitude_kp", "End")
    visitor.page.wait_for_timeout(250)
    visitor.page.get_by_test_id("stTopNavLink").filter(has_text="Export").locator("visible=true").first.click()
    visitor.page.wait_for_selector(".st-key-ql-numbers-rates")
    visitor.settle()
    assert visitor.query.keys() == {"vehicle", "altitude_kp"}


def test_a_choice_outlasts_a_look_at_another_tab(visit):
    page = visit("arena").page
    page.get_by_role("tab", name="Attitude").click()
    page.get_by_text("Yaw rate").click()
    page.wait_for_selector(".st-key-yaw_kp")
    for tab, ready in (("World", ".st-key-wind_speed"), ("Attitude", ".st-key-angle_kp")):
        page.get_by_role("tab", name=tab).click()
        page.wait_for_selector(ready)
    expect(page.locator(".st-key-yaw_kp")).to_be_visible()
