"""Previews, ghosts, maps and saved charts, as a visitor meets them."""

import io
import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect
from pytest import approx

import quadlab
from quadlab.base.result import Metric
from quadlab.labs import TITLES
from tests.support import ROOT

PHONE = {"viewport": {"width": 390, "height": 844}}
CURVE = ".ql-curves .js-line"
# A slider of each lab, a place to drag it to, and a metric that follows it.
DRAGS = {
    "integrators": ("dt_ms", 0.17, "Steps a period", "steps_per_period"),
    "altitude": ("kd", 0.15, "Overshoot", "overshoot_pct"),
    "cascade": ("inner_bw", 0.8, "Phase margin", "phase_margin_deg"),
    "mixer": ("roll", 0.7, "Busiest motor", "busiest_motor"),
    "fusion": ("gps_noise", 0.45, "GPS only", "gps_rms"),
    "sim-to-real": ("inner_bw", 0.3, "Spare delay", "delay_margin_ms"),
    "arena": ("position_kd", 0.16, "Overshoot", "overshoot_pct"),
}


def lines(visitor):
    return visitor.page.locator(CURVE).evaluate_all("paths => paths.map((path) => path.getAttribute('d'))")


def in_view(visitor, locator):
    box, size = locator.bounding_box(), visitor.page.viewport_size
    return box["y"] >= 55 and box["y"] + box["height"] <= size["height"]


@pytest.mark.parametrize("lab", TITLES)
def test_a_drag_previews_the_run_that_the_release_brings(visit, lab):
    name, share, label, metric = DRAGS[lab]
    visitor = visit(lab)
    visitor.pause() if lab == "mixer" else visitor.pause_at(1.0)
    before = visitor.picture(), lines(visitor)
    visitor.grab(name)(share)
    previewed = visitor.previewed(label)
    assert previewed.startswith("≈ ")
    expect(visitor.page.locator(".ql-badge")).to_contain_text("Preview")
    assert not visitor.query  # Nothing has been sent.
    assert visitor.picture() != before[0]
    assert lab == "altitude" or lines(visitor) != before[1]  # Lab 2's curve is part of its picture.
    with visitor.new_run():
        visitor.page.mouse.up()
    assert visitor.previewed(label) is None
    expect(visitor.page.locator(".ql-badge")).to_be_hidden()
    exact = quadlab.run(lab, **visitor.query).metrics[metric]
    assert float(previewed.split()[1].rstrip("°")) == approx(exact, rel=0.1, abs=2 * (label == "Overshoot"))
    expect(visitor.page.locator(".ql-player .legend").filter(has_text="before").first).to_be_attached()


def test_beside_a_bad_run_the_preview_is_a_real_one_and_says_which(visit):
    visitor = visit("cascade")
    visitor.grab("inner_bw")(0.06)
    visitor.previewed("Phase margin")
    value = float(visitor.page.locator(".ql-badge").inner_text().split("= ")[1].split()[0])
    assert visitor.previewed("Phase margin") == "≈ " + Metric("", "°", 1).show(
        quadlab.run("cascade", inner_bw=value).metrics["phase_margin_deg"]
    )


def test_letting_go_where_it_began_brings_the_exact_run_back(visit):
    visitor = visit("altitude?goal=overshoot_pct<10")
    move = visitor.grab("kd")
    move(0.1)
    assert visitor.previewed("Overshoot").endswith("✗")
    move(0.25)
    visitor.page.mouse.up()
    expect(visitor.page.locator(".ql-badge")).to_be_hidden()
    assert visitor.metric("Overshoot") == "8.0 % ✓"


def test_the_rate_gains_shape_a_curve_on_the_first_screen(visit):
    visitor = visit("arena")
    page = visitor.page
    for control in (
        page.get_by_role("button", name="Tune for me"),
        page.get_by_role("button", name="Download or open gains"),
        page.locator(".st-key-ql-experiment"),
        page.locator(".ql-curves"),
        page.locator(".ql-readouts").get_by_text("Yaw"),
        page.locator(".st-key-ql-metrics"),
    ):
        assert in_view(visitor, control.first)
    with visitor.new_run():
        page.get_by_role("tab", name="Attitude").click()
    expect(page.get_by_label("Chart: Roll rate step")).to_be_visible()
    visitor.grab("roll_kp")(0.06)
    assert (
        float(visitor.previewed("Roll rate rise").split()[1]) > 1.5 * quadlab.run("arena").metrics["roll_rate_rise_ms"]
    )


def test_a_request_for_previews_does_not_swallow_a_release(visit):
    visitor = visit("arena", slow_link=True)
    slider = visitor.page.locator(".st-key-altitude_kp [role=group] > [data-orientation]")
    for share in (0.4, 0.6, 0.3):
        with visitor.new_run():
            slider.click(position={"x": share * slider.bounding_box()["width"], "y": 20})
        expect(visitor.page.locator(".ql-badge")).to_be_hidden()
        assert float(visitor.query["altitude_kp"]) == approx(40 * share, abs=0.5)


