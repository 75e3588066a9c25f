"""A vehicle typed in by hand. Only its mass and wheelbase are needed: the rest has rules of thumb."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from quadlab.base import files
from quadlab.base.params import DERIVED, InputError, Params, choice, number, text
from quadlab.firmware import FIRMWARES
from quadlab.kit.inertia import GYRATION
from quadlab.kit.propulsion import GRAM_FORCE, INCH, RPM, thrust_constant
from quadlab.kit.specs import one_line
from quadlab.model.gains import significant
from quadlab.model.vehicle import ARENA, Uncertainty, Vehicle
from quadlab.sim import GRAVITY
from quadlab.vehicles.published import CRAZYFLIE, on_firmware

FORMAT, VERSION = "quadlab-vehicle", 1
FILE_NAME = "vehicle.json"
THRUST_TO_WEIGHT = (1.1, 40.0)  # that the arena will fly
INERTIAS = ("roll_inertia_kg_m2", "pitch_inertia_kg_m2", "yaw_inertia_kg_m2")
_OTHER_FLIGHT_CONTROLLERS = {"arena": ARENA.flight_controller, "crazyflie": CRAZYFLIE.flight_controller}


def _name(given: str) -> str:
    if len(given) > 60:
        raise ValueError("it is longer than 60 characters")
    return one_line(given)


def _inertia(axis: str) -> float:
    return number(DERIVED, 1e-8, 100, f"{axis} inertia", "About the centre of mass.", unit="kg·m²")


@dataclass(frozen=True, kw_only=True)
class OwnVehicle(Params):
    name: str = text("My quad", _name, "text", "Name", "What to call it.")
    mass_kg: float = number(1.0, 0.005, 50, "Mass", "Ready to fly.", unit="kg")
    wheelbase_mm: float = number(450, 30, 2000, "Wheelbase", "Between opposite motors.", unit="mm")
    firmware: str = choice(
        "betaflight",
        {**FIRMWARES, "crazyflie": "Crazyflie", "arena": "The arena's own"},
        "Firmware",
        "Whose loop rate, delay and filters it has.",
    )
    max_thrust_per_motor_n: float = number(DERIVED, 0.001, 5000, "Top thrust", "Of one motor.", unit="N")
    motor_lag_ms: float = number(40, 2, 300, "Motor lag", "The time constant of a rotor's speed in hover.", unit="ms")
    prop_diameter_in: float = number(DERIVED, 0.5, 60, "Prop diameter", "Tip to tip.", unit="in")
    stretch: float = number(1, 0.3, 3, "Length ÷ width", "Of the rectangle that the motors make.")
    roll_inertia_kg_m2: float = _inertia("Roll")
    pitch_inertia_kg_m2: float = _inertia("Pitch")
    yaw_inertia_kg_m2: float = _inertia("Yaw")
    torque_per_thrust_m: float = number(DERIVED, 1e-4, 0.3, "Yaw torque ÷ thrust", "Of one rotor.", unit="m")
    rotor_inertia_kg_m2: float = number(DERIVED, 0, 0.1, "Rotor inertia", "One prop and its bell.", unit="kg·m²")
    top_rpm: float = number(DERIVED, 300, 300_000, "Top speed", "Of a rotor, at top thrust.", unit="rpm")

    @classmethod
    def derived(cls, values: Mapping[str, Any]) -> Mapping[str, Any]:
        """The propeller's rules are round figures that sit among the four flying builds."""
        mass, wheelbase = values["mass_kg"], values["wheelbase_mm"] / 1000
        rules = {
            "max_thrust_per_motor_n": significant(mass * GRAVITY),  # four times its weight in all
            "prop_diameter_in": significant(0.53 * wheelbase / INCH),
        }
        thrust, inches = (values.get(name, rule) for name, rule in rules.items())
        rpm = math.sqrt(thrust / thrust_constant(0.15, inches * INCH)) / RPM
        more = {
            **{name: mass * (share * wheelbase) ** 2 for name, share in zip(INERTIAS, GYRATION, strict=True)},
            "torque_per_thrust_m": 0.09 * inches * INCH,
            "rotor_inertia_kg_m2": 3.3e-6 * (inches / 5) ** 3.7,
            "top_rpm": min(max(rpm, 300), 300_000),
        }
        return rules | {name: significant(value) for name, value in more.items()}

    def check(self) -> None:
        check_lift(4 * self.max_thrust_per_motor_n, 1000 * self.mass_kg)
        for name in INERTIAS:
            gyration = math.sqrt(getattr(self, name) / self.mass_kg) / (self.wheelbase_mm / 1000)
            if not 0.05 <= gyration <= 1:
                usual = self.derived(vars(self))[name]
                message = f"{getattr(self, name):g} cannot be right for this mass and wheelbase; expect about {usual:g}"
                raise InputError(f"{name}: {message}", [name])

    def guessed(self) -> list[str]:
        """The figures that are rules of thumb."""
        given = self.settings()
        return [name for name, param in self.declared().items() if param.default is DERIVED and name not in given]

    def vehicle(self) -> Vehicle:
        guessed, sideways = self.guessed(), self.wheelbase_mm / 2000 / math.hypot(1, self.stretch)
        rules = ", ".join(self.declared()[name].label.lower() for name in guessed)
        vehicle = Vehicle(
            name=self.name,
            basis="Figures that were typed in or copied, with assumed ranges."
            + f" These are rules of thumb: {rules}." * bool(rules),
            mass_kg=self.mass_kg,
            inertia_kg_m2=(self.roll_inertia_kg_m2, self.pitch_inertia_kg_m2, self.yaw_inertia_kg_m2),
            levers_m=(sideways, sideways * self.stretch, self.torque_per_thrust_m),
            thrust_max_n=self.max_thrust_per_motor_n,
            motor_lag_s=self.motor_lag_ms / 1000,
            rotor_inertia_kg_m2=self.rotor_inertia_kg_m2,
            rotor_speed_max_rad_s=self.top_rpm * RPM,
            prop_diameter_m=self.prop_diameter_in * INCH,
            flight_controller=ARENA.flight_controller,
            uncertainty=Uncertainty(
                inertia=(0.5, 1.5) if set(INERTIAS) & set(guessed) else (0.7, 1.3),
                thrust=(0.6, 1.6) if "max_thrust_per_motor_n" in guessed else (0.85, 1.15),
                lag=(0.6, 2.0),
            ),
        )
        if self.firmware in FIRMWARES:
            return on_firmware(vehicle, self.firmware)
        return replace(vehicle, flight_controller=_OTHER_FLIGHT_CONTROLLERS[self.firmware])

    @classmethod
    def like(cls, vehicle: Vehicle) -> "OwnVehicle":
        """Any vehicle's figures, to edit or to save."""
        figures = {
            "mass_kg": vehicle.mass_kg,
            "wheelbase_mm": 1000 * vehicle.wheelbase_m,
            "max_thrust_per_motor_n": vehicle.thrust_max_n,
            "motor_lag_ms": 1000 * vehicle.motor_lag_s,
            "prop_diameter_in": vehicle.prop_diameter_m / INCH,
            "stretch": vehicle.levers_m[1] / vehicle.levers_m[0],
            **dict(zip(INERTIAS, vehicle.inertia_kg_m2, strict=True)),
            "torque_per_thrust_m": vehicle.levers_m[2],
            "rotor_inertia_kg_m2": vehicle.rotor_inertia_kg_m2,
            "top_rpm": vehicle.rotor_speed_max_rad_s / RPM,
        }
        firmware = vehicle.firmware or (
            "crazyflie" if vehicle.flight_controller == CRAZYFLIE.flight_controller else "arena"
        )
        rounded = {name: significant(value, 4) for name, value in figures.items()}
        return cls.build({"name": vehicle.name, "firmware": firmware, **rounded})


