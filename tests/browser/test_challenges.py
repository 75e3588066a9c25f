"""The challenges in a browser: the score under the thumb, the stars that it keeps, and a friend's link."""

import json
from urllib.parse import urlsplit

from playwright.sync_api import expect

from quadlab.labs.challenges import CHALLENGES
from tests.support import SAMPLES

BOUNCE = CHALLENGES["bounce"]
KEPT = "localStorage.getItem('quadlab-stars')"


def board(visitor):
    return visitor.page.locator(".ql-scoreboard")


def score_of(**answer):
    return BOUNCE.score.show(BOUNCE.game.run(answer).metrics["score"])


def test_the_score_follows_the_thumb_and_its_stars_outlast_a_reload(visit):
    visitor = visit("challenges?play=bounce")
    page, score = visitor.page, score_of(kd=10)
    expect(board(visitor)).to_contain_text("No score")
    visitor.grab("kd")(0.25)
    expect(board(visitor)).to_contain_text(f"≈ {score}")
    assert page.evaluate(KEPT) is None  # A preview earns nothing.
    with visitor.new_run():
        page.mouse.up()
    expect(board(visitor)).to_contain_text(f"New best: {score}")
    assert json.loads(page.evaluate(KEPT))["bests"]["bounce"]["answer"] == "kp=19&kd=10"

    with visitor.new_run():
        visitor.nudge("kd", "Home")
    with visitor.new_run():
        page.get_by_role("button", name=f"Your best: {score}").click()
    assert visitor.query == {"play": "bounce", "kd": "10"}

    page.get_by_test_id("stHeader").get_by_role("link", name="Challenges").click()
    page.wait_for_selector(".st-key-ql-all-stars")
    page.reload()
    expect(page.locator(".st-key-stars-bounce .ql-stars")).to_have_attribute("aria-label", "2 of 3 stars")


def test_a_friends_link_is_flown_again_and_earns_no_stars(visit):
    sender, score = visit("challenges?play=bounce&kd=10"), score_of(kd=10)
    sender.page.get_by_role("button", name="Challenge a friend").click()
    link = urlsplit(sender.page.get_by_test_id("stCode").inner_text().strip())
    friend = visit(f"challenges?{link.query}")
    expect(board(friend)).to_contain_text(f"To beat: {score}")
    expect(board(friend)).to_contain_text("No score")
    assert [one.page.evaluate(KEPT) for one in (sender, friend)] == [None, None]
    winner = visit(f"challenges?{link.query}&kp=65&kd=24")
    expect(board(winner)).to_contain_text(f"You beat: {score}")


def test_saved_stars_open_and_the_next_challenge_starts_afresh_on_a_phone(visit):
    visitor = visit("challenges", ready=".ql-stars", viewport={"width": 390, "height": 844})
    page, saved = visitor.page, (SAMPLES / "stars-v1.json").read_text(encoding="utf-8")
    page.evaluate("(text) => localStorage.setItem('quadlab-stars', text)", saved)
    page.reload()
    expect(page.locator(".st-key-ql-all-stars")).to_contain_text("3 of 24 stars", timeout=30_000)
    page.get_by_role("link", name="Stay up on five motors").click()
    page.wait_for_selector(".ql-player[data-revision]")
    visitor.settle()
    visitor.pause_at(6)
    page.get_by_role("link", name="Next: Race").click()
    expect(board(visitor)).to_contain_text("It misses gate 5.", timeout=30_000)
    page.wait_for_selector(".ql-player[data-revision] [aria-label=Pause]")
    expect(page.get_by_role("heading", name="Race through the gates")).to_be_in_viewport()
    page.locator(".st-key-position_kd").scroll_into_view_if_needed()
    for part in (board(visitor), page.locator(".ql-scene"), page.locator(".st-key-position_kd")):
        expect(part).to_be_in_viewport(ratio=0.95)
    page.go_back()
    expect(board(visitor)).to_contain_text("Strays by", timeout=30_000)
