"""Each challenge can be won, and is not won without playing it."""

import json
import math
import random
from urllib.parse import parse_qsl

import numpy as np
import pytest
from pytest import approx
from scipy import signal

import quadlab
from quadlab.base.params import InputError, only
from quadlab.labs.challenges import CHALLENGES, judges
from quadlab.labs.challenges.challenge import RECORDS
from quadlab.ui.site import STATIC
from tests import records
from tests.support import ROOT, SAMPLES, assert_presentable, go_to, open_page, query, words

BEST = json.loads(RECORDS.read_text(encoding="utf-8"))
every_challenge = pytest.mark.parametrize("challenge", CHALLENGES.values(), ids=CHALLENGES)


def stars(challenge, answer):
    return challenge.game.run(answer).metrics["stars"]


@every_challenge
def test_the_record_wins_and_the_start_earns_nothing(challenge):
    assert stars(challenge, BEST[challenge.name]) == 3
    assert stars(challenge, {}) == 0
    assert challenge.bars[0] > challenge.bars[1] > challenge.bars[2]


@every_challenge
def test_no_preset_earns_more_than_one_star(challenge):
    lab = challenge.task.lab
    assert lab.presets
    for name, preset in lab.presets.items():
        gains = only(
            vars(lab.params.build(preset.applied_to(only(challenge.task.given, ["vehicle"])))), challenge.sliders
        )
        score = challenge.fly(gains)[1].score
        assert score is None or score > challenge.bars[1], name


@every_challenge
def test_a_challenge_is_small_and_complete(challenge):
    assert 2 <= len(challenge.sliders) <= 4
    assert challenge.why.count(". ") == 1
    assert (STATIC / "cards" / "challenges" / f"{challenge.name}.svg").exists()
    for name, values in records.stops(challenge).items():
        assert challenge.sliders[name].start in values
        assert values[-1] == challenge.sliders[name].high


@every_challenge
def test_any_answer_has_a_score_or_a_reason_and_few_win(challenge):
    rng, values, wins = random.Random(4), records.stops(challenge), 0
    for _ in range(30):
        run = challenge.game.run({name: rng.choice(one) for name, one in values.items()})
        assert_presentable(run)
        json.dumps(run.scene["aim"], allow_nan=False)
        assert (run.metrics["score"] is None) == bool(run.scene["aim"]["fault"])
        wins += run.metrics["stars"] == 3
    assert wins <= 4


@pytest.mark.slow
@every_challenge
def test_another_search_earns_three_stars_and_does_not_beat_the_record_by_much(challenge):
    found = records.search(challenge, seed=1, population=10, generations=30)
    assert stars(challenge, found) == 3
    assert records.cost(challenge, found) >= 0.95 * records.cost(challenge, BEST[challenge.name])


@every_challenge
def test_the_link_into_the_lab_is_the_same_flight(challenge):
    run = challenge.game.run(BEST[challenge.name])
    again = quadlab.run(f"{challenge.lab}?{run.params.query()}")
    assert again.frame["z"].to_numpy() == approx(run.signals["z"], abs=0)


def test_the_bounces_score_is_that_of_the_linear_loop():
    """With gains this soft the thrust meets no limit, so SciPy's step response holds."""
    kp, kd, mass, lag = 7, 6, 2.5, 0.06 + 0.01  # Sampling and differencing add about one step of 10 ms.
    time, z = signal.step(([kp], [mass * lag, mass + 0.15 * lag, 0.15 + kd, kp]), T=np.linspace(0, 6, 6001))
    lift_off = 0.06 * math.log(1 + mass * 9.81 / (3 * kp))  # The thrust must first rise to the weight.
    settled = lift_off + time[np.flatnonzero(abs(z - 1) > 0.05)[-1]]
    assert CHALLENGES["bounce"].game.run({"kp": kp, "kd": kd}).metrics["score"] == approx(settled, abs=0.02)


