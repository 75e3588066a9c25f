import control
import numpy as np
import pytest
from hypothesis import given, strategies
from pytest import approx

import quadlab
from quadlab.labs.planar import fly_planar, steady_targets
from quadlab.labs.sim_to_real import LAB
from quadlab.labs.sim_to_real.episode import fly_episode
from quadlab.labs.sim_to_real.lag_delay_map import lag_delay_map
from quadlab.labs.sim_to_real.params import EFFECTS
from quadlab.sim.planar import PlanarGains, Reality
from tests.support import any_settings, assert_presentable, open_page

SEEDS = range(8)


def fly(*presets, **params):
    return quadlab.run("sim-to-real", presets, **params)


@pytest.mark.parametrize(
    ("world", "good"),
    [
        ({}, True),
        ({"motor_lag_ms": 25}, True),
        ({"delay_ms": 10}, True),
        ({"noise": 1}, True),
        ({"mass_error_pct": 10}, True),
        ({"gust": 0.3}, True),
        ({"motor_lag_ms": 25, "delay_ms": 10}, False),
    ],
)
def test_aggressive_gains_bear_each_effect_alone_but_not_lag_with_delay(world, good):
    assert {fly("aggressive", "ideal", seed=seed, **world).metrics["good"] for seed in SEEDS} == {good}


def test_only_the_robust_gains_survive_the_realistic_world():
    assert not any(fly("aggressive", "realistic", seed=seed).metrics["good"] for seed in SEEDS)
    assert all(fly("realistic", "robust", seed=seed).metrics["good"] for seed in SEEDS)


@pytest.mark.parametrize(
    ("gains", "lag", "delay", "mass", "margin"),
    [
        ("aggressive", 0, 0, 0, 63.1),
        ("aggressive", 25, 0, 0, 10.4),
        ("aggressive", 25, 10, 0, -11.8),
        ("robust", 80, 10, 0, 5.6),
        ("robust", 80, 30, 0, -10.7),
        ("robust", 80, 10, 10, 6.2),
        ("robust", 80, 30, 10, -9.2),
    ],
)
def test_margins_agree_with_python_control(gains, lag, delay, mass, margin):
    run = LAB.run({"motor_lag_ms": lag, "delay_ms": delay, "mass_error_pct": mass}, [gains])
    outer, _, inner, damping, _ = run.params.tune
    s, k = control.tf("s"), 1 + mass / 100
    feedback = 2 * damping * inner * s + inner**2 + inner**2 * (2 * outer * s + outer**2) / (k * s**2)
    late = control.tf(*control.pade(delay / 1000, 5))
    _, phase, _, crossover = control.margin(feedback * late / (k * s**2 * (lag / 1000 * s + 1)))
    assert run.metrics["phase_margin_deg"] == approx(phase, abs=0.01)
    assert run.metrics["phase_margin_deg"] == approx(margin, abs=0.06)
    assert run.metrics["delay_margin_ms"] == approx(1000 * np.radians(phase) / crossover, abs=0.02)


@pytest.mark.parametrize(("lag", "heaviness"), [(0.0, 1.0), (0.02, 0.8), (0.06, 1.3)])
def test_small_swings_start_to_grow_half_a_step_short_of_the_delay_margin(lag, heaviness):
    run = LAB.run({"motor_lag_ms": 1000 * lag, "mass_error_pct": 100 * (heaviness - 1)}, ["robust"])
    limit = (run.metrics["delay_margin_ms"] - 0.5) / 1000
    for extra, grows in ((-0.0002, False), (0.0002, True)):
        reality = Reality(lag, limit + extra, heaviness=heaviness)
        tilt = np.abs(fly_planar(run.params.tune, reality, steady_targets(1e-4, 1.5, 30)).signal("tilt"))
        assert (tilt[25_000:].max() > tilt[10_000:15_000].max()) == grows


def test_random_worlds_favour_the_robust_gains_at_the_price_of_speed():
    shares = {
        gains: sum(fly(gains, worlds=100, seed=seed).metrics["good_worlds"] for seed in range(5)) / 500
        for gains in ("aggressive", "robust")
    }
    assert shares["aggressive"] == approx(0.22, abs=0.055)  # three standard errors
    assert shares["robust"] == approx(0.98, abs=0.02)
    assert fly("aggressive").metrics["enters_band_s"] == approx(1.44, abs=0.01)
    assert fly("robust").metrics["enters_band_s"] == approx(2.16, abs=0.01)


