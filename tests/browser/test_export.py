from playwright.sync_api import expect
from pytest import approx

from quadlab.firmware.reading import read_settings
from tests.support import SAMPLES


def test_a_tune_goes_from_the_arena_to_a_file_and_back(visit):
    visitor = visit("arena?vehicle=freestyle-5in&roll_kp=100&roll_kd=1.2")
    page = visitor.page
    page.get_by_role("tab", name="Download gains").click()
    assert read_settings(visitor.download("quadlab-gains-betaflight")).numbers["roll_p"] == 35

    visitor.settle()
    menu = page.get_by_role("combobox", name="Betaflight version")
    menu.scroll_into_view_if_needed()
    page.wait_for_timeout(1000)  # A scroll closes an open menu, so let it end first.
    menu.click()
    page.get_by_role("option", name="4.5").click()
    page.get_by_role("button", name="quadlab-gains-betaflight-4.5").wait_for()
    page.get_by_role("link", name="Open in Export").click()
    page.get_by_text("Small steps in hover").scroll_into_view_if_needed()
    page.wait_for_selector(".js-plotly-plot")
    visitor.settle()
    assert visitor.query == {"vehicle": "freestyle-5in", "roll_kp": "100", "roll_kd": "1.2", "firmware_version": "4.5"}
    assert b"\nset p_roll = 35\n" in visitor.download("quadlab-gains-betaflight")

    page.get_by_role("link", name="Fly the rounded values").click()
    page.wait_for_selector(".ql-player[data-revision]")
    assert 100 != float(visitor.query["roll_kp"]) == approx(100, rel=0.015)


def test_an_uploaded_tune_flies_on_a_phone_and_gives_an_undo_file(visit):
    visitor = visit(
        "export?vehicle=micro-3in", ready="[data-testid=stDownloadButton]", viewport={"width": 390, "height": 800}
    )
    page = visitor.page
    page.get_by_role("tab", name="Import").click()
    text = (SAMPLES / "betaflight-diff-all.txt").read_text()
    upload = {"name": "**mine**.txt", "mimeType": "text/plain", "buffer": text.encode("utf-16")}
    page.locator("input[type=file]").set_input_files(upload)
    page.wait_for_selector(".ql-player[data-revision]")
    expect(page.get_by_text("from **mine**.txt")).to_be_visible()
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")

    page.get_by_role("tab", name="Export").click()
    assert read_settings(visitor.download("quadlab-undo-betaflight-4.5")).numbers == read_settings(text).numbers


def test_imported_numbers_survive_a_change_of_vehicle_in_the_arena(visit):
    visitor = visit("export?vehicle=whoop-75", ready=".st-key-download-export")
    page = visitor.page
    page.get_by_role("tab", name="Import").click()
    page.get_by_label("Or paste it").fill("# Betaflight / STM32F405 (S405) 4.5.1\nprofile 0\nset p_roll = 33")
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="Tune it in the arena").click()
    page.wait_for_selector(".st-key-altitude_kp")
    visitor.settle()
    page.locator(".st-key-vehicle").get_by_role("combobox").click()
    page.get_by_role("option", name="5-inch").click()
    expect(page.get_by_text("numbers are as they were")).to_be_visible(timeout=60_000)
    visitor.settle()
    page.get_by_test_id("stTopNavLink").filter(has_text="Export").locator("visible=true").first.click()
    expect(page.locator(".st-key-ql-export-file")).to_contain_text("set p_roll = 33", timeout=60_000)
