import pytest
from playwright.sync_api import expect

from tests.logs import writers
from tests.logs.flights import good_log
from tests.logs.plant import RACER, fly


@pytest.mark.parametrize("width", [1440, 390])
def test_from_a_log_to_a_tune(visit, width):
    visitor = visit("log", ready="[data-testid=stFileUploader]", viewport={"width": width, "height": 850})
    page = visitor.page
    upload = {"name": "**mine**.BBL", "mimeType": "", "buffer": good_log("betaflight")}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_text("Measured on roll, pitch and yaw")).to_be_visible(timeout=90_000)
    expect(page.get_by_text("**mine**.BBL")).to_be_visible()
    expect(page.get_by_label("Chart: Roll: noise at the gyro, by throttle")).to_be_visible()
    page.get_by_role("tab", name="Plant").click()
    expect(page.get_by_label("Chart: Roll: from mixer to gyro")).to_be_visible()
    page.get_by_text("Hot motors").click()
    expect(page.get_by_text("less motor noise")).to_be_visible(timeout=60_000)
    visitor.settle()
    assert visitor.query == {}
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    page.get_by_role("link", name="Get the file and its undo").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="Download for Betaflight 4.5").click()
    assert all(
        one in started.value.path().read_text() for one in ("Vehicle: My measured quad", "set dterm_lpf1_static")
    )


def test_several_logs_at_once_are_compared_and_their_report_opens_offline(visit):
    visitor = visit("log", ready="[data-testid=stFileUploader]")
    page, logs = visitor.page, [good_log("betaflight"), writers.blackbox(fly(RACER, 1))]
    files = [{"name": f"{name}.bbl", "mimeType": "", "buffer": data} for name, data in zip("ab", logs, strict=True)]
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_label("Chart: Roll: step response")).to_be_visible(timeout=90_000)
    with page.expect_download(timeout=60_000) as started:
        page.get_by_role("button", name="Save a report").click()
    report, requests = page.context.new_page(), []
    report.on("request", requests.append)
    report.set_content(started.value.path().read_text(encoding="utf-8"))
    expect(report.get_by_role("img", name="Roll: step response")).to_be_visible()
    assert not requests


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
    page.get_by_text("Choose the recording").click()
    hover = page.get_by_role("textbox", name="Hover command")
    hover.fill("0.6")
    hover.press("Enter")
    page.get_by_text("Add a log").click()
    visitor.settle()
    upload("second.bbl")
    expect(page.get_by_role("textbox", name="Hover command", include_hidden=True)).to_have_value("")
