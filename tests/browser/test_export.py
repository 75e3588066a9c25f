import pytest
from playwright.sync_api import expect
from pytest import approx

from quadlab.firmware.files.reading import read_settings
from tests.support import SAMPLES


def test_a_tune_goes_from_the_arena_to_a_file_and_back(visit):
    visitor = visit("arena?vehicle=freestyle-5in&roll_kp=100&roll_kd=1.2")
    page = visitor.page
    page.get_by_role("button", name="Download or open gains").click()
    assert read_settings(visitor.download("Download for Betaflight")).numbers["roll_p"] == 35

    visitor.settle()
    menu = page.get_by_role("combobox", name="Betaflight version")
    menu.scroll_into_view_if_needed()
    page.wait_for_timeout(1000)  # A scroll closes an open menu, so let it end first.
    menu.click()
    page.get_by_role("option", name="4.5").click()
    page.get_by_role("button", name="Download for Betaflight 4.5").wait_for()
    page.get_by_role("link", name="Other firmwares").click()
    page.get_by_text("The flick is in acro mode").scroll_into_view_if_needed()
    page.wait_for_selector(".js-plotly-plot")
    visitor.settle()
    assert visitor.query == {"vehicle": "freestyle-5in", "roll_kp": "100", "roll_kd": "1.2", "firmware_version": "4.5"}
    assert b"\nset p_roll = 35\n" in visitor.download("Download for Betaflight")

    page.get_by_role("link", name="Fly these numbers").click()
    page.wait_for_selector(".ql-player[data-revision]")
    assert 100 != float(visitor.query["roll_kp"]) == approx(100, rel=0.015)


@pytest.mark.parametrize("size", [(1440, 900), (390, 800)])
def test_the_download_is_on_the_first_screen_and_has_figures_that_were_only_typed(visit, size):
    visitor = visit(
        "export?vehicle=whoop-75", ready=".st-key-download-export", viewport={"width": size[0], "height": size[1]}
    )
    visitor.settle()
    expect(visitor.page.locator(".st-key-download-export button")).to_be_in_viewport(ratio=1)
    for label, text in (("Mass (kg)", "0.9"), ("Wheelbase (mm)", "300"), ("Prop diameter (in)", "7")):
        visitor.page.get_by_role("textbox", name=label).fill(text)
    assert b"# Vehicle: My quad" in visitor.download("Download for Betaflight")
    assert "prop_diameter_in=7" in visitor.query["vehicle"]


def test_a_newcomer_gets_no_file_until_they_say_what_they_fly_or_bring_the_teaching_quad(visit):
    visitor = visit("export", ready=".st-key-ql-steps")
    page = visitor.page

    def go(label, ready):
        visitor.settle()
        page.get_by_test_id("stTopNavLink").filter(has_text=label).locator("visible=true").first.click()
        page.wait_for_selector(ready)

    page.get_by_text("choose the craft in step 1").wait_for()
    assert not page.get_by_test_id("stDownloadButton").count()
    go("Arena", ".ql-player[data-revision]")
    go("Export", ".st-key-download-export")
    expect(page.locator(".st-key-ql-download-file")).to_contain_text("a teaching vehicle that does not exist")


def test_an_uploaded_tune_flies_on_a_phone_gives_an_undo_file_and_is_missed_after_a_reload(visit):
    visitor = visit("export?vehicle=micro-3in", ready=".st-key-download-export", viewport={"width": 390, "height": 800})
    page = visitor.page
    page.get_by_text("Import its present settings").click()
    text = (SAMPLES / "betaflight-diff-all.txt").read_text()
    upload = {"name": "**mine**.txt", "mimeType": "text/plain", "buffer": text.encode("utf-16")}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_text("from **mine**.txt")).to_be_visible(timeout=60_000)
    visitor.settle()
    page.get_by_role("tab", name="Your settings").click()
    page.wait_for_selector(".ql-player[data-revision]")
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")

    page.get_by_role("textbox", name="p_roll").fill("39")
    page.keyboard.press("Enter")
    assert visitor.download("Download the undo file").endswith(b"\nset p_roll = 41\nsave\n")
    page.reload()
    expect(page.get_by_text("imported are gone")).to_be_in_viewport(timeout=60_000)


def test_one_click_brings_imported_numbers_to_another_vehicle_in_the_arena(visit):
    visitor = visit("export?vehicle=whoop-75", ready=".st-key-download-export")
    page = visitor.page
    page.get_by_text("Import its present settings").click()
    page.get_by_label("Or paste it").fill("# Betaflight / STM32F405 (S405) 4.5.1\nprofile 0\nset p_roll = 33")
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_text("There is nothing to load").wait_for()
    page.get_by_role("link", name="Fly these numbers").click()
    page.wait_for_selector(".st-key-altitude_kp")
    visitor.settle()
    page.locator(".st-key-vehicle").get_by_role("combobox").click()
    page.get_by_role("option", name="5-inch freestyle").click()
    page.get_by_role("button", name="Keep my settings").click()
    expect(page.get_by_text("may not suit this craft")).to_be_visible(timeout=60_000)
    visitor.settle()
    page.get_by_test_id("stTopNavLink").filter(has_text="Export").locator("visible=true").first.click()
    expect(page.get_by_text("There is nothing to load")).to_be_visible(timeout=60_000)
    expect(page.get_by_role("textbox", name="p_roll")).to_have_value("33")


def test_flying_the_numbers_and_coming_back_changes_nothing(visit):
    visitor = visit("export?vehicle=research-x500&numbers=position_p:1.1", ready=".st-key-download-export")
    visitor.settle()
    before = visitor.download("Download for PX4")
    visitor.page.get_by_role("link", name="Fly these numbers").click()
    visitor.page.wait_for_selector(".st-key-altitude_kp")
    visitor.settle()
    visitor.page.get_by_test_id("stTopNavLink").filter(has_text="Export").locator("visible=true").first.click()
    visitor.page.get_by_text("Typed by you").wait_for()
    visitor.settle()
    assert visitor.download("Download for PX4") == before
