import control
import numpy as np
import pytest
from hypothesis import assume, given, strategies
from pytest import approx

import quadlab
from quadlab.labs.altitude import LAB
from tests.support import any_settings, assert_presentable, open_page


def fly(preset=None, **params):
    return quadlab.run("altitude", preset, **params)


def sampled_loop(kp, ki, kd, rate_hz, mass=1.0):
    """The plant and the controller, built by python-control."""
    dt = 1 / rate_hz
    plant = control.ss([[0, 1], [0, -0.15 / mass]], [[0], [1 / mass]], [[1, 0]], 0).sample(dt)
    z = control.tf([1, 0], [1], dt)
    return plant, control.ss(kp + kd * (z - 1) / (z * dt) + (ki * dt / (z - 1) if ki else 0))


def test_p_alone_bounces_around_a_gap_and_kd_ends_only_the_bounce():
    bouncing, damped = fly("p-only"), fly("p-only", kd=5)
    late = bouncing.frame.query("time >= 15").z
    assert np.ptp(late) > 0.5
    assert 2 - late.mean() == approx(0.981, abs=0.06)
    assert np.ptp(damped.frame.query("time >= 15").z) < 1e-6
    assert damped.metrics["steady_error"] == approx(0.981, abs=1e-6)
    assert bouncing.metrics["expected_steady_error"] == damped.metrics["expected_steady_error"] == approx(0.981)
    assert "raise Kd" in bouncing.verdict
    assert "add Ki" in damped.verdict


def test_a_payload_sags_a_pd_loop_and_only_ki_removes_the_sag():
    assert fly("pd-feed-forward").metrics["steady_error"] == approx(0, abs=1e-6)
    for kd in (5, 10):
        metrics = fly("pd-feed-forward", payload_at=5, kd=kd).metrics
        assert (metrics["steady_error"], metrics["expected_steady_error"]) == approx((0.3924, 0.3924), abs=1e-4)
    cured = fly("pd-feed-forward", payload_at=5, ki=5)
    assert cured.metrics["steady_error"] == approx(0, abs=1e-3)
    assert cured.frame.i_term.iloc[-1] == approx(0.4 * 9.81, abs=0.01)


def test_a_payload_changes_nothing_before_its_time_and_a_second_time_drops_it():
    plain, loaded = fly().frame, fly(payload_at=[6, 11]).frame
    assert (loaded.query("time <= 6").z == plain.query("time <= 6").z).all()
    assert np.interp([5, 8, 12], loaded.time, loaded.mass) == approx([1, 1.4, 1])
    assert fly(payload_at=[6, 11]).metrics["overshoot_pct"] == fly().metrics["overshoot_pct"]


def test_the_mass_sets_the_gap_the_feed_forward_and_what_the_rotors_can_lift():
    sagging = fly("p-only", kd=8, mass=1.5).metrics
    assert (sagging["steady_error"], sagging["expected_steady_error"]) == approx((1.4715, 1.4715), abs=1e-5)
    carried = LAB.run({"mass": 1.5, "ki": 0})
    assert carried.metrics["steady_error"] == approx(0, abs=1e-5)
    assert not carried.events
    assert "It weighs 24.5 N and has only 20 N" in fly(mass=2.5).verdict


def test_windup():
    assert fly("windup").metrics["peak_altitude"] == approx(4.51, abs=0.005)
    assert fly("windup", anti_windup=True).metrics["peak_altitude"] == approx(3.23, abs=0.005)
    assert "anti-windup" in fly("windup").verdict


@pytest.mark.parametrize(("rate_hz", "expected"), [(20, 2.83), (1000, 141.4)])
def test_the_d_terms_noise_grows_with_the_rate(rate_hz, expected):
    runs = [fly("pd-feed-forward", noise=True, rate_hz=rate_hz, seed=seed) for seed in range(10)]
    assert runs[0].metrics["expected_d_term_noise"] == approx(expected, rel=1e-3)
    assert np.mean([run.metrics["d_term_noise"] for run in runs]) == approx(expected, rel=0.03)
    whole_term = np.mean([run.frame.query("time > 5").d_term.std() for run in runs])
    assert 0.99 < whole_term / expected < 1.1  # It also answers the real motion that the noise causes.
    with_p = 0.02 * np.hypot(10 + 5 * rate_hz, 5 * rate_hz)
    assert np.mean([run.metrics["thrust_noise"] for run in runs]) == approx(with_p, rel=0.03)
    assert len({run.metrics["thrust_noise"] for run in runs}) == 10


