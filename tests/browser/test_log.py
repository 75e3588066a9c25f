import pytest
from playwright.sync_api import expect

from tests.logs.flights import good_log


@pytest.mark.parametrize("width", [1440, 390])
def test_from_a_log_to_a_tune(visit, width):
    visitor = visit("log", ready="[data-testid=stFileUploader]", viewport={"width": width, "height": 850})
    page = visitor.page
    upload = {"name": "**mine**.BBL", "mimeType": "", "buffer": good_log("betaflight")}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_text("Measured on roll, pitch and yaw")).to_be_visible(timeout=90_000)
    expect(page.get_by_text("**mine**.BBL")).to_be_visible()
    expect(page.get_by_label("Chart: Roll: from mixer to gyro")).to_be_visible()
    assert visitor.query == {}
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    page.get_by_role("link", name="Tune on this craft").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="Download for Betaflight 4.5").click()
    assert "Vehicle: My measured quad" in started.value.path().read_text()


def test_a_second_log_does_not_inherit_the_first_ones_hover_command(visit):
    visitor = visit("log", ready="[data-testid=stFileUploader]")
    page = visitor.page

    def upload(name):
        page.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "", "buffer": good_log("betaflight")}
        )
        expect(page.get_by_test_id("stMarkdown").get_by_text(name)).to_be_visible(timeout=90_000)
        visitor.settle()

    upload("first.bbl")
    hover = page.get_by_role("textbox", name="Hover command")
    hover.fill("0.6")
    hover.press("Enter")
    page.get_by_text("Measure another log").click()
    visitor.settle()
    upload("second.bbl")
    expect(hover).to_have_value("")
