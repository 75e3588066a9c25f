"""Default gains, from a vehicle's nominal lag and delay.

Each loop has a fixed shape and one free number, its speed. That starts at a rule-of-thumb value and steps down until
the loop has comfortable margins. Inner loops go first.
"""

import math
from collections.abc import Callable, Mapping

from quadlab.analysis.cascade import Cascade, close_cascade
from quadlab.analysis.plant import Plant
from quadlab.model.gains import AXES, Gains, significant
from quadlab.model.vehicle import Span, Vehicle

OUTER_MARGINS = (50.0, 8.0)
# The degrees and dB that a loop must have: nominally, and with inertia and lag at the top of their uncertainty.
MARGINS = {
    **dict.fromkeys(("roll", "pitch"), ((54.0, 12.0), (5.0, 2.5))),
    "yaw": ((65.0, 12.0), (5.0, 2.5)),
    **dict.fromkeys(("angle", "heading"), ((60.0, 12.0), (17.0, 4.0))),
    **dict.fromkeys(("position", "altitude"), (OUTER_MARGINS, (5.0, 1.5))),
}

Terms = tuple[float, ...]


def default_gains(vehicle: Vehicle, bounds: Mapping[str, Span] | None = None) -> Gains:
    """A vehicle's default gains. `bounds` holds some within a range, such as what a firmware accepts."""
    flight_controller, lag, ends = vehicle.flight_controller, vehicle.motor_lag_s, vehicle.uncertainty
    nominal = Plant(vehicle, points=300)
    sluggish = Plant(vehicle, vehicle.world()._replace(inertia=ends.inertia[1], lag_s=ends.lag[1] * lag), 300)
    delay = flight_controller.delay_s + flight_controller.dt / 2 + sum(low.delay_s for low in flight_controller.gyro)
    gains = Gains()

    def within(name: str, gain: float) -> float:
        return _within(gain, (bounds or {}).get(name, (0, math.inf)))

    def holds(loop: str) -> bool:
        checks = zip((nominal, sluggish), MARGINS[loop], strict=True)
        return all(_cascade(plant, gains, loop).margins.meets(*least) for plant, least in checks)

    def design(loop: str, speed: float, shape: Callable[[float], Terms], *around: str) -> float:
        """Sets the loop's gains and returns its Kp. The loops `around` it must keep their margins too."""
        nonlocal gains
        names = [f"{loop}_{term}" for term in ("kp", "ki", "kd")]
        for _ in range(60):
            gains = gains._replace(
                **{name: within(name, gain) for name, gain in zip(names, shape(speed), strict=False)}
            )
            if all(holds(one) for one in (loop, *around)):
                break
            speed *= 0.93
        return getattr(gains, names[0])

    def rate(axis: str, speed: float, lag_cancelled: float) -> float:
        def shape(speed: float) -> Terms:
            kp = within(f"{axis}_kp", speed)  # The other terms keep in step with a Kp that is held.
            return kp, kp * kp / 12, lag_cancelled * lag * kp

        return design(axis, speed, shape)

    # D cancels half of the motor's lag. Cancelling all of it would send too much gyro noise to the motors.
    tilt_kp = min(rate(axis, min(1.3 / (delay + 0.25 * lag), 150.0), 0.5) for axis in AXES[:2])
    yaw_kp, yaw_ki = rate("yaw", tilt_kp / 2.5, 0.0), gains.yaw_ki
    design("angle", min(tilt_kp / 2.8, 9.0, stoppable_angle_kp(vehicle, "pitch")), lambda kp: (kp,))
    design("heading", min(yaw_kp / 3, 4.0, stoppable_angle_kp(vehicle, "yaw")), lambda kp: (kp,))
    # The rotors' twist makes the yaw loop far quicker than its Kp suggests, which leaves room for more Ki.
    design("yaw", yaw_kp / (3 * lag), lambda ki: (yaw_kp, max(ki, yaw_ki), 0.0), "heading")
    design("position", 1.9, _nearly_critical)
    design("altitude", 2.8, _nearly_critical)
    return gains


def _cascade(plant: Plant, gains: Gains, loop: str) -> Cascade:
    """The loops out to this one. Pitch stands for both tilt axes, since it is the slower one if they differ."""
    if loop in (*AXES, "altitude"):
        return close_cascade(plant, loop, gains.pid(loop))
    if loop == "heading":
        return close_cascade(plant, "yaw", gains.pid("yaw"), gains.heading_kp)
    angle = close_cascade(plant, "pitch", gains.pid("pitch"), gains.angle_kp)
    return angle.around(gains.pid(loop)) if loop == "position" else angle


def _within(gain: float, span: Span) -> float:
    low, high = span
    rounded = significant(gain, 2)
    return rounded if low <= rounded <= high else significant(min(max(rounded, 1.01 * low), 0.99 * high))


def stoppable_angle_kp(vehicle: Vehicle, axis: str) -> float:
    """The angle gain, 1/s, above which a large turn gathers more speed than the torque at hover can stop."""
    index = AXES.index(axis)
    spare_thrust = vehicle.weight_n * min(1.0, vehicle.thrust_to_weight - 1)
    acceleration = vehicle.levers_m[index] * spare_thrust / vehicle.inertia_kg_m2[index]
    turn = math.pi if axis == "yaw" else math.radians(70)  # from full tilt on one side to full tilt on the other
    return math.sqrt(2 * acceleration / turn)


def _nearly_critical(omega: float) -> Terms:
    """Kp = ω² and Kd = 2ζω with ζ = 0.9. Ki is small, because what it gathers in a step comes back as overshoot."""
    return omega**2, 0.1 * omega**3, 1.8 * omega
