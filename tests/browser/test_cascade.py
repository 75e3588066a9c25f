from playwright.sync_api import expect
from pytest import approx


def test_a_link_an_experiment_and_a_click_for_a_new_target(visit):
    visitor = visit("cascade?inner_bw=6")
    expect(visitor.page.get_by_text("Too close")).to_be_visible()
    visitor.pause_at(5)
    before = visitor.picture()
    setups = visitor.experiment(3)
    with visitor.new_run():
        setups.get_by_role("button", name="3 N of wind").click()
    visitor.pause_at(5)
    assert visitor.picture() != before
    assert visitor.metric("Final offset") == "0.750 m"

    # Where the axes' own labels say that x = 4 m and z = 3 m are.
    scene = visitor.page.locator(".ql-scene")
    across, up = (
        scene.locator(f".{axis}tick text[data-unformatted='{text}']").bounding_box() for axis, text in ("x4", "y3")
    )
    with visitor.new_run():
        visitor.page.mouse.click(across["x"] + across["width"] / 2, up["y"] + up["height"] / 2)
    assert [float(part) for part in visitor.query["moves"].split(":")] == approx([5, 4, 3], abs=0.05)