def check_lift(thrust_n: float, mass_g: float) -> None:
    ratio, (least, most) = thrust_n / (mass_g * GRAM_FORCE), THRUST_TO_WEIGHT
    lift = f"its motors lift {thrust_n / GRAM_FORCE:,.0f} g and it weighs {mass_g:,.0f} g"
    if ratio < least:
        spare = ", which leaves nothing to steer with" * (ratio >= 1)
        raise InputError(f"it cannot hover: {lift}{spare} (thrust ÷ weight must be {least:g} or more)")
    if ratio > most:
        raise InputError(f"{lift}, and no quadrotor lifts over {most:g} times its weight; check the units")


def write_vehicle(own: OwnVehicle) -> str:
    """A rule of thumb is written as null, so that it is not taken for a measurement when it is read back."""
    return files.saved_text(FORMAT, VERSION, {"vehicle": own.as_json() | dict.fromkeys(own.guessed())})


def read_vehicle(data: bytes | str) -> OwnVehicle:
    figures = files.read_saved(data, FORMAT, VERSION).get("vehicle")
    if not isinstance(figures, dict):
        raise InputError('the file has no "vehicle": it is an object of names and values')
    return own_vehicle(figures)


def own_vehicle(figures: Mapping[str, object]) -> OwnVehicle:
    """What is None is left to its rule of thumb."""
    given = {name: value for name, value in figures.items() if value is not None}
    OwnVehicle.parse(given)  # A misspelt name is better reported as that than as a missing one.
    if absent := [name for name in ("mass_kg", "wheelbase_mm") if name not in given]:
        raise InputError(f"a vehicle needs its {' and '.join(absent)}")
    return OwnVehicle.build(given)
