import json

import pytest
from playwright.sync_api import expect

from tests.kit.test_stand_files import TWO_PROPS
from tests.support import SAMPLES

READY = ".ql-kit-figures"
SLOW = {"timeout": 60_000}


def figure(visitor, name):
    return visitor.page.locator(f"[data-figure={name}]")


def choose(visitor, key, words):
    visitor.settle()
    box = visitor.page.locator(f".st-key-{key}").get_by_role("combobox")
    box.click()
    box.fill(words)
    visitor.page.get_by_role("option", name=words).click()


def open_tab(visitor, name):
    visitor.settle()
    visitor.page.get_by_role("tab", name=name, exact=True).click()


def upload(visitor, key, name, content):
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    visitor.page.locator(f".st-key-{key} input[type=file]").set_input_files(file)


def test_from_swapping_a_motor_to_the_new_total_to_flying_it_to_its_gains(visit):
    visitor = visit("kit", ready=READY)
    expect(figure(visitor, "total")).to_contain_text("$538.60")
    choose(visitor, "kit-motor", "XING2")
    expect(figure(visitor, "total")).to_contain_text("$544.60", **SLOW)
    assert visitor.query == {"motor": "xing2-2207-1855"}
    visitor.settle()
    assert b"XING2" in visitor.download("Bill as CSV")

    visitor.page.get_by_role("link", name="Fly it in the arena").click()
    visitor.page.wait_for_selector(".ql-player[data-revision]")
    assert visitor.query == {"vehicle": "kit:start=freestyle-5in;motor=xing2-2207-1855"}
    visitor.page.get_by_role("button", name="Download or open gains").click()
    vehicle = json.loads(visitor.download("pid-gains.json"))["vehicle"]
    assert vehicle["mass_kg"] == 0.5823

    visitor.page.goto(vehicle["bill_of_materials"])
    expect(figure(visitor, "total")).to_contain_text("$544.60", **SLOW)


def test_an_own_part_and_table_survive_a_kit_file(visit):
    visitor = visit("kit", ready=READY)
    page = visitor.page
    open_tab(visitor, "Your own")
    choose(visitor, "_kit_own_slot", "Motors")
    for label, typed in {"Stator size": "2207", "KV": "1,900", "Name": "<i>Mine</i> *1*", "Mass of one": "30"}.items():
        page.get_by_role("textbox", name=label).fill(typed)
    page.get_by_role("button", name="Put it in the kit").click()
    expect(page.get_by_text("could mean 1900 or 1.9")).to_be_visible(**SLOW)
    page.get_by_role("textbox", name="KV").fill("1900")
    page.get_by_role("button", name="Put it in the kit").click()
    expect(page.get_by_text("<i>Mine</i> *1* is in your kit")).to_be_visible(**SLOW)
    expect(figure(visitor, "total")).to_contain_text("1 unpriced line")
    expect(figure(visitor, "hover_min")).to_contain_text("general model")

    upload(visitor, "_kit_table_upload", "table.csv", (SAMPLES / "thrust-table.csv").read_bytes())
    expect(figure(visitor, "hover_min")).to_contain_text("thrust table", **SLOW)
    expect(page.get_by_role("textbox", name="KV")).to_have_value("")
    open_tab(visitor, "Bill")
    page.get_by_text("open a saved one").click()
    saved, edited = visitor.download("kit.json"), visitor.query
    page.get_by_role("button", name="Reset").click()
    expect(figure(visitor, "total")).to_contain_text("$538.60", **SLOW)
    upload(visitor, "_kit_upload", "kit.json", saved)
    expect(page.get_by_text("The kit is restored")).to_be_visible(**SLOW)
    assert visitor.query == edited


def test_on_a_phone_the_figures_stay_in_view_and_the_marks_follow_the_kit(visit):
    visitor = visit("kit?start=micro-3in", ready=READY, viewport={"width": 390, "height": 800})
    visitor.page.get_by_text("parts that do not fit").click()
    visitor.page.wait_for_timeout(300)
    choose(visitor, "kit-propeller", "T3.5x2.5x3")
    strip = visitor.page.locator(".ql-kit-strip")
    expect(strip).to_contain_text("✕ 1", **SLOW)
    expect(strip).to_be_in_viewport(ratio=1)
    expect(visitor.page.locator(".st-key-kit-frame input")).to_have_value("✕ Foxeer Caesar 3-inch · Prop size")
    choose(visitor, "kit-frame", "Crux35")
    expect(strip).not_to_contain_text("✕", **SLOW)
    assert visitor.query == {"start": "micro-3in", "frame": "crux35", "propeller": "hq-t35x25x3"}
    assert visitor.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_an_own_frame_takes_a_layout_and_the_bill_and_the_steps_follow(visit):
    visitor = visit("kit?start=payload-hexa", ready=READY)
    page = visitor.page
    open_tab(visitor, "Your own")
    for label, typed in {"Name": "Mine", "Mass of one": "1200", "Wheelbase": "700"}.items():
        page.get_by_role("textbox", name=label).fill(typed)
    choose(visitor, "ql-kit-form-frame-layout", "X8")
    page.get_by_role("button", name="Put it in the kit").click()
    expect(page.get_by_text("It is now an X8")).to_be_visible(**SLOW)
    expect(page.locator(".ql-kit-drawing")).to_contain_text("dashed arrow", **SLOW)
    open_tab(visitor, "Build it")
    expect(page.get_by_text("8 × T-Motor MN4014")).to_be_visible(**SLOW)
    expect(page.get_by_role("cell", name="Rear left, lower")).to_be_visible()


