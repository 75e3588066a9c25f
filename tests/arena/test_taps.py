"""Sending the craft somewhere in mid-flight, and throwing a gust at it."""

import numpy as np
import pytest

import quadlab
from quadlab.labs.arena import LAB
from quadlab.labs.arena.params import PATHS, with_gust, with_trip

PLACE = (-1.5, 1.0, 2.0)


def pose(run):
    return np.transpose([run.signals[name] for name in ("x", "y", "z", "qw", "qx", "qy", "qz")])


@pytest.mark.parametrize(
    "settings",
    [
        *({"path": path} for path in PATHS),
        {"controller": "mpc"},
        {"controller": "mpc", "path": "figure-eight"},
        {"path": "circle", "feedforward": True, "noise": 1, "turbulence": 0.2, "gust_at": 1},
        {"go_to": "1:0:0:3,9:5:5:5"},
    ],
    ids=str,
)
def test_a_tap_leaves_the_flight_before_it_alone_and_brings_the_craft_there(settings):
    before = LAB.run(settings)
    after = LAB.run(settings | with_trip(before.params, 6.5, PLACE))
    seen = int(np.searchsorted(before.signals["time"], 6.5))
    assert after.params.duration > before.params.duration
    np.testing.assert_array_equal(after.signals["time"][:seen], before.signals["time"][:seen])
    np.testing.assert_allclose(pose(after)[:seen], pose(before)[:seen], atol=1e-9)
    np.testing.assert_allclose(pose(after)[-1, :3], PLACE, atol=0.15)
    assert after.verdict.level == "good", after.verdict.text


def test_a_jump_from_a_hover_is_the_step_response():
    step = LAB.run({"duration": 6})
    late = LAB.run({"target_x": 0, "target_y": 0, "target_z": 1, "go_to": "4:2:2:3"})
    np.testing.assert_allclose(pose(late)[-len(pose(step)) :], pose(step), atol=1e-6)
    arrival = step.signals["time"][np.flatnonzero(step.signals["distance"] > 0.5)[-1] + 1]
    assert late.verdict.text.startswith(f"From {4 + arrival:.1f} s on")
    assert (late.metrics["overshoot_pct"], late.reasons["overshoot_pct"]) == (None, "the target moves")


def test_a_trip_that_the_flight_cuts_short_is_not_praised_and_one_after_its_end_is_named():
    assert "not settled" in LAB.run({"go_to": "9.5:-3:0:2"}).verdict.text
    with pytest.warns(UserWarning, match="go_to has no effect at 12 s"):
        assert quadlab.run("arena", go_to="12:0:0:2").metrics == quadlab.run("arena").metrics


def test_a_tap_under_the_ground_or_out_of_reach_goes_to_the_nearest_safe_place():
    assert with_trip(LAB.params.build({}), 2, (-80, 0.123, -1))["go_to"] == ((2, -50, 0.12, 0.4),)


def test_a_tap_that_comes_twice_drops_no_later_one():
    params = LAB.params.build({"go_to": "2:1:1:1,4:0:0:2"})
    assert with_trip(params, 2, (1, 1, 1))["go_to"] == params.go_to
    assert with_trip(params, 2, (1, 1, 3))["go_to"] == ((2, 1, 1, 3),)


def test_sweeps_random_worlds_and_a_users_controller_follow_the_trip():
    settings = {"go_to": "6:-2:0:2", "duration": 13}
    run = quadlab.run("arena", worlds=20, **settings)
    assert run.metrics["good_worlds"] == 20
    swept = quadlab.sweep("arena", {"position_kp": [run.params["position_kp"]]}, "rms_error", **settings)
    assert swept["rms_error"][0] == pytest.approx(run.metrics["rms_error"])

    def pd(_, state, target):
        return 4 * (target.position - state.position) - 4 * state.velocity

    end = quadlab.fly(quadlab.Tune(), controller=pd, **settings).frame[["x", "y", "z"]].iloc[-1]
    np.testing.assert_allclose(end, (-2, 0, 2), atol=0.05)


@pytest.mark.parametrize("vehicle", ["arena", "whoop-75", "freestyle-5in", "payload-hexa"])
def test_a_thrown_gust_moves_a_craft_of_any_size_by_over_a_metre_and_it_comes_back(vehicle):
    run = LAB.run({"vehicle": vehicle} | with_gust(LAB.params.build({"vehicle": vehicle}), 8))
    assert 1 < run.signals["distance"][run.signals["time"] > 8].max() < 2
    assert run.verdict.level == "good", run.verdict.text


@pytest.mark.parametrize("own", [{"gust_at": 2}, {"gust_force": 3}])
def test_a_thrown_gust_keeps_the_force_of_earlier_ones_and_one_that_was_chosen(own):
    assert "gust_force" not in with_gust(LAB.params.build(own), 6)
