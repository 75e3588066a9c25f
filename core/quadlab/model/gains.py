"""The cascade's gains. Every loop commands an acceleration, so none of them contains a mass or an inertia."""

from typing import NamedTuple

from quadlab.model.names import Axis, Group

Pid = tuple[float, float, float]  # kp, ki, kd

AXES: tuple[str, ...] = tuple(Axis)


class Gains(NamedTuple):
    altitude_kp: float = 0.0
    altitude_ki: float = 0.0
    altitude_kd: float = 0.0
    position_kp: float = 0.0
    position_ki: float = 0.0
    position_kd: float = 0.0
    angle_kp: float = 0.0
    roll_kp: float = 0.0
    roll_ki: float = 0.0
    roll_kd: float = 0.0
    pitch_kp: float = 0.0
    pitch_ki: float = 0.0
    pitch_kd: float = 0.0
    yaw_kp: float = 0.0
    yaw_ki: float = 0.0
    yaw_kd: float = 0.0
    heading_kp: float = 0.0

    def pid(self, loop: str) -> Pid:
        """(kp, ki, kd) of "altitude", "position", "roll", "pitch" or "yaw"."""
        kp, ki, kd = Group(loop).gains
        return getattr(self, kp), getattr(self, ki), getattr(self, kd)

    def with_pid(self, loop: str, kp: float, ki: float, kd: float) -> "Gains":
        return self._replace(**dict(zip(Group(loop).gains, map(float, (kp, ki, kd)), strict=True)))

    def of(self, *groups: Group) -> dict[str, float]:
        """The gains of some groups, by name."""
        return {name: getattr(self, name) for group in groups for name in group.gains}


def significant(value: float, digits: int = 3) -> float:
    """A gain rounded to as many digits as a model can justify."""
    return float(f"{value:.{digits}g}")
