"""The sweep equals single runs, and leaves the visitors' caches alone."""

import csv
import io
import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies

import quadlab
from quadlab.base import progress
from quadlab.base.cache import CACHES
from quadlab.labs import TITLES, find_lab

SWEEPS = [
    ("integrators", {"dt_ms": [2, 60], "method": ["explicit", "rk4"]}, {}),
    ("altitude", {"kp": [0, 10, 35], "kd": [0, 5]}, {"motor_lag_ms": 40, "noise": True}),
    ("cascade", {"inner_bw": [2, 12], "fully_actuated": [False, True]}, {"wind": 1}),
    ("mixer", {"roll": [0, 2.5], "strategy": ["clip", "px4"]}, {}),
    ("fusion", {"seed": [1, 2], "assumed_gps_noise": [0.5, 3]}, {"duration": 10}),
    ("sim-to-real", {"delay_ms": [0, 40], "worlds": [0, 3]}, {"noise": 1}),
    ("arena", {"altitude_kp": [0, 8, 150], "position_kd": [0, 3], "roll_kp": [30, 900]}, {}),
    ("arena", {"noise": [0, 1], "delay_ms": [0, 9, 200], "target_z": [0, 3]}, {"gust_at": 0.5}),
    ("arena", {"controller": ["pid", "lqr", "mpc"], "r_input": [0.1, 2]}, {"duration": 3, "path": "circle"}),
    ("arena", {"vehicle": ["whoop-75", "research-x500"], "tilt_max_deg": [10, 40]}, {"duration": 2, "worlds": 5}),
    ("arena", {"world": [0, 4], "thrust_max_g": [1.2, 3]}, {"compare": True, "duration": 2}),
]


def assert_equals_single_runs(lab, axes, metrics, fixed):
    frame = quadlab.sweep(lab, axes, metrics, **fixed)
    assert list(frame) == [*axes, *(metrics or find_lab(lab).metrics)]
    assert len(frame) == math.prod(map(len, axes.values()))
    for row in frame.to_dict("records"):
        alone = quadlab.run(lab, **{name: row.pop(name) for name in axes}, **fixed).metrics
        assert {name: None if value != value else value for name, value in row.items()} == {
            name: alone[name] for name in row
        }


@pytest.mark.parametrize(("lab", "axes", "fixed"), SWEEPS)
def test_every_value_equals_that_of_a_single_run(lab, axes, fixed):
    assert_equals_single_runs(lab, axes, None, fixed)


@pytest.mark.parametrize(("lab", "axes", "fixed"), SWEEPS[:8])
def test_so_does_each_metric_asked_for_alone(lab, axes, fixed):
    for metric in find_lab(lab).metrics:
        assert_equals_single_runs(lab, axes, [metric], fixed)


GAINS = [name for name in find_lab("arena").params.declared() if name.endswith(("_kp", "_ki", "_kd"))]


@settings(max_examples=12)
@given(
    strategies.lists(strategies.sampled_from(GAINS), min_size=2, max_size=2, unique=True), strategies.integers(0, 99)
)
def test_any_gains_may_differ_from_lane_to_lane(names, seed):
    """Thirty-five points fill one fleet and start the next."""
    rng = np.random.default_rng(seed)
    axes = {name: rng.uniform(0, 40, count).tolist() for name, count in zip(names, (5, 7), strict=True)}
    assert_equals_single_runs(
        "arena", axes, ["rms_error", "cost", "max_tilt_deg"], {"duration": 2, "target_yaw_deg": 40}
    )


def test_no_metric_has_a_parameters_name():
    for lab in map(find_lab, TITLES):
        assert not lab.metrics.keys() & lab.params.declared().keys()


def test_a_sweep_adds_nothing_to_the_shared_caches():
    quadlab.run("arena")
    before = [list(cache) for cache in CACHES]
    quadlab.sweep("arena", {"roll_kp": [11, 12], "delay_ms": [3, 5]}, worlds=2, compare=True, duration=1)
    assert [list(cache) for cache in CACHES] == before


def test_a_sweep_reports_its_progress_and_can_be_stopped():
    seen = []

    def watch(fraction, doing):
        seen.append(fraction)
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.watched_by(watch):
        quadlab.sweep("arena", {"altitude_kp": range(1, 200)}, "rms_error")
    assert seen == sorted(seen)
    assert seen[-1] < 0.7


@pytest.mark.parametrize(
    ("lab", "axes", "more", "cause"),
    [
        ("altitude", {}, {}, "at least one parameter"),
        ("altitude", ["kp"], {}, "at least one parameter"),
        ("altitude", {"kpp": [1]}, {}, "did you mean kp"),
        ("altitude", {"kp": 5}, {}, "kp: give a list"),
        ("altitude", {"kp": "1,2"}, {}, "kp: give a list"),
        ("altitude", {"kp": []}, {}, "kp: give a list"),
        ("altitude", {"kp": [1, -1]}, {}, "kp: -1 is outside"),
        ("altitude", {"kp": [1]}, {"kp": 2}, "both swept and fixed"),
        ("altitude", {"kp": [1]}, {"metrics": ["overshoot"]}, "did you mean overshoot_pct"),
        ("altitude", {"kp": [1]}, {"metrics": []}, "at least one metric"),
        ("altitude", {"kp": [1] * 400, "kd": [1] * 400}, {}, "160,000 points"),
        ("arena", {"duration": [1, 60]}, {"rate_hz": 8000}, "at duration='60'"),
        ("arena", {"r_input": [1] * 999}, {"controller": "mpc", "duration": 60}, "too much work"),
    ],
)
def test_a_bad_sweep_is_refused_by_its_cause(lab, axes, more, cause):
    with pytest.raises(quadlab.InputError, match=cause):
        quadlab.sweep(lab, axes, **more)


def test_an_axis_that_never_matters_gets_a_warning():
    with pytest.warns(UserWarning, match="mpc_floor has no effect"):
        quadlab.sweep("arena", {"mpc_floor": [0, 1]}, "stable")


def test_the_command_writes_the_same_table(command, tmp_path):
    status, out, err = command(
        "sweep",
        "altitude",
        "kp=0:20:3",
        "--preset",
        "p-only",
        "KD=0,5",
        "--metric",
        "settling_time,stable",
        "--set",
        "ki=1",
    )
    frame = quadlab.sweep("altitude", {"kp": [0, 10, 20], "kd": [0, 5]}, ["settling_time", "stable"], "p-only", ki=1)
    assert (status, err) == (0, "")
    assert list(csv.reader(io.StringIO(out))) == list(csv.reader(io.StringIO(frame.to_csv(index=False))))
    assert command("sweep", "mixer", "roll=0,1", "--csv", tmp_path / "mix.csv")[:2] == (0, "")
    assert len((tmp_path / "mix.csv").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ([], "name a parameter"),
        (["kp"], "name=values"),
        (["kp="], "no values"),
        (["kp=1:2"], "FIRST:LAST:COUNT"),
        (["kp=1:2:1e9"], "count"),
        (["kp=1", "kp=2"], "twice"),
    ],
)
def test_the_command_names_a_mistake(command, written, cause):
    status, out, err = command("sweep", "altitude", *written)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