@pytest.mark.parametrize("lab", TITLES)
def test_on_a_phone_an_experiment_is_in_reach_no_metric_is_doubled_and_the_picture_stays(visit, lab):
    visitor = visit(lab, reduced_motion="reduce", **PHONE)
    page = visitor.page
    for part in (".st-key-ql-experiment", ".ql-scene", ".ql-strip"):
        assert in_view(visitor, page.locator(part))
    assert page.locator(".ql-scene").bounding_box()["height"] > 270
    in_strip = page.locator(".ql-strip span").all_inner_texts()
    in_row = page.get_by_test_id("stMetricLabel")
    assert len(in_strip) == 3
    assert in_strip + in_row.filter(visible=True).all_text_contents() == in_row.all_text_contents()
    page.get_by_role("button", name="Reset", exact=False).last.evaluate("node => node.scrollIntoView({ block: 'end' })")
    assert in_view(visitor, page.locator(".ql-scene"))
    assert in_view(visitor, page.locator(".ql-strip"))


def test_on_a_phone_the_arenas_picture_is_clear_of_buttons_and_toasts_and_its_curve_has_a_legend(visit):
    visitor = visit("arena?altitude_kp=6", **PHONE)
    page, scene = visitor.page, visitor.page.locator(".ql-scene")
    expect(page.locator(".ql-key span")).to_have_text(["x", "y", "height", "target"], timeout=30_000)
    menu = page.get_by_test_id("stExpandSidebarButton")
    assert menu.evaluate("button => getComputedStyle(button, '::after').content") == '"Menu"'
    for name in ("Orbit", "Chase"):
        scene.get_by_role("button", name=name).click()
    expect(scene.get_by_role("button")).to_have_text(["Chase"])
    with visitor.new_run():
        page.get_by_role("button", name="Fly the step").click()
    picture = scene.bounding_box()
    assert page.get_by_test_id("stToast").bounding_box()["y"] > picture["y"] + picture["height"]


def test_a_pictures_place_says_that_it_is_loading(visit, site):
    page, held = visit("log", ready="[data-testid=stFileUploader]").page, []
    page.route("**/plotly.min.js", lambda route: held.append(route))
    with page.expect_request("**/plotly.min.js"):
        page.goto(f"{site}/altitude")
    expect(page.locator(".ql-scene")).to_have_text("Loading the picture…")
    held[0].continue_()
    page.wait_for_selector(".ql-player[data-revision]")
    expect(page.get_by_text("Loading the picture")).to_have_count(0)


@pytest.mark.parametrize("lab", TITLES)
def test_the_documented_embed_holds_the_picture_its_controls_and_its_metrics(visit, site, lab):
    (tag,) = re.findall(r"<iframe.*</iframe>", (ROOT / "docs/explore.md").read_text(encoding="utf-8"))
    tag = re.sub(r"https://[^?]+\?[^\"]*embed=", f"{site}/{lab}?embed=", tag)
    page = visit("_stcore/health", ready="body").page
    page.set_content(f"<body style='margin: 0'>{tag}</body>")
    frame = page.frame_locator("iframe")
    frame.locator(".ql-player[data-revision]").wait_for()
    frame.locator(".st-key-ql-metrics [data-testid=stMetricValue]").last.wait_for()
    assert page.locator("iframe").bounding_box() == {"x": 0, "y": 0, "width": 760, "height": 600}
    parts = frame.locator(".ql-player, .st-key-ql-stage [data-testid=stElementContainer], [data-testid=stMetric]")
    boxes = parts.filter(visible=True).evaluate_all("all => all.map((one) => one.getBoundingClientRect().toJSON())")
    assert len(boxes) > 10
    assert [box for box in boxes if box["right"] > 760 or box["bottom"] > 600] == []
    assert frame.locator(".ql-scene").bounding_box()["height"] >= 250
    frame.locator(f".st-key-{DRAGS[lab][0]}").get_by_role("slider").press("ArrowRight")
    page.frames[1].wait_for_url(f"**{DRAGS[lab][0]}=*")
    assert "embed=true" in page.frames[1].url


def test_a_map_fills_in_and_a_click_flies_that_point(visit):
    visitor = visit("arena?target_z=3.1")
    visitor.page.get_by_role("tab", name="Explore").click()
    chart = visitor.page.locator(".st-key-explore-map .js-plotly-plot")
    visitor.page.locator(".st-key-explore-map").scroll_into_view_if_needed()
    visitor.page.wait_for_function("(chart) => chart.data?.[0].x.length >= 17", arg=chart.element_handle())
    visitor.settle()
    visitor.page.wait_for_timeout(500)
    area = chart.locator(".nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    with visitor.new_run():
        visitor.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 4, delay=50)
    assert [float(visitor.query[name]) for name in ("position_kp", "position_kd")] == approx([7.5, 11.25], abs=0.6)


