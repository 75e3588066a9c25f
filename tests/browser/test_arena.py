import io
import json

from PIL import Image
from playwright.sync_api import expect

import quadlab
from tests.serving import serve


def test_a_slider_changes_the_picture_and_the_link_but_not_the_playhead_or_camera(visit):
    visitor = visit("arena")
    visitor.page.get_by_role("button", name="Side", exact=True).click()
    visitor.pause_at(0.8)
    before = visitor.picture()
    with visitor.new_run():
        visitor.nudge("altitude_kp", "Home")
    assert visitor.picture() != before
    assert visitor.query == {"altitude_kp": "0"}
    expect(visitor.page.locator(".ql-time")).to_have_text("0.8 s")
    expect(visitor.page.get_by_role("button", name="Side", exact=True)).to_have_attribute("aria-pressed", "true")

    with visitor.new_run():
        visitor.page.go_back()
    assert visitor.query == {}
    assert visitor.metric("Overshoot") == f"{quadlab.run('arena').metrics['overshoot_pct']:.1f} %"


def test_it_plays_by_itself_and_the_charts_follow(visit):
    visitor = visit("arena", viewport={"width": 1440, "height": 1500})
    visitor.page.wait_for_function("parseFloat(document.querySelector('.ql-time').textContent) > 0.5")
    line = visitor.page.locator(".ql-playhead").first
    line.wait_for()
    places = []
    for time in (2, 4, 8):
        visitor.pause_at(time)
        places.append(line.bounding_box()["x"])
    assert abs((places[2] - places[1]) - 2 * (places[1] - places[0])) < 2 < places[1] - places[0]


def test_the_gust_key_throws_a_gust_at_the_playhead(visit):
    visitor = visit("arena")
    visitor.pause_at(6)
    with visitor.new_run():
        visitor.page.keyboard.press("g")
    assert visitor.query == {"gust_at": "6", "gust_force": "10", "duration": "11"}
    assert visitor.metric("Settling time") == f"{quadlab.run('arena', **visitor.query).metrics['settling_time']:.2f} s"


def test_a_motor_stops_at_the_playhead_and_each_of_the_others_is_heard(visit):
    visitor = visit("arena?vehicle=payload-hexa", viewport={"width": 390, "height": 844})
    page = visitor.page
    page.evaluate("() => { window.tones = 0; OscillatorNode.prototype.start = () => tones++; }")
    page.get_by_role("button", name="Orbit").click()
    page.get_by_role("button", name="Motor sound").click()
    page.wait_for_function("tones === 6")
    visitor.pause_at(6)
    stop = page.get_by_role("button", name="Stop motor 1")
    assert abs(stop.bounding_box()["y"] - page.get_by_label("Playhead").bounding_box()["y"]) < 10  # in one row
    with visitor.new_run():
        stop.click()
    assert visitor.query == {"vehicle": "payload-hexa", "motor_failure": "6:1", "duration": "12"}
    expect(page.get_by_test_id("stAlert").filter(has_text="M1 stops at 6 s")).to_contain_text("its yaw is weak")


def test_lab_5_leads_to_a_flight_on_an_estimate_whose_gps_a_button_cuts(visit):
    visitor = visit("fusion")
    visitor.page.get_by_role("link", name="Fly on an estimate").click()
    expect(visitor.page.get_by_test_id("stMetric").filter(has_text="Estimate error")).to_be_visible()
    visitor.finish_loading()
    visitor.pause_at(20)
    with visitor.new_run():
        visitor.page.get_by_role("button", name="Cut GPS").click()
    assert visitor.query == {"estimator": "true", "gps_dropout_at": "8,20", "duration": "33"}


def test_a_link_opens_its_flight_as_the_first_visit_after_a_restart(visit):
    with serve() as (fresh, _):
        visitor = visit("arena?altitude_kd=1.5&position_kp=oops", address=fresh)
        assert visitor.metric("Overshoot") == f"{quadlab.run('arena', altitude_kd=1.5).metrics['overshoot_pct']:.1f} %"
        expect(visitor.page.get_by_text("position_kp")).to_contain_text("is not a number")
        expect(visitor.page.get_by_test_id("stTopNavLink").filter(has_text="Home").first).to_be_attached()
        assert visitor.query == {"altitude_kd": "1.5"}
        visitor.finish_loading()


def test_downloads_and_the_upload_that_restores_a_tune(visit):
    visitor = visit("arena?altitude_kp=6&roll_kd=0.3")
    assert visitor.download("CSV").decode().startswith("time [s],x [m],y [m],z [m]")
    picture = Image.open(io.BytesIO(visitor.download("Save picture")))
    assert (picture.format, picture.size) == ("JPEG", (1280, 720))
    assert len(picture.getcolors(1280 * 720)) > 1000
    visitor.page.get_by_role("button", name="Download or open gains").click()
    saved = visitor.download("pid-gains.json")
    assert json.loads(saved)["link"] == visitor.page.url

    other = visit("arena?target_z=4")
    assert other.query == {"target_z": "4"}
    other.page.get_by_role("button", name="Download or open gains").click()
    with other.new_run():
        other.page.locator("input[type=file]").set_input_files({"name": "a.json", "mimeType": "", "buffer": saved})
    assert other.query == {"altitude_kp": "6", "roll_kd": "0.3", "target_z": "4"}


