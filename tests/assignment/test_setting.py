import json

import numpy as np
import pytest
from hypothesis import given, strategies
from pytest import approx
from scipy import stats

import quadlab
from quadlab.labs import find_lab
from quadlab.labs.assignment.identity import seed_of
from quadlab.labs.assignment.link import read_assignment
from quadlab.labs.assignment.setting import read_given
from tests.assignment.support import FIXED, GOAL, LINK


def test_the_first_versions_link_opens_and_draws_the_plants_that_it_always_has():
    assert read_assignment(
        quadlab.assign("altitude", GOAL, "kp,ki,kd", {"mass": (0.6, 2.5)}, **FIXED).link
    ) == read_assignment(LINK)
    masses = {name: quadlab.Assignment(LINK).plant(name)["mass"] for name in ("Ada", "1234567", "Zoë Müller", 41207)}
    assert masses == {"Ada": 2.43, "1234567": 1.08, "Zoë Müller": 1.85, 41207: 1.99}


def test_plants_are_even_and_independent():
    homework = quadlab.assign("altitude", GOAL, "kp", {"mass": "0.6:1.5", "motor_lag_ms": (10, 90)})
    masses, lags = np.transpose([list(homework.plant(number).values()) for number in range(1000)])
    assert stats.kstest(masses, stats.uniform(0.6, 0.9).cdf).pvalue > 0.01
    assert stats.pearsonr(masses, lags).pvalue > 0.01


@pytest.mark.parametrize(
    ("seed", "spellings"),
    [
        ("41207", ["0041207", " 41 207 ", "41207.0", "41207,00", "41,207", "41.207,0", "'0041207", '="0041207"']),
        ("41207", ["４１２０７", "٤١٢٠٧", "4.1207E+04", "41\u202f207", "\u200b41207", "41,207.00"]),
        ("zoëo'neil-li", ["Zoë O'Neil-Li", "ZOE\u0308 O’NEIL–LI", "zoë\u00a0o'neil-li\t"]),
        ("s007", ["S007", "s 007"]),
        ("12e5", ["12E5"]),
        ("12.5", ["12.5"]),
        ("1234567", ["1.234.567", "1'234'567"]),
        ("0", ["000"]),
    ],
)
def test_an_id_is_the_same_however_it_is_written(seed, spellings):
    assert {seed_of(one) for one in spellings} == {seed}


@given(strategies.text(max_size=20))
def test_spaces_around_an_id_never_matter(text):
    assert seed_of(f" a{text}\u00a0") == seed_of(f"A{text}")


@pytest.mark.parametrize(("typed", "cause"), [(" \u200b", "empty"), ("1.23457E+11", "rounded"), ("9" * 101, "at most")])
def test_what_is_no_id_is_refused(typed, cause):
    with pytest.raises(quadlab.InputError, match=cause):
        seed_of(typed)


def test_a_link_that_is_cut_anywhere_is_refused():
    for end in range(len(LINK)):
        with pytest.raises(quadlab.InputError):
            quadlab.Assignment(LINK[:end])
    with pytest.raises(quadlab.InputError, match="reads up to version 1"):
        quadlab.Assignment(LINK.replace("v=1", "v=2"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("altitude --free kq", "unknown parameter 'kq'"),
        ("altitude --free ,", "name 1 to 6 free"),
        ("altitude --free payload_at", "payload_at cannot be free"),
        ("altitude --free kp --vary noise=0:1", "noise cannot be drawn"),
        ("altitude --free kp --vary kp=1:2", "cannot also be free"),
        ("altitude --free kp --vary mass=1:2 --set mass=1", "cannot also be set"),
        ("altitude --free kp --vary mass=2:1", "from a lower value to a higher"),
        ("altitude --free kp --vary mass=1", "lowest:highest"),
        ("altitude --free kp --vary mass=0:1", "outside 0.2 to 10 kg"),
        ("altitude --free kp --vary mass", "has no ="),
        ("altitude --free kp --vary mass=1:2 --vary mass=1:3", "two ranges"),
        ("altitude --free kp --goal speed<3", "'speed' is no metric"),
        ("arena --free position_kp --set worlds=1000", "times the work"),
        ("arena --free controller --set duration=30", "times the work"),
        ("arena --free position_kp --set duration=60 --vary rate_hz=500:8000", "the limit is 240,000"),
    ],
)
def test_a_mistake_gets_one_line(command, flags, cause):
    status, out, err = command("assign", *flags.split(), "--goal", "overshoot<5")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_setting_is_called_idle_only_if_no_student_can_wake_it():
    with pytest.warns(UserWarning, match="seed has no effect without sensor noise"):
        quadlab.assign("altitude", GOAL, "kp", {"seed": (0, 99)})
    with pytest.warns(UserWarning) as caught:
        quadlab.assign("altitude", GOAL, "ki,anti_windup", ki=0, seed=3)
    assert [str(one.message).split()[0] for one in caught] == ["seed"]


