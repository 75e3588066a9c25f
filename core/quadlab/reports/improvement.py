"""What an export changes about the way a craft flies, against the gains that it has now."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from quadlab.base.cache import cached
from quadlab.firmware.convert import Conversion
from quadlab.firmware.exporting import Plan
from quadlab.firmware.loops import attitude_loops, failing, margins_of, motor_noise, plants_of
from quadlab.firmware.releases.release import FirmwareGains
from quadlab.firmware.responses import stick_response
from quadlab.model.gains import AXES

NOTICEABLE = 0.05  # a change, as a share of the figure
_KNOCK, _MARGIN = "Tilt after a knock, self-levelling", "Least phase margin"
Trend = Literal["better", "worse", "same"]


class Change(NamedTuple):
    label: str
    before: str
    after: str
    trend: Trend


class _Figures(NamedTuple):
    knock: float  # the root of the squared attitude error after a step of torque, in roll and pitch together
    delay_ms: float
    overshoot_pct: float
    phase_deg: float
    noise: float


@cached(megabytes=1)
def changes(plan: Plan) -> list[Change]:
    """What got better, then what got worse, then the rest."""
    old, new = _figures(plan.before, plan.now), _figures(plan.conversion, plan.flown)
    if old is None or new is None:
        before, after = ("unstable" if one is None else "stable" for one in (old, new))
        return [Change("Roll, pitch and yaw", before, after, "same" if old is new else "better" if new else "worse")]

    def change(label: str, name: str, show: Callable[[float], str], sign: int = -1) -> Change:
        before, after = getattr(old, name), getattr(new, name)
        is_same = show(before) == show(after) or math.isclose(before, after, rel_tol=NOTICEABLE)
        trend: Trend = "same" if is_same else "better" if sign * (after - before) > 0 else "worse"
        return Change(label, show(before), show(after), trend)

    found = [
        change(_KNOCK, "knock", lambda value: f"{value / old.knock:.2g}×"),
        change("Roll lags the stick by", "delay_ms", lambda value: f"{round(value)} ms"),
        change("Roll overshoots the stick by", "overshoot_pct", "{:.0f} %".format),
        change(_MARGIN, "phase_deg", "{:.0f}°".format, sign=1),
        change("Gyro noise at the motors", "noise", lambda value: f"{value / old.noise:.2g}×"),
    ]
    return sorted(found, key=lambda one: ("better", "worse", "same").index(one.trend))


def trade_off(found: list[Change]) -> str | None:
    """Why a softer tune may still be the better one."""
    trends = {one.label: one.trend for one in found}
    if (trends.get(_KNOCK), trends.get(_MARGIN)) == ("worse", "better"):
        return "The new gains are softer. They give up stiffness for margin, which keeps the craft from oscillating."
    return None


def _figures(conversion: Conversion, numbers: FirmwareGains) -> _Figures | None:
    plants = plants_of(conversion)
    loops = margins_of(conversion, {slot: numbers[slot] for slot in conversion.factors}, plants)
    stick = stick_response(conversion, numbers, "roll")
    if failing(loops) or stick is None:
        return None
    errors = [attitude_loops(plants[axis], conversion, numbers, axis).squared_error for axis in AXES[:2]]
    return _Figures(
        knock=math.sqrt(sum(errors)),
        delay_ms=max(1000 * stick.delay_s, 0.0),
        overshoot_pct=stick.overshoot_pct,
        phase_deg=min(one.rank for one in loops.values()),
        noise=motor_noise(conversion, numbers, plants) or math.ulp(1),
    )