def test_a_vehicle_is_typed_in_saved_and_opened(visit):
    visitor = visit("arena")
    page = visitor.page
    open_tab(visitor, "Vehicle")
    page.get_by_text("Type in a vehicle of your own").click()
    page.get_by_role("textbox", name="Mass (kg").fill("0.8")
    page.get_by_role("textbox", name="Wheelbase").fill("330")
    with visitor.new_run():
        page.get_by_role("button", name="Fly it", exact=True).click()
    assert visitor.query == {"vehicle": "custom:mass_kg=0.8;wheelbase_mm=330"}
    saved = visitor.download("Save the vehicle")
    with visitor.new_run():
        upload(visitor, "_vehicle_upload", "kit.json", (SAMPLES / "kit-v1.json").read_bytes())
    expect(page.get_by_role("link", name="Its bill of materials")).to_be_visible()
    with visitor.new_run():
        upload(visitor, "_vehicle_upload", "vehicle.json", saved)
    expect(page.get_by_role("textbox", name="Wheelbase")).to_have_value("330")


def test_a_point_of_the_search_is_applied_by_a_click(visit):
    visitor = visit("kit?start=micro-3in", ready=READY)
    open_tab(visitor, "Find the best")
    point = visitor.page.locator(".st-key-kit-search .mark-symbol.role-mark").last.locator("path").last
    visitor.page.get_by_label("Chart: Cost against hover time").scroll_into_view_if_needed()
    expect(visitor.page.locator(".st-key-kit-search").get_by_text("To buy ($)", exact=True)).to_be_visible(**SLOW)
    point.hover(force=True)
    expect(visitor.page.locator("#vg-tooltip-element")).to_contain_text("min for")
    point.click(force=True)
    visitor.page.wait_for_url("**battery=**")


def test_a_file_with_several_runs_asks_which_and_plots_it(visit):
    visitor = visit("kit", ready=READY)
    open_tab(visitor, "Your own")
    upload(visitor, "_kit_table_upload", "maker.csv", TWO_PROPS.encode())
    expect(visitor.page.get_by_text("The file holds 2 runs")).to_be_visible(**SLOW)
    assert "table" not in visitor.query
    choose(visitor, "_kit_table_run", "5x3")
    expect(visitor.page.get_by_text("to 1,134 g, for Axisflying")).to_be_visible(**SLOW)
    expect(visitor.page.get_by_label("Chart: Power against thrust")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_bills_charts_follow_the_theme_and_are_saved(visit, scheme):
    visitor = visit("kit", ready=READY, color_scheme=scheme)
    chart = visitor.page.get_by_label("Chart: Where the money goes")
    chart.scroll_into_view_if_needed()
    ink = {"light": "#1b2433", "dark": "#e6ebf5"}[scheme]
    expect(chart.locator("text", has_text="$185.99")).to_have_attribute("fill", ink, **SLOW)
    for name, mark in (("PNG", b"\x89PNG"), ("SVG", b"$185.99")):
        with visitor.page.expect_download() as started:
            chart.get_by_role("button", name=name).click()
        assert mark in started.value.path().read_bytes()


@pytest.mark.parametrize(("width", "height"), [(390, 740), (1366, 700)])
def test_the_first_screen_has_the_craft_the_total_and_the_way_to_choose(visit, width, height):
    page = visit("kit", ready=READY, viewport={"width": width, "height": height}).page
    for part in (".ql-kit-drawing img", "[data-figure=total]", ".st-key-ql-kit-help summary"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99, **SLOW)


def test_a_refusal_goes_once_a_later_entry_is_taken(visit):
    visitor = visit("kit?currency=EUR&rate=0.9&budget=550EUR", ready=READY)
    box, refusals = visitor.page.locator(".st-key-kit-rate input"), visitor.page.get_by_text("Nothing was changed")
    for typed, shown in (("", 2), ("0,8", 0)):
        visitor.settle()
        box.fill(typed)
        box.press("Enter")
        expect(refusals.filter(visible=True)).to_have_count(shown, timeout=6000)  # A toast stays for ten seconds.


def test_a_phone_has_the_craft_before_the_vehicle_menu_and_the_currency_before_the_lines(visit):
    visitor = visit("kit", ready=READY, viewport={"width": 390, "height": 844})
    visitor.settle()
    order = (READY, ".st-key-ql-craft", ".st-key-kit-rate", ".st-key-ql-kit-bill-0")
    tops = [visitor.page.locator(one).bounding_box()["y"] for one in order]
    assert tops == sorted(tops)


def test_the_warning_of_an_unused_table_names_the_button_that_uses_it_again(visit):
    visitor = visit("kit", ready=READY)
    open_tab(visitor, "Your own")
    visitor.settle()
    file = {"name": "table.csv", "mimeType": "text/plain", "buffer": (SAMPLES / "thrust-table.csv").read_bytes()}
    visitor.page.locator("[class*=st-key-_kit_table_upload] input[type=file]").set_input_files(file)
    expect(visitor.page.get_by_text("Using 4 rows")).to_be_visible(**SLOW)
    choose(visitor, "kit-propeller", "V2S 5x4.3x3")
    expect(visitor.page.get_by_text("press “Use the file for this motor and prop”")).to_be_visible(**SLOW)
