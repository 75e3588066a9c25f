from playwright.sync_api import expect


def test_a_link_opens_it_and_an_experiment_blows_up_the_attitude_loop(visit):
    visitor = visit("integrators?method=rk4&dt_ms=5")
    assert visitor.metric("Steps a period") == "200.0"
    visitor.pause_at(2.2)
    early = visitor.picture()
    visitor.pause_at(2.5)
    before = visitor.picture()
    assert before != early

    setups = visitor.experiment(3)
    with visitor.new_run():
        setups.get_by_role("button", name="Explicit, 42 ms").click()
    visitor.pause_at(2.5)
    assert visitor.picture() != before
    assert visitor.query == {"dt_ms": "42"}
    expect(visitor.page.locator(".ql-scene")).to_contain_text("Simulation unstable")

    with visitor.new_run():
        visitor.page.get_by_role("radio", name="Semi-implicit").click()
    expect(visitor.page.get_by_text("Attitude loop stable")).to_be_visible()


def test_a_moving_dot_is_where_the_still_axes_say(visit):
    visitor = visit("integrators?method=rk4")
    still, moving = visitor.page.locator(".ql-layer").all()
    for time, tick in ((1, "1"), (1.5, "−1")):
        visitor.pause_at(time)
        label = still.locator(".xtick text").get_by_text(tick, exact=True).bounding_box()
        dot = moving.locator(".subplot.xy .point").last.bounding_box()
        assert abs(dot["x"] + dot["width"] / 2 - label["x"] - label["width"] / 2) < 1.5


def test_an_experiment_is_tried_and_answered_beside_the_picture_and_outlasts_a_reload(visit):
    visitor = visit("integrators?dt_ms=20", viewport={"width": 390, "height": 844})
    page, lit = visitor.page, visitor.page.locator(".st-key-ql-setups [kind=primary]")
    expect(lit).to_have_count(0)
    with visitor.new_run():
        page.get_by_role("button", name="5 ms").click()
    assert visitor.query == {"dt_ms": "5"}
    expect(lit).to_contain_text("5 ms")
    expect(page.locator(".ql-words")).to_be_in_viewport()
    with visitor.new_run():
        visitor.nudge("periods")
    expect(lit).to_have_count(0)

    page.get_by_text("Answer", exact=True).click()
    expect(page.get_by_text("it only slows the growth")).to_be_in_viewport(timeout=30_000)
    setups = visitor.experiment(3)
    expect(page.locator(".st-key-ql-answer")).to_have_count(0)
    with visitor.new_run():
        setups.get_by_role("button", name="Explicit, 42 ms").click()
    page.reload()
    expect(lit).to_contain_text("Explicit, 42 ms", timeout=30_000)
    page.wait_for_selector(".ql-player[data-revision]")
