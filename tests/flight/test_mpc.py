from dataclasses import replace

import control
import numpy as np
import osqp
import pytest
from pytest import approx
from scipy import sparse

import quadlab
from quadlab.flight import mpc
from quadlab.flight.mission import Mission
from quadlab.flight.trajectories import Step
from quadlab.model.config import ControllerConfig
from quadlab.model.lqr import Weights
from quadlab.model.vehicle import ARENA
from quadlab.sim.fleet import FLEET
from quadlab.tuning.defaults import default_gains

CONFIG = ControllerConfig(vehicle=ARENA, gains=default_gains(ARENA), controller="mpc", weights=Weights(10, 1, 0.1))
DIVE = {"start_z": 20, "target_z": 0.5, "q_position": 10, "q_velocity": 1, "r_input": 0.1, "mpc_authority": 1}


def plan_from(config, position, velocity):
    """The MPC's first command and its planner, for a level craft and a target at (0, 0, 2)."""
    fleets = np.zeros(1, FLEET)
    fleet = fleets[0]
    fleet["position"][:, 0], fleet["seen_velocity"][:, 0] = position, velocity
    fleet["attitude"][0], fleet["diverged_at"] = 1, np.inf
    planner = mpc.Mpc(config, Mission(trajectory=Step((0.0, 0.0, 2.0))), 0).start(fleets, 1)
    planner.estimates[0, 3:6] = velocity  # no surprise for the observer
    planner.replan(0)
    return fleet["planned"][:, 0].copy(), planner


@pytest.mark.parametrize("horizon_s", [0.16, 2.0])
def test_away_from_its_limits_it_is_the_lqr_of_its_own_step(horizon_s):
    def lqr(a, b, q):
        return control.dlqr(control.c2d(control.ss(a, b, np.eye(len(a)), 0), 0.08), np.diag(q), 0.1)[0][0]

    rate = CONFIG.gains.angle_kp
    level = lqr([[0, 1, 0], [0, 0, 1], [0, 0, -rate]], [[0], [0], [rate]], [10, 1, 0])
    vertical = lqr([[0, 1], [0, 0]], [[0], [1]], [10, 1])
    command, planner = plan_from(replace(CONFIG, horizon_s=horizon_s), (0.1, -0.2, 2.3), (0.05, 0.1, -0.2))
    assert command == approx([-level @ [0.1, 0.05, 0], -level @ [-0.2, 0.1, 0], -vertical @ [0.3, -0.2]])
    assert not planner.active.any()


@pytest.mark.parametrize(
    ("position", "velocity", "limit"),
    [
        ((0, 0, 20), (0, 0, 0), 0),
        ((9, -5, 2), (0, 0, 0), 1),
        ((30, 0, 2), (-12, 0, 0), 2),
        ((0, 1, 1.9), (0, 0, -6), 3),
    ],
)
def test_at_its_limits_it_agrees_with_osqp_and_keeps_the_hard_ones(position, velocity, limit):
    command, planner = plan_from(CONFIG, position, velocity)
    assert planner.active[0, limit]

    problem, estimate = planner.mpc.problem, planner.estimates[0]
    path = planner.mpc._preview(Mission(trajectory=Step((0.0, 0.0, 2.0))), np.zeros(1))[0]
    solver = osqp.OSQP()
    solver.setup(
        sparse.csc_matrix(np.triu(problem.hessian)),
        problem.from_estimate @ estimate + problem.from_path @ path,
        sparse.csc_matrix(problem.rows),
        l=np.full(len(problem.rows), -np.inf),
        u=problem.limits + problem.shift @ estimate,
        eps_abs=1e-8,
        eps_rel=1e-8,
        max_iter=200_000,
        verbose=False,
    )
    accelerations = solver.solve(raise_error=True).x[: 3 * problem.steps].reshape(3, -1)
    assert command == approx(accelerations[:, 0], abs=2e-3)
    thrust = accelerations + np.array([[0], [0], [9.81]])
    assert np.linalg.norm(thrust, axis=0).max() <= 2.2 * 9.81 + 1e-3
    assert np.degrees(np.arctan2(np.hypot(*thrust[:2]), thrust[2])).max() <= 35 + 1e-2


def test_it_survives_the_dive_that_crashes_the_lqr():
    assert quadlab.run("arena", controller="lqr", **DIVE).metrics["crashed"]
    metrics = quadlab.run("arena", controller="mpc", **DIVE).metrics
    assert (metrics["crashed"], metrics["mpc_failures"]) == (False, 0)
    assert metrics["min_altitude"] > 0.3


def test_it_tracks_the_figure_eight_better_than_the_pid():
    pid, planned = (quadlab.run("arena", path="figure-eight", controller=name).metrics for name in ("pid", "mpc"))
    assert planned["rms_error"] < pid["rms_error"] / 4


@pytest.mark.parametrize("upset", [{"mass_error_pct": 30}, {"wind": 3}, {"mass_error_pct": -20, "wind": 1}])
def test_a_wrong_mass_or_a_steady_wind_leaves_no_offset(upset):
    assert quadlab.run("arena", controller="mpc", duration=15, **upset).metrics["final_error"] < 1e-3


def test_the_speed_limit_holds_and_a_gust_that_breaks_it_leaves_it_solvable():
    calm = quadlab.run("arena", controller="mpc", target_x=20, mpc_speed_max=3)
    assert calm.frame.vx.max() == approx(3, abs=0.2)
    assert calm.frame.pitch[calm.frame.time.between(3, 5)].std() < 0.5  # It rides the limit without chatter.
    blown = quadlab.run("arena", controller="mpc", mpc_speed_max=1, gust_at=4, gust_force=15, duration=15)
    assert blown.frame.vy.max() > 2
    assert blown.metrics["mpc_failures"] == 0
    assert blown.metrics["final_error"] < 0.01


@pytest.mark.parametrize("vehicle", ["arena", "research-x500"])
def test_the_floor_holds_up_a_craft_whose_target_is_under_it(vehicle):
    frame = quadlab.run("arena", vehicle=vehicle, controller="mpc", start_z=4, target_z=0, mpc_floor=1).frame
    assert frame.z.min() == approx(1, abs=0.03)
    assert frame.vz[frame.time > 6].abs().max() < 0.01


def test_a_failed_solve_falls_back_to_the_clipped_lqr_and_says_so(monkeypatch):
    monkeypatch.setattr(mpc, "ITERATION_LIMIT", 1)
    result = quadlab.run("arena", controller="mpc", start_z=9.123, target_x=0, target_y=0)
    assert result.metrics["mpc_failures"] > 0
    assert "clipped LQR" in result.verdict
    assert result.frame.demand_z[0] == approx(-0.8 * 9.81)
    assert result.metrics["final_error"] < 0.01
