"""Everything on board that decides: the vehicle as it is believed to be, the gains and the optimal controller."""

import math
from dataclasses import dataclass
from enum import StrEnum

from quadlab.model.gains import Gains
from quadlab.model.lqr import Regulator, Weights, regulator
from quadlab.model.vehicle import Vehicle
from quadlab.sim import GRAVITY

THRUST_MIN_G = 0.2  # multiples of the weight
MPC_RATE_HZ = 50.0
MPC_STEP_S = 0.08
OBSERVER_S = 0.6  # how quickly the MPC learns a steady force


class Controller(StrEnum):
    """What flies the outer loops."""

    PID = "pid"
    LQR = "lqr"  # altitude only
    MPC = "mpc"
    FUNCTION = "function"  # a user's own, from `quadlab.fly`


@dataclass(frozen=True, kw_only=True)
class ControllerConfig:
    vehicle: Vehicle
    gains: Gains
    tilt_max_rad: float = math.radians(35)
    thrust_max_g: float = 2.2
    controller: str = Controller.PID
    authority: float = 1.0  # the optimal controller's share of the command
    weights: Weights = Weights()
    horizon_s: float = 2.0
    speed_max: float = 8.0  # m/s, on each axis
    floor_m: float = 0.4

    @property
    def climb_limits(self) -> tuple[float, float]:
        """The least and most vertical acceleration that may be asked for, m/s²."""
        most = min(self.thrust_max_g, self.vehicle.thrust_to_weight)
        return (THRUST_MIN_G - 1) * GRAVITY, (most - 1) * GRAVITY

    @property
    def climb_authority(self) -> float:
        return 0.0 if self.controller == Controller.PID else self.authority

    @property
    def minimises_cost(self) -> bool:
        """Whether the LQR or the MPC has a share of the climb. The altitude cost is only theirs."""
        return self.controller in (Controller.LQR, Controller.MPC) and self.authority > 0

    @property
    def level_authority(self) -> float:
        """The outer controller's share of the level axes. The LQR has none, since it flies altitude only."""
        return self.authority if self.controller in (Controller.MPC, Controller.FUNCTION) else 0.0

    @property
    def lqr_gain(self) -> tuple[float, float]:
        """The LQR's gains on altitude error (1/s²) and climb-rate error (1/s), at the controller's own rate."""
        kp, kd = regulator(self.weights, self.vehicle.flight_controller.dt).gain
        return float(kp), float(kd)

    @property
    def mpc_every(self) -> int:
        """Controller steps between two plans."""
        return max(1, round(self.vehicle.flight_controller.rate_hz / MPC_RATE_HZ))

    @property
    def tilt_lag_s(self) -> float:
        """The MPC's picture of the attitude loops: the tilt follows its command with this time constant."""
        return 1 / max(self.gains.angle_kp, 1.0)

    @property
    def mpc_axes(self) -> tuple[Regulator, Regulator]:
        """The MPC's model of a level axis and of the vertical one."""
        return regulator(self.weights, MPC_STEP_S, self.tilt_lag_s), regulator(self.weights, MPC_STEP_S)
