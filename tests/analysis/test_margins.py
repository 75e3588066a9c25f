from dataclasses import replace

import control
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import signal

from quadlab.analysis.hover import analyse
from quadlab.analysis.margins import frequencies, margins
from quadlab.flight.mission import Mission
from quadlab.flight.simulator import Simulator
from quadlab.flight.trajectories import Step
from quadlab.model.config import ControllerConfig
from quadlab.model.flight_controller import FlightController, LowPass, response
from quadlab.model.lqr import Weights, regulator
from quadlab.model.vehicle import ARENA
from quadlab.tuning.defaults import default_gains

s = control.tf("s")
OMEGA = frequencies(1e5, 60_000)  # A random PID's zeros can be damped by 0.05 %, and the grid must resolve them.
CONFIG = ControllerConfig(vehicle=ARENA, gains=default_gains(ARENA))
powers = st.floats(-1, 2).map(lambda power: 10**power)


@given(powers, powers, powers, st.floats(0.005, 0.2))
def test_stability_and_margins_agree_with_python_control(kp, ki, kd, lag):
    open_loop = (kp + ki / s + kd * s) / (s**2 * (1 + lag * s) * (1 + 0.01 * s))
    ours = margins(OMEGA, open_loop(1j * OMEGA))
    nearest_pole = control.feedback(open_loop).poles().real.max()
    if abs(nearest_pole) > 1e-2:
        assert ours.stable == (nearest_pole < 0)
    if ours.stable:
        gains, phases, *_ = control.stability_margins(open_loop, returnall=True)
        assert ours.phase_margin_deg == approx(np.abs(phases).min(), abs=0.3)
        assert ours.gain_margin_db == approx(20 * np.log10(gains[gains > 1].min()), abs=0.1)


def test_a_delayed_integrator_has_its_closed_form_margins():
    found = margins(OMEGA, 10 * np.exp(-0.05j * OMEGA) / (1j * OMEGA))
    assert found.crossover_rad_s == approx(10)
    assert found.phase_margin_deg == approx(90 - np.degrees(0.5), abs=0.01)
    assert found.delay_margin_s == approx(np.pi / 20 - 0.05, rel=1e-3)
    assert found.gain_margin_db == approx(20 * np.log10(np.pi), abs=0.01)
    assert not margins(OMEGA, 10 * np.exp(-0.16j * OMEGA) / (1j * OMEGA)).stable


def test_every_loop_agrees_with_a_continuous_model_in_python_control():
    fast = replace(ARENA, flight_controller=replace(ARENA.flight_controller, rate_hz=200_000.0))
    gains, lag = CONFIG.gains, ARENA.motor_lag_s
    motors = control.tf(*control.pade(0.002, 4)) / (1 + lag * s)
    gyro, dterm = (1 / (1 + s / (2 * np.pi * hz)) for hz in (90, 50))
    rate_pi = gains.roll_kp + gains.roll_ki / s
    rate = (rate_pi + gains.roll_kd * s * dterm) * gyro * motors / s
    angle = gains.angle_kp * rate_pi * motors / s**2 / (1 + rate)
    twist = ARENA.rotor_inertia_kg_m2 * 1000 * ARENA.hover_speed / (2 * 0.016 * ARENA.weight_n / 4)

    def outer(kp, ki, kd):
        return (kp + ki / s + kd * s) / (s * (s + 0.1))

    expected = {
        "roll": rate,
        "roll_angle": angle,
        "position_y": outer(*gains.pid("position")) * control.feedback(angle),
        "yaw": (gains.yaw_kp + gains.yaw_ki / s) * gyro * motors * (1 + twist * s) / s,
        "altitude": outer(*gains.pid("altitude")) * motors,
    }
    loops = analyse(replace(CONFIG, vehicle=fast)).loops
    omega = np.geomspace(0.5, 2000, 600)
    for name, open_loop in expected.items():
        gain, phase, _, _, crossover, _ = control.stability_margins(
            control.frd(open_loop(1j * omega), omega, smooth=True)
        )
        assert loops[name].margins.phase_margin_deg == approx(phase, abs=0.1), name
        assert loops[name].margins.crossover_rad_s == approx(crossover, rel=2e-3), name
        nearest = loops[name].margins.gain_margin_db if gain > 1 else -loops[name].margins.low_gain_margin_db
        assert nearest == approx(20 * np.log10(gain), abs=0.1), name