def test_a_gate_is_crossed_only_forward_nearby_and_after_the_one_before():
    time = np.linspace(0, 3 * math.tau, 3001)
    circle = np.column_stack([np.sin(time), 0.3 + 4 * (1 - np.cos(time)), 0.4 + 0 * time])
    forward = np.array([1.0, 0, 0])
    assert judges.crossing(time, circle, forward, after=1, reach=2) == approx((math.tau, 0.5), abs=1e-3)
    assert judges.crossing(time, circle, -forward, after=0, reach=2) == (None, math.inf)
    assert judges.crossing(time, circle, -forward, after=0, reach=9)[0] == approx(math.pi, abs=1e-3)


def test_a_close_follower_finishes_the_race_when_its_target_does():
    """The run-up costs the target one second."""
    run = CHALLENGES["gates"].game.run({"lap_time": 10, "tilt_max_deg": 50, "position_kp": 12, "position_kd": 6})
    assert run.metrics["score"] == approx(11, abs=0.06)
    assert CHALLENGES["gates"].game.run({}).verdict.text == "It misses gate 5."


def test_a_landing_ends_on_the_deck_and_a_hard_one_has_no_score():
    landing = CHALLENGES["landing"]
    run = landing.game.run(BEST["landing"])
    assert run.signals["z"][-1] == approx(1, abs=0.03)
    assert run.metrics["score"] == approx(100 * math.hypot(run.signals["x"][-1], run.signals["y"][-1]), abs=1)
    assert "too hard" in landing.game.run({"altitude_kp": 6, "altitude_kd": 2}).verdict.text


def test_a_thin_margin_has_no_score():
    run = CHALLENGES["storm"].game.run({"position_kp": 41, "position_kd": 6, "angle_kp": 15})
    assert run.metrics["stable"] and run.metrics["phase_margin_deg"] < 30
    assert run.metrics["score"] is None and "at least 30°" in run.verdict.text


@pytest.mark.parametrize(
    ("answer", "cause"), [({"kp": 200}, "outside 5 to 85"), ({"kd": 7.5}, "between two"), ({"mass": 1}, "unknown")]
)
def test_an_answer_holds_only_what_the_sliders_can(answer, cause):
    with pytest.raises(InputError, match=cause):
        CHALLENGES["bounce"].game.run(answer)


def test_saved_answers_still_fly_to_their_scores():
    for name, best in json.loads((SAMPLES / "stars-v1.json").read_text(encoding="utf-8"))["bests"].items():
        metrics = CHALLENGES[name].game.run(dict(parse_qsl(best["answer"]))).metrics
        assert (metrics["score"], metrics["stars"]) == (best["score"], best["stars"])


def test_the_explanation_waits_for_a_star_and_the_hint_goes_with_the_last():
    bounce = CHALLENGES["bounce"]
    app = open_page("challenges", play="bounce")
    assert bounce.hint in words(app) and bounce.why not in words(app)
    for name, value in BEST["bounce"].items():
        app.slider(key=name).set_value(value).run()
    assert bounce.why in words(app) and bounce.hint not in words(app)
    assert query(app) == {"play": "bounce"} | {name: f"{value:g}" for name, value in BEST["bounce"].items()}


def test_each_challenge_keeps_its_own_sliders():
    app = open_page("challenges", play="bounce")
    app.slider(key="kp").set_value(31).run()
    assert go_to(app, "challenges", play="payload").slider(key="kp").value == 10
    assert go_to(app, "challenges", play="bounce").slider(key="kp").value == 31


def test_a_bad_link_says_what_is_wrong_with_it():
    assert "did you mean storm?" in words(open_page("challenges", play="strom"))
    app = open_page("challenges", play="bounce", kd="9", mass="0.5", pin="kp=19&kd=9.5&score=0.1")
    assert all(cause in words(app) for cause in ("'mass'", "between two", "'score'"))
    assert app.slider(key="kd").value == 9


@every_challenge
def test_the_docs_give_the_scores_that_earn_stars(challenge):
    rows = (ROOT / "docs" / "challenges.md").read_text(encoding="utf-8").splitlines()
    (row,) = (one for one in rows if one.startswith(f"| `{challenge.name}`"))
    assert row.endswith(f"| {challenge.score.show(list(challenge.bars))} |")