def test_a_goals_link_opens_on_its_map_whose_saved_picture_names_the_goal(visit):
    visitor = visit("altitude?goal=overshoot_pct<5&map=settling_time,kd,ki")
    box = visitor.page.locator(".st-key-explore-map")
    expect(box.locator(".xtitle")).to_contain_text("Kd", timeout=30_000)
    visitor.settle()
    expect(box).to_be_in_viewport(ratio=0.9)
    box.hover()
    with visitor.page.expect_download() as started:
        box.get_by_label("Save as SVG").click()
    assert "Goal: overshoot under 5 %" in started.value.path().read_text(encoding="utf-8")


def test_charts_and_pictures_save_as_png_and_svg(visit):
    visitor = visit("cascade")
    for chart in (".ql-scene", ".ql-curves .ql-plot", ".ql-plots .ql-plot"):
        box = visitor.page.locator(chart).first
        box.hover()
        box.locator(".js-line").first.wait_for(state="attached")
        saved = {}
        for kind in ("PNG", "SVG"):
            with visitor.page.expect_download() as started:
                box.get_by_label(f"Save as {kind}").click()
            saved[kind] = started.value.path().read_bytes()
        image = Image.open(io.BytesIO(saved["PNG"]))
        assert image.width >= 1200
        assert len(image.getcolors(1 << 24)) > 50
        assert any("js-line" in node.get("class", "") for node in ElementTree.fromstring(saved["SVG"]).iter())
    assert not visitor.query  # The click on the button was not one in the picture.


@pytest.mark.parametrize("lab", TITLES)
def test_every_wire_of_the_block_diagram_shows_its_signal(visit, lab):
    visitor = visit(lab)
    values = visitor.page.locator(".ql-diagram span > b")
    values.first.wait_for(state="attached")
    visitor.page.locator(".ql-diagram").scroll_into_view_if_needed()
    expect(values.last).not_to_be_empty()
    shown = values.filter(visible=True).all_inner_texts()
    assert shown
    assert all(any(map(str.isdigit, text)) for text in shown)
    hidden = visitor.page.locator(".ql-diagram span:has(> b)").filter(visible=False).all_text_contents()
    assert {label.strip() for label in hidden} <= {"M5", "M6", "M7", "M8"}  # A quad lacks only these.


def test_the_browser_writes_numbers_as_the_server_does(visit):
    page = visit("mixer").page
    cases = [
        (value, Metric("", unit, decimals, about=about))
        for value in (0.0, -0.0004, 1.00394784, 12.3456, -4321.9, 9089715.9)
        for unit, decimals, about in (("m", 2, 0), ("×", 8, 1), ("°", 0, 0))
    ]
    script = """async (cases) => {
      const address = performance.getEntriesByType("resource").find(({ name }) => name.endsWith("/numbers.js")).name;
      const { show } = await import(address);
      return cases.map(([value, metric]) => show(value, metric));
    }"""
    assert page.evaluate(script, [(value, metric._asdict()) for value, metric in cases]) == [
        metric.show(value) for value, metric in cases
    ]


def test_the_home_page_has_a_slider_that_works_and_a_picture_for_each_lab(visit):
    visitor = visit("")
    words = visitor.page.locator(".ql-words")
    expect(visitor.page.get_by_role("slider")).to_have_count(1)
    expect(words).to_contain_text("Too little")
    visitor.pause_at(2.0)
    before = visitor.picture()
    move = visitor.grab("kd")
    for share, answer in ((0.95, "Too much"), (0.5, "Just right")):
        move(share)
        expect(words).to_contain_text(answer)
    assert not visitor.query  # The words have followed the thumb, with nothing sent.
    with visitor.new_run():
        visitor.page.mouse.up()
    expect(words).to_contain_text("Just right")
    assert visitor.picture() != before
    ways = visitor.page.locator(".st-key-ql-starts a").evaluate_all("all => all.map((one) => one.pathname.slice(1))")
    assert ways == ["challenges", "arena", "altitude", "kit", "export", "log", "assignment"]
    visitor.page.get_by_role("link", name="Tune from a log").click(trial=True)  # Its card's own link lies under it.
    cards = visitor.page.locator(".st-key-ql-path img")
    assert cards.evaluate_all("all => all.filter((one) => one.naturalWidth).length") == len(TITLES)
    box = cards.nth(2).bounding_box()
    visitor.page.mouse.click(box["x"] + 30, box["y"] + 30)
    visitor.page.wait_for_url("**/cascade")