def grows(config, delay_s, target, watched, heading=0.0):
    """Whether the ringing after a tiny step is larger at the end of a long flight than in its middle."""
    mission = Mission(start=(0.0, 0.0, 5.0), trajectory=Step(target), heading_rad=heading, duration_s=40.0)
    flown = Simulator(config, mission).fly(config.vehicle.world()._replace(delay_s=delay_s))
    _, middle, _, end = (np.ptp(part) for part in np.array_split(flown.signal(watched), 4))
    return end > max(middle, 1e-9) or end > 0.1  # By 0.1 it has grown a hundredfold, and may have met a limit.


FILTERED = FlightController(rate_hz=400.0, delay_s=0.002).with_filters(
    "gyro:butter:40,dterm:pt2:30,setpoint:pt3:40,yaw:pt1:3,d-on-error"
)
QUICK = replace(ARENA, flight_controller=replace(ARENA.flight_controller, rate_hz=1000.0))
SLOW_YAW = CONFIG.gains._replace(yaw_kp=3.0, yaw_ki=1.0, heading_kp=1.0)
CASES = {
    "roll": (replace(CONFIG, gains=SLOW_YAW), (0.0, 1e-4, 5.0), "roll_rate"),
    "altitude": (replace(CONFIG, gains=SLOW_YAW._replace(altitude_kp=200, altitude_kd=35)), (0.0, 0.0, 5.0001), "vz"),
    "yaw": (ControllerConfig(vehicle=QUICK, gains=CONFIG.gains._replace(yaw_kp=35)), (0.0, 0.0, 5.0), "yaw_rate", 1e-4),
    "filters": (
        ControllerConfig(vehicle=replace(ARENA, flight_controller=FILTERED), gains=SLOW_YAW),
        (1e-4, 0.0, 5.0),
        "pitch_rate",
    ),
    "mpc": (replace(CONFIG, gains=SLOW_YAW, controller="mpc"), (0.0, 1e-4, 5.0), "roll_rate"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_flight_starts_to_diverge_at_the_predicted_delay(case):
    config, *watch = CASES[case]
    spare, own = analyse(config).spare_delay_s, config.vehicle.flight_controller.delay_s
    assert not grows(config, own + 0.98 * spare, *watch)
    assert grows(config, own + 1.02 * spare, *watch)


def test_stability_is_exact_even_where_a_loop_is_fast_for_its_sample_rate():
    """Here a delay of part of a step also changes the gain, which a delay margin cannot express."""
    config, delays = replace(CONFIG, gains=CONFIG.gains._replace(yaw_kp=35)), np.arange(0.0079, 0.0085, 0.0001)
    predicted = [bool(analyse(config, ARENA.world()._replace(delay_s=delay)).unstable) for delay in delays]
    assert predicted == [grows(config, delay, (0.0, 0.0, 5.0), "yaw_rate", 1e-4) for delay in delays]
    assert set(predicted) == {False, True}


@pytest.mark.parametrize(("r", "published"), [(1, [3.14521, 2.69808]), (0.1, [9.89105, 5.43741])])
def test_lqr_gains(r, published):
    plant = control.c2d(control.ss([[0, 1], [0, 0]], [[0], [1]], np.eye(2), 0), 0.004)
    ours = regulator(Weights(10, 1, r), 0.004).gain
    assert ours == approx(control.dlqr(plant, np.diag([10, 1]), r)[0][0])
    assert ours == approx(published, abs=1e-5)


def test_filters_agree_with_scipy_and_are_3_db_down_at_their_cutoff():
    hz = np.array([5.0, 40.0, 150.0])
    _, expected = signal.freqz(*signal.butter(2, 40, fs=400), worN=hz, fs=400)
    assert response((LowPass("butter", 40),), 1 / 400, np.exp(2j * np.pi * hz / 400)) == approx(expected)
    for kind in ("pt1", "pt2", "pt3"):
        assert abs(response((LowPass(kind, 40),), 1e-5, np.exp(2j * np.pi * hz / 1e5))[1]) == approx(0.5**0.5, rel=5e-3)


def test_filters_come_back_from_their_text():
    assert FILTERED.with_filters("none").with_filters(FILTERED.filters_text) == FILTERED