@pytest.mark.parametrize(("rate_hz", "mass"), [(20, 1), (100, 1), (100, 0.6), (20, 1.5)])
def test_away_from_its_limits_the_flight_is_python_controls_step_response(rate_hz, mass):
    frame = fly(kp=4, ki=1, kd=3, target=1, rate_hz=rate_hz, mass=mass).frame[:: 100 // rate_hz]
    plant, controller = sampled_loop(4, 1, 3, rate_hz, mass)
    on_target = control.ss(control.tf([4, 1 / rate_hz - 4], [1, -1], 1 / rate_hz))  # D does not see the target.
    response = control.step_response(control.feedback(plant, controller) * on_target, frame.time.to_numpy())
    assert frame.z.to_numpy() == approx(response.outputs, abs=1e-7)


@pytest.mark.parametrize(
    ("rate_hz", "mass", "payload"), [(20, 1, 0), (100, 1, 0.4), (1000, 1, 0), (100, 0.6, 0), (100, 2.5, 0.4)]
)
def test_margins_agree_with_python_control(rate_hz, mass, payload):
    metrics = fly(kp=10, ki=5, kd=5, rate_hz=rate_hz, mass=mass, payload_at=0 if payload else None).metrics
    plant, controller = sampled_loop(10, 5, 5, rate_hz, mass + payload)
    response = control.frd(plant * controller, np.geomspace(1, 30, 300), smooth=True)
    _, phase, _, _, crossover, _ = control.stability_margins(response)
    assert metrics["phase_margin_deg"] == approx(phase, abs=0.02)
    assert metrics["delay_margin_ms"] == approx(1000 * np.radians(phase) / crossover, rel=1e-3)


@given(*(strategies.integers(0, high) for high in (200, 200, 100)), strategies.sampled_from([20, 100, 1000]))
def test_it_is_called_stable_when_its_poles_are_inside_the_unit_circle(kp, ki, kd, rate_hz):
    assume(kp)
    plant, controller = sampled_loop(kp, ki, kd, rate_hz)
    growth = rate_hz * np.log(np.abs(control.feedback(plant * controller).poles()).max())
    assume(abs(growth) > 1e-3)
    run = LAB.run({"kp": kp, "ki": ki, "kd": kd, "rate_hz": rate_hz, "duration": 1})
    assert run.detail.loops["altitude"].margins.stable == (growth < 0)


@pytest.mark.parametrize(
    "params", [{"thrust_max": 9}, {"thrust_max": 12, "payload_at": 3}, {"kp": 4, "ki": 0, "feed_forward": False}]
)
def test_a_craft_that_cannot_stay_up_is_predicted_to_rest_on_the_ground(params):
    result = fly(**params)
    assert result.metrics["steady_error"] == result.metrics["expected_steady_error"] == 2
    assert "ground" in result.verdict


@given(any_settings(LAB.params))
def test_any_setting_gives_a_flight_within_the_limits_whose_terms_add_up(settings):
    run = LAB.run(settings)
    assert_presentable(run)
    signals = run.signals
    assert signals["z"].min() >= 0
    assert 0 <= signals["thrust"].min() <= signals["thrust"].max() <= run.params.thrust_max
    assert run.params.motor_lag_ms or (signals["thrust"] == np.clip(signals["command"], 0, run.params.thrust_max)).all()
    terms = sum(signals[name] for name in ("feed_forward", "p_term", "i_term", "d_term"))
    assert np.allclose(terms, signals["command"])
    assert sum(values.nbytes for values in signals.values()) < 2e6


def test_the_answers_quote_their_flights():
    figures = ["**0.981 m**", "**0.3924 m**", "**4.51 m**", "**141 N**", "**86 %**"]
    for experiment, figure in zip(LAB.experiments, figures, strict=True):
        assert figure in LAB.answer(experiment)


def test_the_figure_and_the_margins_tab():
    assert {"height", "P", "I", "D", "feed-forward"} <= {trace.name for trace in fly().figure.data}
    page = open_page("altitude", {"_altitude_section": "Margins and poles"}, pin="rate_hz=20")
    assert any("| Altitude | 68°" in text.value for text in page.markdown)


def test_no_steady_state_is_promised_when_noise_saturates_the_rotors():
    result = fly("pd-feed-forward", noise=True, rate_hz=1000)
    assert abs(result.metrics["steady_error"]) > 0.1
    assert "Expect" not in result.verdict
    assert f"{result.metrics['saturated_pct']:.0f} % of the time" in result.verdict


def test_the_ziegler_nichols_experiment_follows_the_recipe():
    ultimate, recipe, placed = (LAB.run(settings) for settings in LAB.experiments[-1].setups.values())
    ku, margins = ultimate.params.kp, ultimate.detail.loops["altitude"].margins
    period = 2 * np.pi / margins.crossover_rad_s
    assert margins.phase_margin_deg == approx(0, abs=0.05)
    assert ku == approx(0.15 / (0.05 + 0.005), rel=0.01)  # drag ÷ (lag + half a sample)
    assert recipe.params.gains == approx((0.6 * ku, 1.2 * ku / period, 0.075 * ku * period), rel=0.01)
    assert recipe.metrics["overshoot_pct"] > 5 * placed.metrics["overshoot_pct"]


def test_a_lagging_thrust_is_not_a_saturated_one():
    run = LAB.run({"motor_lag_ms": 100, "target": 0.5, "rate_hz": 20})
    assert run.metrics["saturated_pct"] == 0
    # Over the first reading's 50 ms the command is held, and each sample is the mean over its 10 ms.
    assert run.signals["thrust"][:5] == approx(
        run.signals["command"][0] * -np.expm1(-(np.arange(5) + 0.5) / 10), rel=0.01
    )
