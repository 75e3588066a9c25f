"""The rate and angle steps that the kernel flies, against the linear loops."""

import control
import numpy as np
import pytest
from pytest import approx

import quadlab
from quadlab.analysis.step import rise_time
from quadlab.flight.attitude_steps import angle_step, rate_step
from quadlab.labs.arena import LAB


@pytest.mark.parametrize("axis", ["roll", "pitch", "yaw"])
def test_a_step_follows_the_closed_loop(axis):
    """With no D and no filter, the setpoint takes the same path as the feedback, so the response is L / (1 + L)."""
    settings = {f"{axis}_kp": 12, f"{axis}_kd": 0, "angle_kp": 3, "rate_hz": 2000, "filters": "none", "duration": 1}
    settings["yaw_kp"] = 3  # More would ask for most of the motors' range, where thrust is not linear.
    params, result = LAB.params.build(settings), quadlab.run("arena", **settings)
    for step, name in ((rate_step, axis), (angle_step, "heading" if axis == "yaw" else f"{axis}_angle")):
        time, flown, target = step(params.config, params.base_world, axis)
        loop = result.linear(name)
        expected = control.step_response(control.feedback(control.tf(loop.num, loop.den)), time).outputs
        assert flown / target == approx(expected, abs=0.02)


def test_the_rate_metrics_follow_their_own_axis_only():
    usual, soft = (quadlab.run("arena", **more).metrics for more in ({}, {"roll_kp": 10}))
    assert soft["roll_rate_rise_ms"] > 2 * usual["roll_rate_rise_ms"]
    assert soft["pitch_rate_rise_ms"] == usual["pitch_rate_rise_ms"]


def test_the_rise_time_of_a_lag():
    time = np.linspace(0, 5, 200)
    assert rise_time(time, 1 - np.exp(-time), 1) == approx(np.log(10), rel=1e-3)
    assert rise_time(time, 0.5 - 0.5 * np.exp(-time), 1) is None