def test_a_crash_shakes_the_view_unless_motion_is_reduced(visit):
    count_shakes = (
        "const scene = document.querySelector('.ql-scene'); window.shakes = 0; scene.animate = () => shakes++"
    )
    shakes = {}
    for preference in ("no-preference", "reduce"):
        visitor = visit("arena?controller=lqr&r_input=0.1&start_z=20&target_z=0.5", reduced_motion=preference)
        visitor.pause_at(2.5)
        visitor.page.evaluate(f"() => {{ {count_shakes} }}")
        visitor.page.get_by_label("Play", exact=True).click()
        visitor.page.wait_for_function("parseFloat(document.querySelector('.ql-time').textContent) > 3.3")
        shakes[preference] = visitor.page.evaluate("shakes")
    assert shakes == {"no-preference": 1, "reduce": 0}


def test_nothing_overflows_a_phone(visit):
    for path in ("", "arena"):
        visitor = visit(path, viewport={"width": 390, "height": 800})
        assert visitor.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_coming_back_through_the_menu_keeps_the_settings(visit):
    visitor = visit("arena?altitude_kp=6")
    for label, ready in (("Home", ".st-key-ql-teaser [data-revision]"), ("Arena", ".st-key-ql-stage [data-revision]")):
        visitor.page.get_by_test_id("stTopNavLink").filter(has_text=label).locator("visible=true").first.click()
        visitor.page.wait_for_selector(ready)
        visitor.settle()
    assert visitor.page.url.endswith("/arena?altitude_kp=6")
    visitor.page.go_back()  # Putting the settings back into the address adds no step of its own.
    visitor.page.wait_for_selector(".st-key-ql-teaser")


def test_the_vehicle_and_its_tune_travel_through_the_menu_both_ways(visit):
    visitor = visit("arena?vehicle=freestyle-5in&roll_kp=100&roll_kd=1.3&target_x=4")

    def go(label, ready):
        visitor.page.get_by_test_id("stTopNavLink").filter(has_text=label).locator("visible=true").first.click()
        visitor.page.wait_for_selector(ready)
        visitor.settle()

    go("Export", ".st-key-download-export")
    expect(visitor.page.locator(".st-key-ql-export-file")).to_contain_text("set p_roll = 35")
    go("Arena", ".ql-player[data-revision]")
    assert visitor.query == {"vehicle": "freestyle-5in", "roll_kp": "100", "roll_kd": "1.3", "target_x": "4"}

    go("Export", ".st-key-download-export")
    visitor.page.get_by_role("textbox", name="angle_p_gain").first.fill("65")
    visitor.page.keyboard.press("Enter")
    visitor.page.wait_for_url("**numbers=*")
    visitor.settle()
    go("Arena", ".ql-player[data-revision]")
    assert (visitor.query["angle_kp"], visitor.query["target_x"]) == ("6.5", "4")
    assert abs(float(visitor.query["roll_kp"]) - 100) < 1.5  # as rounded for Betaflight


def test_a_tap_in_any_view_sends_the_craft_there_and_a_drag_does_not(visit):
    visitor = visit("arena?path=circle", reduced_motion="reduce", has_touch=True)
    page, scene = visitor.page, visitor.page.locator(".ql-scene")
    box = scene.bounding_box()
    before = visitor.picture()
    page.mouse.move(box["x"] + 300, box["y"] + 200)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 200, steps=3)
    page.mouse.up()
    assert visitor.picture() != before

    def tap(view, time, across, down):
        page.get_by_role("button", name=view, exact=True).click()
        visitor.pause_at(time)
        visitor.picture()
        with visitor.new_run():
            scene.tap(position={"x": across * box["width"], "y": down * box["height"]})
        return [[*map(float, point.split(":"))] for point in visitor.query["go_to"].split(",")]

    # The circle is 3 m up, around (0, 2), and at 5 s the target is at its far side.
    ((time, x, y, z),) = tap("Top", 5, 0.5, 0.5)
    assert (time, abs(x) < 0.1, abs(y - 2) < 0.1, z) == (5, True, True, 3)
    _, (time, x, y, z) = tap("Side", 7, 0.6, 0.55)
    assert (time, x > 0.5, abs(y - 2) < 0.1, 1 < z < 2) == (7, True, True, True)
    later = visitor.query
    assert len(tap("Orbit", 6, 0.5, 0.9)) == 2
    with visitor.new_run():
        page.get_by_role("button", name="Undo").click()
    assert visitor.query == later


def test_a_picture_whose_page_takes_no_taps_offers_none(visit):
    for path, offers in (("", False), ("arena", True)):
        assert ("send" in visit(path).page.locator(".ql-scene > canvas").get_attribute("title")) == offers


def test_a_waypoint_is_edited_in_the_table(visit):
    visitor = visit("arena?path=waypoints&waypoints=3:4:0:2,6:2:2:2")
    page = visitor.page
    page.get_by_role("tab", name="Flight").click()
    table = page.get_by_test_id("stDataFrame")
    table.locator("canvas").first.wait_for()
    visitor.settle()
    table.click(position={"x": table.bounding_box()["width"] - 30, "y": 50})
    page.keyboard.press("Enter")
    page.locator("textarea.gdg-input").fill("3.5")
    with visitor.new_run():
        page.keyboard.press("Enter")
    assert visitor.query["waypoints"].startswith("3:4:0:3.5,")