def test_other_gains_meet_the_same_worlds_and_each_can_be_flown_alone():
    survey = LAB.run({"worlds": 20}).detail.survey
    assert LAB.run({"worlds": 30}, ["robust"]).detail.survey.worlds[:20] == survey.worlds
    assert LAB.run({"worlds": 20, "seed": 2}).detail.survey.worlds != survey.worlds
    for world, fault, x in zip(survey.worlds, survey.faults, survey.tracks["x"], strict=True):
        alone = LAB.run(world._asdict())
        assert alone.metrics["good"] == (not fault)
        assert (alone.signals["x"][::2] == x).all()


def test_randomising_protects_only_inside_its_ranges():
    for seed in SEEDS:
        assert fly("robust", "realistic", motor_lag_ms=80, seed=seed).metrics["good"]
        assert not fly("robust", "realistic", motor_lag_ms=80, delay_ms=30, seed=seed).metrics["good"]


@pytest.mark.parametrize(("gains", "share"), [("aggressive", 85), ("robust", 44)])
def test_stiff_gains_hold_the_band_better_in_gusts(gains, share):
    params = LAB.run({"gust": 1.5}, [gains]).params
    assert np.mean([fly_episode(params.tune, params.world, seed).in_band_pct for seed in range(200)]) == approx(
        share, abs=4
    )


def test_a_gust_has_its_stated_size_and_correlation_time():
    tune, targets = PlanarGains(2.0, 2.0, 12.0), steady_targets(0, 1.5, 10)
    winds = np.array([fly_planar(tune, Reality(gust=0.4), targets, seed).signal("wind")[::100] for seed in range(150)])
    assert winds.std() == approx(0.4, rel=0.06)
    assert np.mean(winds[:, 10:] * winds[:, :-10]) / winds.var() == approx(np.exp(-1), abs=0.06)


def test_a_heavy_craft_sags_as_its_altitude_loop_predicts():
    assert fly(mass_error_pct=10).frame.z.iloc[-1] == approx(1.5 - 0.1 * 9.81 / 9, abs=1e-4)


def test_a_crash_stops_the_rotors_and_leaves_the_craft_on_the_ground():
    result = fly("realistic")
    assert result.metrics["crashed"]
    assert result.metrics["max_tilt_deg"] is None
    assert result.frame[["z", "vx", "rotor_1", "rotor_2"]].iloc[-1].tolist() == approx([0] * 4, abs=1e-9)


def test_the_map_agrees_with_single_flights_and_with_the_margins():
    params = LAB.run({}, ["robust"]).params
    found = lag_delay_map(params)
    assert lag_delay_map(LAB.run({"delay_ms": 7}, ["robust"]).params) is found
    for row, column in ((2, 18), (18, 2), (10, 15), (20, 20)):
        alone = fly("robust", motor_lag_ms=found.lags_ms[column], delay_ms=found.delays_ms[row])
        assert alone.metrics["good"] == found.good[row, column]
    spare = found.limit_ms - found.delays_ms[:, None]
    assert found.good[spare > 4].all()
    assert not found.good[spare < -4].any()
    assert 100 < found.good.sum() < 400


@given(any_settings(LAB.params, worlds=strategies.integers(0, 3)))
def test_any_setting_gives_a_result_and_worlds_inside_their_ranges(settings):
    run = LAB.run(settings)
    assert_presentable(run)
    if survey := run.detail.survey:
        assert all(np.isfinite(rows).all() for rows in survey.tracks.values())
        for effect, (low, high) in zip(EFFECTS, run.params.ranges, strict=True):
            assert all(low <= getattr(world, effect) <= high for world in survey.worlds)


def test_the_answers_quote_their_flights():
    figures = ["| Lag + delay | bad | −11.8° |", "**1.44 s**", "**bad**, at **−9.2°**", "0.46 m"]
    for experiment, figure in zip(LAB.experiments, figures, strict=True):
        assert figure in LAB.answer(experiment)


def test_the_figures_and_the_margins_tab():
    assert "x" in {trace.name for trace in fly().figure.data}
    overlay = fly(worlds=20)
    assert [trace.name for trace in overlay.figure.data].count("good") == overlay.metrics["good_worlds"]
    page = open_page("sim-to-real", {"_sim_to_real_section": "Margins and poles"}, motor_lag_ms="25")
    assert any("| Whole | 10°" in text.value for text in page.markdown)


def test_the_verdict_rounds_the_time_in_the_band_as_the_metric_does():
    result = fly("robust", gust=1.5)
    share = result.metrics["in_band_pct"]
    assert share % 1 > 0.5
    assert f"only {LAB.metrics['in_band_pct'].show(share)} of the time" in result.verdict
