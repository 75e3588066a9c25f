"""A tune: a vehicle, its flight controller, and the gains and settings that it flies with."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, cast

from quadlab.base.cache import cached
from quadlab.base.params import DERIVED, Number, Params, Settings, choice, list_items, number, switch, text, unknown
from quadlab.craft.codec import check_vehicle, find_vehicle, vehicle_pairs, vehicle_text
from quadlab.craft.craft import Craft
from quadlab.craft.designs import TEACHING, VEHICLE_NAMES
from quadlab.firmware import FIRMWARES
from quadlab.firmware.board import Board, overlap
from quadlab.firmware.files.reading import ParsedConfig
from quadlab.firmware.releases.release import SLOTS
from quadlab.model.config import ControllerConfig
from quadlab.model.flight_controller import FlightController
from quadlab.model.gains import AXES, Gains, significant
from quadlab.model.lqr import Weights
from quadlab.model.names import Group
from quadlab.model.vehicle import Span, Vehicle
from quadlab.tuning.bounds import bounds, in_physical_units
from quadlab.tuning.defaults import default_gains
from quadlab.tuning.styles import STYLES, USUAL_STYLE

CONTROLLERS = {"pid": "PID", "lqr": "LQR", "mpc": "MPC"}
BY_DEFAULT, AS_NAMED = "no", "named"
ORIGIN_KEYS = ("tuned", "asked")  # how a link says where its gains came from


def _gain(high: float, label: str, unit: str, help: str) -> float:
    return number(DERIVED, 0, high, label, help, unit=unit)


def _rate_kp(axis: str) -> float:
    return _gain(5000, f"{axis} Kp", "1/s", "Angular acceleration per rad/s of rate error.")


def _rate_ki(axis: str) -> float:
    return _gain(100_000, f"{axis} Ki", "1/s²", "Trims out a steady torque, such as that of an off-centre battery.")


def _rate_kd(axis: str) -> float:
    return _gain(100, f"{axis} Kd", "", "Makes up for motor lag, and passes gyro noise on to the motors.")


def _check_filters(filters: str) -> str:
    return (
        "stock"
        if filters.lower() == "stock"
        else FlightController(rate_hz=1, delay_s=0).with_filters(filters).filters_text
    )


def _asked_text(names: Collection[str]) -> str:
    return ",".join(name for name in Gains._fields if name in names) or "none"


def _check_asked(given: str) -> str:
    names = list_items(given.lower())
    if names == [AS_NAMED]:
        return AS_NAMED
    if strangers := [name for name in names if name not in Gains._fields]:
        raise unknown("gain", strangers[0], Gains._fields)
    return _asked_text(names)


@dataclass(frozen=True, kw_only=True)
class TuneParams(Params):
    vehicle: str = text(
        TEACHING,
        check_vehicle,
        f"{', '.join(VEHICLE_NAMES)}, or one of your own",
        "Vehicle",
        "What is flown. Gains that you have not set follow the vehicle.",
        split=vehicle_pairs,
    )
    firmware: str = choice(
        "vehicle",
        {"vehicle": "The vehicle's own", **FIRMWARES},
        "Flight controller",
        "Whose loop rate, delay and filters to fly with.",
    )
    filters: str = text(
        "stock",
        _check_filters,
        "stock, none, or a list such as gyro:pt1:250,dterm:butter:30",
        "Filters",
        "Filters in place of the flight controller's own, each written as place:kind:hertz, or place:notch:hertz:Q.",
    )
    first_flight: bool = switch(
        False,
        "First-flight settings",
        "For a new craft. No gain is raised above stock, except ArduPilot's yaw P. ArduPilot gets the filters, thrust "
        "curve and limits that suit its props and pack, and the gains are made for those. PX4 and Betaflight get notes "
        "in the export.",
    )
    motors_cool: bool = switch(
        False,
        "The motors come down cool",
        "For a craft that a log has measured. Only then may the sharp style add noise, and a quarter at most.",
    )
    rate_hz: float = number(DERIVED, 50, 8000, "Loop rate", "How often the controller runs.", unit="Hz", log=True)

    altitude_kp: float = _gain(200, "Altitude Kp", "1/s²", "Upward acceleration per metre below the target: a spring.")
    altitude_ki: float = _gain(500, "Altitude Ki", "1/s³", "Removes a lasting error, such as that of a wrong mass.")
    altitude_kd: float = _gain(50, "Altitude Kd", "1/s", "Braking per m/s of climb: a damper.")
    position_kp: float = _gain(200, "Position Kp", "1/s²", "Level acceleration per metre from the target.")
    position_ki: float = _gain(500, "Position Ki", "1/s³", "Removes a lasting error, such as that of a steady wind.")
    position_kd: float = _gain(50, "Position Kd", "1/s", "Braking per m/s of level speed.")
    angle_kp: float = _gain(100, "Angle Kp", "1/s", "Roll or pitch rate asked for, per radian of tilt error.")
    roll_kp: float = _rate_kp("Roll")
    roll_ki: float = _rate_ki("Roll")
    roll_kd: float = _rate_kd("Roll")
    pitch_kp: float = _rate_kp("Pitch")
    pitch_ki: float = _rate_ki("Pitch")
    pitch_kd: float = _rate_kd("Pitch")
    yaw_kp: float = _rate_kp("Yaw")
    yaw_ki: float = _rate_ki("Yaw")
    yaw_kd: float = _rate_kd("Yaw")
    heading_kp: float = _gain(100, "Heading Kp", "1/s", "Yaw rate asked for, per radian of heading error.")
    tilt_max_deg: float = number(35, 5, 60, "Tilt limit", "The most tilt that may be asked for.", unit="°", step=1)
    thrust_max_g: float = number(
        2.2, 1.1, 4, "Thrust limit", "The most thrust that may be asked for.", unit="× weight", step=0.1
    )

    controller: str = choice("pid", CONTROLLERS, "Controller", "The LQR flies altitude; the MPC flies all three axes.")
    mpc_authority: float = number(
        1, 0, 1, "Authority", "The LQR's or MPC's share of the command. The PID has the rest."
    )
    q_position: float = number(10, 0.1, 1000, "Q position", "The cost of each m² of position error.", log=True)
    q_velocity: float = number(1, 0, 1000, "Q velocity", "The cost of each (m/s)² of speed error.", slider=(0, 20))
    r_input: float = number(1, 0.01, 100, "R input", "The cost of each (m/s²)² of acceleration.", log=True)
    mpc_horizon: float = number(
        2, 0.16, 3.2, "Horizon", "How far the MPC looks ahead. It must cover the time to brake.", unit="s", step=0.08
    )
    mpc_speed_max: float = number(8, 0.5, 30, "Speed limit", "The MPC's soft limit on each axis.", unit="m/s", step=0.5)
    mpc_floor: float = number(0.4, 0, 10, "Floor", "The MPC's soft limit on height.", unit="m", slider=(0, 3))

    tuned: str = choice(
        BY_DEFAULT,
        {BY_DEFAULT: "No", **{style: style.capitalize() for style in STYLES}},
        "Tuned",
        "The tuner's style, if the gains came from it. The site sets this for an export. It changes no flight.",
    )
    asked: str = text(
        AS_NAMED,
        _check_asked,
        f"{AS_NAMED}, none, or a list of gains",
        "Your gains",
        "Which gains you set, if not all that are named. An export keeps the others within its bounds.",
    )

    @classmethod
    def with_changes(cls, settings: Settings, changes: Settings) -> dict[str, Any]:
        """A gain that is changed by hand becomes the user's."""
        changed = super().with_changes(settings, changes)
        if settings.get("asked", AS_NAMED) != AS_NAMED and "asked" not in changes:
            changed["asked"] = _asked_text({*list_items(settings["asked"]), *changes})
        return changed

    @classmethod
    def derived(cls, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return _defaults(values["vehicle"], values["firmware"], values["first_flight"])

    @property
    def gains(self) -> Gains:
        return Gains(*(getattr(self, name) for name in Gains._fields))

    @cached_property
    def nominal_vehicle(self) -> Vehicle:
        """The vehicle as the controller believes it to be, with the chosen flight controller, filters and rate."""
        vehicle = flown_vehicle(vars(self))
        return replace(vehicle, flight_controller=replace(vehicle.flight_controller, rate_hz=self.rate_hz))

    @cached_property
    def config(self) -> ControllerConfig:
        return ControllerConfig(
            vehicle=self.nominal_vehicle,
            gains=self.gains,
            tilt_max_rad=math.radians(self.tilt_max_deg),
            thrust_max_g=self.thrust_max_g,
            controller=self.controller,
            authority=self.mpc_authority,
            weights=Weights(self.q_position, self.q_velocity, self.r_input),
            horizon_s=self.mpc_horizon,
            speed_max=self.mpc_speed_max,
            floor_m=self.mpc_floor,
        )


TUNE = tuple(name for name in TuneParams.declared() if name != "vehicle")  # all that is tuned for a vehicle


class Origin(Enum):
    """Where the gains that the user did not set come from."""

    DEFAULTS = auto()
    TUNER = auto()
    TO_BE_TUNED = auto()  # The tuner finds them for the flight controller that the tune is exported to.


@dataclass(frozen=True)
class Tune:
    """A craft with its gains and limits, and who chose those gains. Two that are equal export alike."""

    params: TuneParams
    origin: Origin = Origin.DEFAULTS
    asked: frozenset[str] = frozenset()  # the gains that are the user's own: set by them, or imported from their craft
    style: str = USUAL_STYLE
    numbers: str = "none"  # typed in a firmware's units, as `typed_numbers.py` writes them
    opened: ParsedConfig | None = None  # the settings file or log that this user opened, and that the tune came from

    @staticmethod
    def of(settings: Settings, craft: Craft | None = None) -> "Tune":
        """The tune that a link's, a file's or a call's settings describe. Other settings are passed over.

        A `craft` takes the place of their vehicle, and brings the settings that its owner opened.
        """
        settings = {**settings, "vehicle": vehicle_text(craft)} if craft else settings
        own = TuneParams.parse({name: one for name, one in settings.items() if name in TuneParams.declared()})
        style, asked = own.pop("tuned", BY_DEFAULT), own.pop("asked", AS_NAMED)
        names = frozenset(own.keys() & Gains._fields if asked == AS_NAMED else list_items(asked))
        tune = Tune(TuneParams.build(own), Origin.DEFAULTS, names, opened=craft.board if craft else None)
        return tune if style == BY_DEFAULT else replace(tune, origin=Origin.TUNER, style=style)

    def settings(self) -> dict[str, Any]:
        """The fewest settings from which `of` gives these gains and their origin again."""
        own = {name: getattr(self.params, name) for name in Gains._fields if name in self.asked}
        found = self.params.settings() | own
        if self.origin is Origin.TUNER:
            return found | {"tuned": self.style, "asked": _asked_text(self.asked)}
        return found | ({} if found.keys() & Gains._fields == self.asked else {"asked": _asked_text(self.asked)})

    def query(self) -> str:
        return TuneParams.as_query(self.settings())

    def changed(self, settings: Settings) -> "Tune":
        """The same tune with some settings changed. The other gains stay as they are, even on another vehicle."""
        kept = TuneParams.with_changes(self.settings() | {"asked": _asked_text(self.asked)}, settings)
        return replace(Tune.of(self.params.gains._asdict() | kept), numbers=self.numbers, opened=self.opened)


def without_gains(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in (*Gains._fields, *ORIGIN_KEYS)}


def with_tune(current: Settings, tune: Settings) -> dict[str, Any]:
    """The same flight and world with another tune. What the tune leaves out returns to its default."""
    return {**{name: current[name] for name in current if name not in TUNE}, **tune}


def flown_vehicle(values: Mapping[str, Any]) -> Vehicle:
    """The vehicle that a tune's values name, with their flight controller and filters."""
    return _vehicle(values["vehicle"], values["firmware"], values["first_flight"], values["filters"])


@cached(megabytes=0.5)
def _vehicle(text: str, firmware: str, first_flight: bool, filters: str = "stock") -> Vehicle:
    vehicle = find_vehicle(text)
    if flown := vehicle.firmware if firmware == "vehicle" else firmware:
        vehicle = Board(flown, first_flight).vehicle(vehicle)
    if filters == "stock":
        return vehicle
    return vehicle.with_flight_controller(vehicle.flight_controller.with_filters(filters), vehicle.firmware)


@cached(megabytes=0.5)
def _defaults(text: str, firmware: str, first_flight: bool) -> Mapping[str, Any]:
    vehicle = _vehicle(text, firmware, first_flight)
    if vehicle.firmware:
        board = Board(vehicle.firmware, first_flight)
        (ranges, start), flown = _ranges_and_start(board, vehicle), board.flown_gains(vehicle)
        # A measured craft has the gains that it flew with, and any loop that its firmware lacks is made to suit those.
        flown = {
            name: min(significant(gain, 6), cast(Number, TuneParams.declared()[name]).high)
            for name, gain in flown.items()
        }
        gains = default_gains(vehicle, ranges | {name: (gain, gain) for name, gain in flown.items()}, start)._replace(
            **flown
        )
    else:
        gains = default_gains(vehicle)
    return gains._asdict() | {"rate_hz": vehicle.flight_controller.rate_hz}


def _ranges_and_start(board: Board, vehicle: Vehicle) -> tuple[dict[str, Span], Gains | None]:
    """Default gains may be exported, so they keep to the firmware's ranges and to the bounds of an export.

    A real craft's step down from the stock tune. The teaching vehicle's keep their textbook shape.
    """
    ranges, stock = board.gain_ranges(vehicle), Gains(**board.stock_gains(vehicle))
    if climb := board.outer_ranges(vehicle, "altitude"):
        ranges["altitude_ki"] = 0, climb[2][1]  # Ki is the velocity I times a position P that is above 1.
    if level := board.outer_ranges(vehicle, "position"):
        ranges["position_p"] = level[0]
    if ranges.get("heading_kp", (0, 0))[0]:  # A heading gain that cannot be lowered needs a quicker loop inside it.
        stock = stock.with_pid("yaw", *(1.45 * gain for gain in stock.pid("yaw")))
    if vehicle.is_for_teaching:
        for kp, _, kd in (Group(axis).gains for axis in AXES):
            ranges |= {name: (ranges[name][0], getattr(stock, name)) for name in (kp, kd)}
        return ranges, None
    if not board.owners(vehicle):
        allowed = in_physical_units(bounds(board, vehicle, STYLES[USUAL_STYLE]), board.conversion(vehicle))
        for slot, bound in allowed.items():
            ranges[SLOTS[slot].gain] = overlap([ranges[SLOTS[slot].gain], (bound.low, bound.high)])
    return ranges, stock
