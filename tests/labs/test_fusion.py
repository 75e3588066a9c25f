from dataclasses import replace

import numpy as np
import pytest
from filterpy.kalman import KalmanFilter
from hypothesis import given
from pytest import approx

import quadlab
from quadlab.labs.fusion import LAB
from quadlab.labs.fusion.estimates import DT, EVERY, INITIAL_STD, fuse, read_sensors, velocity
from quadlab.labs.fusion.honesty import ASSUMED, SEEDS, honesty
from tests.support import any_settings, assert_presentable, open_page


def over_seeds(seeds=40, **settings):
    runs = [LAB.run({**settings, "seed": seed}).metrics for seed in range(seeds)]
    return {name: np.array([metrics[name] for metrics in runs]) for name in LAB.metrics}


def means(**settings):
    return {name: values.mean() for name, values in over_seeds(**settings).items()}


def filterpy_track(params, readings, axis):
    """Position, bias and position variance at each recorded sample, with fixes applied as they arrive."""
    kf = KalmanFilter(dim_x=3, dim_z=1, dim_u=1)
    kf.x, kf.P = np.array([[0], [velocity(0)[axis]], [0.0]]), np.diag(INITIAL_STD) ** 2
    kf.F, kf.B = np.array([[1, DT, -(DT**2) / 2], [0, 1, -DT], [0, 0, 1]]), np.array([[DT**2 / 2], [DT], [0]])
    kf.Q = params.accel_noise**2 * kf.B @ kf.B.T + np.diag([0, 0, 0.003**2 * DT])
    kf.H, kf.R = np.array([[1.0, 0, 0]]), np.array([[params.assumed_gps_noise**2]])
    fixes, rows = dict(zip(readings.arrivals.tolist(), readings.fixes[axis], strict=True)), []
    for step, measured in enumerate([*readings.measured[axis], 0.0]):
        if step in fixes:
            kf.update(fixes[step])
        rows.append((kf.x[0, 0], kf.x[2, 0], kf.P[0, 0]))
        kf.predict(u=measured)
    return np.array(rows[::EVERY]).T


@pytest.mark.parametrize(
    "settings",
    [{"gps_latency_ms": 0}, {"compensate_latency": False, "gps_rate_hz": 7, "dropout_at": 4, "accel_noise": 2}],
)
def test_the_filter_is_filterpys(settings):
    params = LAB.params.build({**settings, "duration": 12, "assumed_gps_noise": 0.7})
    readings = read_sensors(params)
    fused = fuse(params, readings)
    for axis in (0, 1):
        ours = [fused.position[axis], fused.bias[axis], fused.variance]
        np.testing.assert_allclose(ours, filterpy_track(params, readings, axis), rtol=0, atol=1e-9)


@pytest.mark.parametrize("latency_ms", [100, 500, 930])
def test_compensation_equals_a_filter_that_got_the_same_fixes_on_time(latency_ms):
    params = LAB.params.build({"gps_latency_ms": latency_ms, "duration": 15, "dropout_at": 6})
    readings = read_sensors(params)
    late = fuse(params, readings)
    for sample in range(0, len(readings.time), 97):
        known = readings.arrivals <= sample * EVERY
        stamps, fixes = readings.stamps[known], readings.fixes[:, known].copy(order="C")
        on_time = readings._replace(fixes=fixes, stamps=stamps, arrivals=stamps)
        expected = fuse(replace(params, compensate_latency=False), on_time)
        for ours, theirs in zip(late, expected, strict=True):
            assert ours[..., sample] == approx(theirs[..., sample], abs=1e-12)


def test_with_the_defaults_the_filter_beats_gps_finds_the_bias_and_is_honest():
    metrics = over_seeds(200)
    assert metrics["gps_rms"].mean() == approx(2.26, abs=0.04)
    # One run's error has a deviation of 0.12 m, so these 200 give its mean to 0.01 m.
    assert np.sqrt(np.mean(metrics["fused_rms"] ** 2)) == approx(0.56, abs=0.03)
    assert metrics["claimed_rms"].mean() == approx(0.56, abs=0.01)
    assert metrics["inside_ellipse_pct"].mean() == approx(86.5, abs=3)
    assert metrics["bias_estimate"].mean() == approx(0.05, abs=0.01)
    assert np.abs(metrics["bias_estimate"] - metrics["true_bias"]).mean() < 0.015


