from playwright.sync_api import expect
from pytest import approx


def test_a_link_opens_it_an_experiment_saturates_it_and_a_click_sets_the_torques(visit):
    visitor = visit("mixer?roll=1")
    scene = visitor.page.locator(".ql-scene")
    expect(scene).to_contain_text("5.09 N")
    visitor.pause()
    visitor.picture()  # The rotors stand still.

    setups = visitor.experiment(4)
    with visitor.new_run():
        setups.get_by_role("button", name="32 N, clip").click()
    expect(scene.get_by_text("needs 9.4")).to_have_count(2)
    assert visitor.query == {"thrust": "32", "roll": "1"}

    visitor.pause()
    visitor.picture()  # The page has scrolled back.
    roll = scene.locator(".xtick text").get_by_text("−5", exact=True).bounding_box()
    pitch = scene.locator(".ytick text").get_by_text("2", exact=True).bounding_box()
    with visitor.new_run():
        visitor.page.mouse.click(roll["x"] + roll["width"] / 2, pitch["y"] + pitch["height"] / 2)
    assert (float(visitor.query["roll"]), float(visitor.query["pitch"])) == approx((-5, 2), abs=0.06)
