"""The step for a measured craft with hot motors: less noise, through lower gains and lower cut-offs.

No number rises, so there are few to choose from, and all are tried in the firmware's own units.
"""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quadlab.analysis.cascade import Cascade, close_cascade
from quadlab.analysis.plant import Plant
from quadlab.base import progress
from quadlab.firmware.board import Board
from quadlab.firmware.changes import rounded
from quadlab.firmware.convert import Conversion
from quadlab.firmware.releases.release import ANGLE_SLOTS, FirmwareSettings
from quadlab.model.gains import AXES, Pid, significant
from quadlab.model.measured import FILTER_ADVICE_HZ
from quadlab.model.names import ANGLE_LOOPS, RATE_LOOPS, Group
from quadlab.model.uncertainty import on_a_full_pack
from quadlab.model.vehicle import Vehicle
from quadlab.tuning.bounds import STEP, Bound, bounds
from quadlab.tuning.problems import NOISE, POINTS, SPARE_SHARE, Stock
from quadlab.tuning.retune import FLOWN_IS_AS_GOOD, LEFT_ALONE
from quadlab.tuning.styles import QUIET_STYLE, STYLES
from quadlab.tuning.tuner import TunerResult

STYLE = STYLES[QUIET_STYLE]
GAIN_SHARES, ANGLE_SHARES, CUTOFF_SHARES = (1, 0.91, 0.84, 0.77, STEP[0]), (1, 0.85, STEP[0]), (1, 0.9, 0.8)
PROP_WASH_HZ, MOST_ACTIVITY, MOST_SENSITIVITY = (30, 70), 1.05, 1.7
UNMEASURED_LOSS = (2.0, 1.0)  # the degrees and dB that lower cut-offs may cost an axis whose gains must stay
SHORTFALL_COST = 3.0  # per share of the style's margin that is missing, against the logarithm of the RMS error
MOST_POWER, AXIS_WEIGHT = ((1 - SPARE_SHARE) * STYLE.noise) ** 2, 0.1
CUTOFF_COST = 0.02  # for each place whose cut-offs come down, so that none does for nothing
WORTH_A_STEP = 0.95  # the most noise that a step may leave, if none reaches the style's


class _Option(NamedTuple):
    """One axis's gains, under one choice of cut-offs."""

    pid: Pid
    angle: float
    power: float  # of the noise at the motors
    cost: float


def quieten(
    board: Board, vehicle: Vehicle, flown: Stock, left_alone: Collection[str], fixed: Collection[Group]
) -> TunerResult:
    """The stiffest step that takes the style's share of the noise off and loses no margin, or else the quietest."""
    conversion, allowed = board.conversion(vehicle), bounds(board, vehicle, STYLE)
    axes = [
        _Axis(conversion, axis, flown, allowed, axis in left_alone, ANGLE_LOOPS[axis].group in fixed) for axis in AXES
    ]
    flown_power = sum(one.flown.power for one in axes)
    most_power = MOST_POWER * flown_power
    choices = list(_cutoffs(board, vehicle))

    def best_with(cutoffs: FirmwareSettings) -> tuple[tuple[float, float], list[_Option]]:
        options = [one.options(replace(conversion, setup={**conversion.setup, **cutoffs})) for one in axes]
        if not all(options):
            return (math.inf, math.inf), []
        power, cost = (
            sum(np.ix_(*([getattr(one, name) for one in row] for row in options))) for name in ("power", "cost")
        )
        # P alone could make up the total, on yaw. Roll and pitch must be as much quieter too, which takes D or filters.
        own = [[axis.excess(one) for one in row] for axis, row in zip(axes, options, strict=True)]
        excess = np.maximum(power, most_power) + AXIS_WEIGHT * sum(np.ix_(*own))
        places = np.unravel_index(np.lexsort((np.ravel(cost), excess.ravel()))[0], excess.shape)
        total = float(np.asarray(cost)[places]) + CUTOFF_COST * len({name.partition("_")[0] for name in cutoffs})
        return (float(excess[places]), total), [row[place] for row, place in zip(options, places, strict=True)]

    with progress.part(0, 1, "Looking for less noise"):
        tried = progress.in_turn(choices, best_with)
    (_, chosen), cutoffs = min(zip(tried, choices, strict=True), key=lambda pair: pair[0][0])
    if sum(one.power for one in chosen) > WORTH_A_STEP**2 * flown_power:
        chosen, cutoffs = [one.flown for one in axes], {}
    gains, angles = flown.gains, {axis: one.angle for axis, one in zip(AXES, chosen, strict=True)}
    held_by, kept = {group: [LEFT_ALONE] for group in Group}, []
    for axis, option in zip(axes, chosen, strict=True):
        gains, group = gains.with_pid(axis.name, *(significant(one, 6) for one in option.pid)), Group(axis.name)
        if axis.name not in left_alone:
            held_by[group] = [FLOWN_IS_AS_GOOD if option.pid == axis.flown.pid else NOISE]
            kept += [group] * (option.pid == axis.flown.pid)
    gains = gains._replace(angle_kp=min(angles["roll"], angles["pitch"]), heading_kp=angles["yaw"])
    return TunerResult(gains, angles, held_by, tuple(kept), (), "", is_step=True, cutoffs=cutoffs)