def test_dead_reckoning_is_half_b_t_squared_off():
    runs = [LAB.run({"seed": seed, "duration": 20}).signals for seed in range(40)]
    assert runs[0]["drift_predicted"][-1] == approx(10)
    assert np.mean([signals["dead_reckoning_error"][-1] for signals in runs]) == approx(10, abs=0.6)


def test_dead_reckoning_is_a_plain_double_integration_from_the_last_reset():
    run = LAB.run({"reset_at": [3, 8], "duration": 12})
    measured = read_sensors(run.params).measured[0, 8000:]
    x, v = 20 * np.sin(1.6), 4 * np.cos(1.6)
    for a in measured:
        x, v = x + v * DT + a * DT**2 / 2, v + a * DT
    assert run.signals["dead_reckoning_x"][-1] == approx(x, abs=1e-9)
    assert run.signals["dead_reckoning_error"][[0, 300, 800]] == approx(0, abs=1e-12)


def test_the_sensors_have_the_noise_and_drift_that_they_declare():
    readings = [read_sensors(LAB.params.build({"seed": seed, "duration": 10})) for seed in range(100)]
    assert np.diff(readings[0].measured).std() / 2**0.5 == approx(0.2, rel=0.02)
    assert np.std([one.bias[:, -1] - one.bias[:, 0] for one in readings]) == approx(0.003 * 10**0.5, rel=0.15)
    assert np.std([one.fixes - one.truth[:, one.stamps // EVERY] for one in readings]) == approx(1.5, rel=0.03)


def test_the_filter_coasts_through_a_dropout():
    metrics = means(dropout_at=45)
    assert metrics["gps_rms"] == approx(8.5, abs=0.2)
    assert metrics["fused_rms"] == approx(0.74, rel=0.15)


def test_latency_hurts_only_if_it_is_ignored():
    assert means(gps_latency_ms=500)["fused_rms"] == approx(0.56, rel=0.1)
    assert means(gps_latency_ms=500, compensate_latency=False)["fused_rms"] == approx(2.5, rel=0.1)
    assert "Turn on latency" in LAB.run({"gps_latency_ms": 500, "compensate_latency": False}).verdict.text


def test_the_sweep_is_lowest_and_honest_near_the_true_noise():
    swept = honesty(LAB.params.build({}))
    low, true, high = (ASSUMED.index(one) for one in (0.2, 1.5, 15))
    assert swept.fused_rms[[low, true, high]] == approx([0.73, 0.58, 0.96], rel=0.15)
    assert abs(int(swept.fused_rms.argmin()) - true) <= 1
    assert int(np.abs(np.log(swept.claimed_rms / swept.fused_rms)).argmin()) == true
    assert swept.fused_rms[low] == approx(means(seeds=SEEDS, assumed_gps_noise=0.2)["fused_rms"])


@pytest.mark.parametrize("action", ["dropout_at", "reset_at"])
def test_an_action_leaves_the_past_as_it_was(action):
    before, after = LAB.run({}).signals, LAB.run({action: 30.05}).signals
    past = before["time"] < 30.05
    assert all(np.array_equal(before[name][past], after[name][past]) for name in before)
    assert any(before[name][3020] != after[name][3020] for name in before)


@given(any_settings(LAB.params))
def test_any_setting_gives_a_presentable_run(settings):
    run = LAB.run(settings)
    assert_presentable(run)
    assert run.signals["two_sigma"].min() > 0


def test_the_answers_quote_the_runs():
    for experiment in LAB.experiments[:3]:
        for settings in experiment.setups.values():
            assert f"**{LAB.run(settings).metrics['fused_rms']:.2f} m**" in LAB.answer(experiment)
    assert f"**{honesty(LAB.params.build({})).fused_rms[0]:.2f}**" in LAB.answer(LAB.experiments[3])


def test_the_page_and_the_figure_bear_a_run_with_no_fix():
    page = open_page(
        "fusion", {"_fusion_section": "Sweep the assumed σ"}, duration="5", dropout_at="0,1", gps_noise="0"
    )
    assert "only in a simulation" in page.caption[0].value
    assert len(quadlab.run("fusion", duration=5, dropout_at=[0, 1]).figure.data) == 9