@pytest.mark.parametrize(
    "text", ["kp=5 payload_at=1,2", "KP = 5, payload_at=1,2", "https://x.org/altitude?kp=5&payload_at=1,2&goal=a&map=b"]
)
def test_the_forms_other_settings_are_pairs_or_a_labs_link(text):
    lab = find_lab("altitude")
    assert lab.params.parse(read_given(lab, text)) == {"kp": 5, "payload_at": (1, 2)}


def test_the_survey_agrees_with_theory(command):
    """P sags by mg/Kp. Under 0.5 m takes Kp > 19.62 m, so the slider's 40 carries 2.04 kg: 52 % of 1 to 3."""
    fixed = "--set ki=0 --set kd=12 --set feed_forward=false --set thrust_max=60 --set kp=5 --set duration=8"
    _, out, _ = command(
        "assign",
        "altitude",
        "--goal",
        "steady_error<0.5",
        "--free",
        "kp",
        "--vary",
        "mass=1:3",
        "--json",
        *fixed.split(),
    )
    found = json.loads(out)
    for part in ("solvable", "best_single"):
        low, high = found[part]["interval"]
        assert low < (40 * 0.5 / 9.81 - 1) / 2 < high
        exact = stats.binomtest(found[part]["passed"], 100).proportion_ci(method="wilson")
        assert (low, high) == approx(exact)
    assert found["best_single"]["answer"]["kp"] >= 39
    assert found["start"]["passed"] == found["presets"]["pid"]["passed"] == 0
    assert "may have no solution" in found["verdict"]


def test_the_search_finds_what_trying_everything_finds():
    goal, fixed = "overshoot_pct>1, overshoot_pct<3, phase_margin_deg>60", {"kp": 12, "ki": 0, "duration": 4}
    homework = quadlab.assign("altitude", goal, "kd", {"mass": (0.3, 2.2)}, **fixed)
    masses = [homework.plant(f"sample-{number}")["mass"] for number in range(100, 200)]
    axes = {"kd": np.arange(0, 20.1, 0.25), "mass": masses}
    frame = quadlab.sweep("altitude", axes, ["overshoot_pct", "phase_margin_deg"], **fixed)
    passes = frame.eval(goal.replace(",", " and")).to_numpy().reshape(-1, 100)
    assert 0 < passes.sum(axis=1).max() < passes.any(axis=0).sum() < 100
    assert homework.survey["solvable"]["passed"] == passes.any(axis=0).sum()
    assert homework.survey["best_single"]["passed"] == approx(passes.sum(axis=1).max(), abs=8)


def test_the_teacher_is_told_of_a_preset_that_passes_and_of_a_goal_that_nobody_meets():
    easy = quadlab.assign("altitude", "overshoot under 5, settling under 2", "kp,ki,kd", kp=2, kd=1).survey
    assert [name for name, share in easy["presets"].items() if share["passed"]] == ["pd-feed-forward"]
    assert "A preset passes everyone" in easy["verdict"] and "the same plant" in easy["verdict"]
    hard = quadlab.assign("altitude", "settling under 0.1", "kp", duration=2).survey
    assert (hard["solvable"]["passed"], hard["best_single"]["answer"]) == (0, None)


def test_a_pasted_links_value_gives_way_to_the_draw():
    assert read_given(find_lab("cascade"), "/cascade?wind=1&outer_bw=1", ["wind"]) == {"outer_bw": "1"}