def _cutoffs(board: Board, vehicle: Vehicle) -> Iterator[dict[str, int]]:
    """Each way to lower the low-passes that are on, starting with none. Those of one place go down together."""
    settings, noise = board.current, vehicle.flown and vehicle.flown.noise
    is_judged = settings and not (settings.is_too_new or settings.is_profile_guessed or settings.unjudged & {*AXES[:2]})
    if not settings or not is_judged or not noise or noise.logged_hz < FILTER_ADVICE_HZ:
        yield {}
        return
    setup, places = settings.values, dict[str, list[str]]()
    for name in settings.release.least_cutoffs:
        place = name.partition("_")[0]
        is_in_use = "lpf1" not in name or ("_dyn_" in name) == bool(settings.setup[f"{place}_lpf1_dyn_min_hz"])
        if setup.get(name) and is_in_use:
            places.setdefault(place, []).append(name)

    def lowered(names: list[str], share: float) -> tuple[tuple[str, int], ...]:
        pairs = ((name, max(round(share * setup[name]), settings.release.least_cutoffs[name])) for name in names)
        return tuple((name, hz) for name, hz in pairs if hz < setup[name])

    ways = (dict.fromkeys(lowered(names, share) for share in CUTOFF_SHARES) for names in places.values())
    for rows in itertools.product(*ways):
        yield dict(itertools.chain(*rows))


class _Axis:
    """The gains that one axis may step to, and what it must keep of its flown behaviour."""

    def __init__(
        self, conversion: Conversion, name: str, flown: Stock, allowed: dict[str, Bound], stays: bool, keeps_angle: bool
    ) -> None:
        self.name, self._authority, self._loss = name, conversion.authority(name), UNMEASURED_LOSS if stays else (0, 0)
        pid, angle = flown.gains.pid(name), significant(flown.angles[name], 6)

        def stepped(slot: str, gain: float, share: float) -> float:
            factor, bound = conversion.factors[slot], allowed[slot]
            is_flown = share == 1 or bound.low == bound.high
            return gain if is_flown else factor * rounded(conversion.release, share * gain / factor, *bound[:2])

        p, i, d = RATE_LOOPS[name].slots
        pids = (
            (stepped(p, pid[0], one), stepped(i, pid[1], one), stepped(d, pid[2], other))
            for one in GAIN_SHARES
            for other in GAIN_SHARES
        )
        angles = [angle] if keeps_angle else [stepped(ANGLE_SLOTS[name], angle, one) for one in ANGLE_SHARES]
        self._gains = [(pid, angle)] if stays else list(dict.fromkeys(itertools.product(pids, angles)))
        self._tried: dict[object, list[_Option]] = {}
        self._before = close_cascade(self._plant(conversion), name, pid, float(angle or 1))
        self.flown = self._option(self._before, pid, angle)

    def options(self, conversion: Conversion) -> list[_Option]:
        controller = conversion.flight_controller(self.name)
        # Yaw's low-pass is nothing to the others, and D's is nothing to an axis with no D.
        key = controller.gyro, controller.dterm * bool(self.flown.pid[2]), controller.output_hz[AXES.index(self.name)]
        if key not in self._tried:
            plant = self._plant(conversion)
            closed = (
                (close_cascade(plant, self.name, pid, float(angle or 1)), pid, angle) for pid, angle in self._gains
            )
            self._tried[key] = [self._option(*one) for one in closed if self._is_no_worse(one[0])]
        return self._tried[key]

    def excess(self, option: _Option) -> float:
        """The noise power that is left beyond the style's share, on an axis whose D can come down."""
        return max(option.power - MOST_POWER * self.flown.power, 0.0) if option.pid[2] and len(self._gains) > 1 else 0.0

    def _plant(self, conversion: Conversion) -> Plant:
        vehicle = conversion.vehicle.with_flight_controller(conversion.flight_controller(self.name))
        return Plant(vehicle, on_a_full_pack(vehicle), POINTS)

    def _option(self, loops: Cascade, pid: Pid, angle: float) -> _Option:
        shares = (
            share
            for one in (loop.margins for loop in loops.nested)
            for share in (max(one.rank, -180) / STYLE.phase_deg, (one.least_gain_margin_db or 99) / STYLE.gain_db)
        )
        cost = math.log(loops.squared_error) / 2 + SHORTFALL_COST * (1 - min(1, *shares))
        return _Option(pid, angle, (loops.plant.gyro_noise(self.name, pid) / self._authority) ** 2, cost)

    def _is_no_worse(self, loops: Cascade) -> bool:
        """In its margins, in its peak of sensitivity, and in how hard the motors work where prop wash is."""
        lost_deg, lost_db = self._loss
        for old, new in zip(self._before.nested, loops.nested, strict=True):
            least_db = min(old.margins.least_gain_margin_db or 0, STYLE.gain_db) - lost_db - 1e-6
            least_deg = min(old.margins.rank, STYLE.phase_deg) - lost_deg - 1e-6
            if old.margins.stable and not new.margins.meets(least_deg, least_db):
                return False
        (old_peak, old_work), (peak, work) = (_sensitivity_and_work(one.nested[0]) for one in (self._before, loops))
        return bool(lost_deg) or (peak <= max(old_peak, MOST_SENSITIVITY) and work <= MOST_ACTIVITY * old_work)


def _sensitivity_and_work(rate: Cascade) -> tuple[float, float]:
    plant, sensitivity = rate.plant, 1 / np.abs(1 + rate.open_loop)
    inside = (plant.omega > math.tau * PROP_WASH_HZ[0]) & (plant.omega < math.tau * PROP_WASH_HZ[1])
    controller = np.abs(rate.open_loop[inside] / (plant.motors[rate.axis] * plant.integrals[0])[inside])
    return float(sensitivity.max()), float(np.linalg.norm(controller * sensitivity[inside]))
