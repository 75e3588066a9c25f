"""The constrained MPC: observe, solve the program of `mpc_problem`, use the first step, and plan again."""

import math
from typing import Any, NamedTuple

import daqp
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from quadlab.base.numeric import Array
from quadlab.flight.mission import Mission
from quadlab.flight.mpc_problem import LIMITS, build
from quadlab.flight.trajectories import Step
from quadlab.model.config import MPC_STEP_S, OBSERVER_S, ControllerConfig
from quadlab.sim import GRAVITY
from quadlab.sim.observer import DISTURBANCE, ESTIMATE, observe
from quadlab.sim.setup import ACCELERATION

ITERATION_LIMIT = 600  # for one solve
ITERATIONS_PER_TICK = 15  # On average over a flight. Once they are spent, solves count as failed.
BLOCK = 256  # plans that are prepared together. All of a long flight's at once would take 60 MB.
_TOLERANCE = 1e-9


class Plans(NamedTuple):
    """One row for each time that the MPC planned."""

    time: Array
    path: Array  # m: plan, step, axis
    active: NDArray[np.bool_]  # plan, limit (in the order of LIMITS)
    failed: NDArray[np.bool_]


class Mpc:
    """What is the same in every world: the program, and its solution wherever no limit is reached."""

    level, senses_ahead = ACCELERATION, False

    def __init__(self, config: ControllerConfig, mission: Mission, steps: int) -> None:
        self.config, self.every = config, config.mpc_every
        self.dt = self.every * config.vehicle.flight_controller.dt
        self.time: Array = np.arange(steps // self.every + 1, dtype=float) * self.dt
        self.problem = problem = build(config)
        factor = cho_factor(problem.hessian)
        self.free_gain = -cho_solve(factor, problem.from_estimate)
        # One product then gives the first thrust accelerations, followed by how far each limit would be passed.
        self.first = np.arange(3) * problem.steps
        first_gain = self.free_gain[self.first] - np.eye(ESTIMATE)[DISTURBANCE:]
        self.trial_gain = np.vstack([first_gain, problem.rows @ self.free_gain - problem.shift])
        self.moving = bool(mission.go_to) or not isinstance(mission.trajectory, Step)
        times = np.split(self.time, range(BLOCK, len(self.time), BLOCK)) if self.moving else [self.time[:1]]
        free_offsets = [-cho_solve(factor, (self._preview(mission, one) @ problem.from_path.T).T).T for one in times]
        self.free_offset = np.broadcast_to(np.vstack(free_offsets), (len(self.time), len(problem.hessian)))

    def trial_offsets(self, tick: int) -> Array:
        """What the path adds to the product with `trial_gain`, for BLOCK plans from this one on."""
        free = self.free_offset[tick : tick + (BLOCK if self.moving else 1)]
        offsets = np.hstack([free[:, self.first], free @ self.problem.rows.T - self.problem.limits])
        return offsets if self.moving else np.broadcast_to(offsets, (BLOCK, offsets.shape[1]))

    def _preview(self, mission: Mission, time: Array) -> Array:
        """Where the target will be over the horizon, in the order that `QuadraticProgram.from_path` expects."""
        ahead = time[:, None] + MPC_STEP_S * np.arange(1, self.problem.steps + 1)
        now = time.repeat(self.problem.steps)

        def reference(offset_s: float) -> Array:
            return mission.reference((ahead + offset_s).ravel(), now)[:, :3].reshape(*ahead.shape, 3, 3)

        states, mid_step = reference(0.0), -MPC_STEP_S / 2
        level_inputs = reference(mid_step + self.config.tilt_lag_s)  # To tilt on time, ask early.
        inputs = (level_inputs, level_inputs, reference(mid_step))
        parts = [(states[..., axis].reshape(len(time), -1), inputs[axis][..., 2, axis]) for axis in range(3)]
        return np.hstack([part for pair in parts for part in pair])

    def start(self, fleets: NDArray[np.void], worlds: int) -> "Planner":
        return Planner(self, fleets, worlds)


class Planner:
    """The MPC at work on one fleet."""

    def __init__(self, mpc: Mpc, fleets: NDArray[np.void], worlds: int) -> None:
        vehicle = mpc.config.vehicle
        self.mpc, fleet = mpc, fleets[0]
        for name in ("position", "attitude"):
            fleet[f"seen_{name}"] = fleet[name]
        fleet["collective"] = vehicle.weight_n
        self.planned, self.diverged_at = fleet["planned"].T, fleet["diverged_at"]
        self.estimates = np.zeros((worlds, ESTIMATE))
        motor_decay, learning = math.exp(-mpc.dt / vehicle.motor_lag_s), -math.expm1(-mpc.dt / OBSERVER_S)
        thrust = np.full(worlds, GRAVITY)
        self.observer = (fleets, self.estimates, thrust, float(vehicle.mass_kg), mpc.dt, motor_decay, learning)
        self.solvers: list[Any] = [None] * worlds  # one each, so that every solve starts from that world's last one
        self.iterations_left = [ITERATION_LIMIT + ITERATIONS_PER_TICK * len(mpc.time)] * worlds
        self.seen = np.zeros((len(mpc.time), ESTIMATE))
        self.corrections = np.zeros(mpc.free_offset.shape)
        self.active = np.zeros((len(mpc.time), len(LIMITS)), bool)
        self.failed = np.zeros(len(mpc.time), bool)

    def replan(self, tick: int) -> None:
        mpc = self.mpc
        observe(*self.observer)
        self.seen[tick] = self.estimates[0]
        if tick % BLOCK == 0:
            self.offsets = mpc.trial_offsets(tick)
        for lane, estimate in enumerate(self.estimates):
            trial = mpc.trial_gain.dot(estimate)
            trial += self.offsets[tick % BLOCK]
            command, excess = trial[:3], trial[3:]
            if excess[excess.argmax()] > _TOLERANCE and self.diverged_at[lane] == math.inf:
                solution = self._solve(lane, -excess)
                # With no solution the command stays the LQR's, and the kernel clips it.
                if solution is not None:
                    command += solution[0][mpc.first]
                if lane == 0:
                    self._note(tick, solution)
            self.planned[lane] = command

    def _solve(self, lane: int, room: Array) -> tuple[Array, Array] | None:
        """The cheapest change to the free solution that keeps every limit, and the limits' multipliers."""
        if self.iterations_left[lane] <= 0:
            return None
        solver, problem = self.solvers[lane], self.mpc.problem
        if solver is None:
            solver = self.solvers[lane] = daqp.Model()
            solver.setup(problem.hessian, np.zeros(len(problem.hessian)), problem.rows, room)
            solver.settings = {"iter_limit": ITERATION_LIMIT}
        else:
            solver.update(bupper=room)
        correction, _, status, info = solver.solve()
        self.iterations_left[lane] -= max(info["iterations"], 1)
        if status < 1:
            self.solvers[lane] = None
            return None
        return correction, info["lam"]

    def _note(self, tick: int, solution: tuple[Array, Array] | None) -> None:
        if solution is None:
            self.failed[tick] = True
        else:
            self.corrections[tick] = solution[0]
            self.active[tick, self.mpc.problem.row_limit[solution[1] > _TOLERANCE]] = True

    def plans(self) -> Plans:
        mpc = self.mpc
        solutions = self.seen @ mpc.free_gain.T + mpc.free_offset + self.corrections
        path = np.hstack([solutions, self.seen]) @ mpc.problem.positions.T
        return Plans(mpc.time, path.reshape(len(path), 3, -1).transpose(0, 2, 1), self.active, self.failed)
