"""One mix. It takes no time, so its run has a single sample."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from quadlab.base.result import Metric, Run, Verdict, flag, listed
from quadlab.labs.mixer import airframe
from quadlab.labs.mixer.airframe import MOTOR_MAX, ROUNDING, Wrench
from quadlab.labs.mixer.params import COMMANDS, MixerParams

MOTORS = ("motor_1", "motor_2", "motor_3", "motor_4")
AXES = {"thrust": Metric("Thrust", "N", 3)} | {name: Metric(name.capitalize(), "N·m", 4) for name in COMMANDS[1:]}
METRICS = {
    "motors": Metric("Motors M1 to M4", "N", 3, kind="other"),
    "achieved": Metric(
        "Thrust, roll, pitch, yaw", "", 4, help="What the motors really give, in N and N·m.", kind="other"
    ),
    "saturated": flag("Saturated", "Whether a motor's limit kept the mixer from meeting the command."),
    "busiest_motor": Metric("Busiest motor", "N", 2, help="The most thrust that any motor gives."),
    "idlest_motor": Metric("Idlest motor", "N", 2, help="The least thrust that any motor gives."),
    "headroom": Metric("Headroom", "N", 2, "higher", "How far the nearest motor is from a limit."),
    "thrust_error": Metric("Thrust error", "N", 2, "lower", "How far the thrust is from its command."),
    "tilt_error": Metric("Tilt error", "N·m", 3, "lower", "How far roll and pitch together are from their command."),
    "yaw_error": Metric("Yaw error", "N·m", 3, "lower", "How far the yaw torque is from its command."),
}


MixerRun = Run[MixerParams, None]


def measure(params: MixerParams) -> dict[str, Any]:
    motors = airframe.mix(params.command, params.strategy, params.air_mode)
    achieved = airframe.effect(motors)
    errors = (abs(got - want) for got, want in zip(achieved, params.command, strict=True))
    thrust, roll, pitch, yaw = (error if error > ROUNDING else 0.0 for error in errors)
    return {
        "motors": list(motors),
        "achieved": list(achieved),
        "saturated": any((thrust, roll, pitch, yaw)),
        "busiest_motor": max(motors),
        "idlest_motor": min(motors),
        "headroom": min(min(motors), MOTOR_MAX - max(motors)),
        "thrust_error": thrust,
        "tilt_error": math.hypot(roll, pitch),
        "yaw_error": yaw,
    }


def simulate(params: MixerParams) -> MixerRun:
    command, metrics = params.command, measure(params)
    motors, achieved = metrics["motors"], Wrench(*metrics["achieved"])
    missed = [name for name, want, got in zip(COMMANDS, command, achieved, strict=True) if abs(got - want) > ROUNDING]
    values = {"time": 0.0, **dict(zip(MOTORS, motors, strict=True)), **achieved._asdict()}
    values |= {f"commanded_{name}": value for name, value in command._asdict().items()}
    values |= {f"wanted_{name}": value for name, value in zip(MOTORS, airframe.wanted(command), strict=True)}
    units = {**dict.fromkeys(MOTORS, "N"), **{name: axis.unit for name, axis in AXES.items()}}
    return Run(
        params=params,
        signals={name: np.array([value]) for name, value in values.items()},
        units={name: units.get(name.removeprefix("commanded_").removeprefix("wanted_"), "s") for name in values},
        metrics=metrics,
        verdict=_verdict(command, achieved, metrics["headroom"], missed),
        scene={
            "motor_max": MOTOR_MAX,
            "hover_share": airframe.HOVER_N / 4,
            "wanted": airframe.wanted(command),
            "command": command._asdict(),
            "reach": airframe.reachable_tilt(command.thrust, command.yaw),
            "reach_without_yaw": airframe.reachable_tilt(command.thrust, 0),
            "yaw_reach": airframe.reachable_yaw(*command[:3]),
        },
    )


def _verdict(command: Wrench, achieved: Wrench, room: float, missed: Sequence[str]) -> Verdict:
    if not missed:
        if room < 0.005:
            return Verdict("warn", "The command is met, but a motor is at its limit. There is nothing to spare.")
        return Verdict(
            "good", f"Nothing saturates, so the command is met. Every motor has {room:.2f} N or more to spare."
        )
    needs = [
        f"{Metric('', 'N').show(motor)} from M{number}"
        for number, motor in enumerate(airframe.wanted(command), 1)
        if not -ROUNDING <= motor <= MOTOR_MAX + ROUNDING
    ]
    if needs:
        cause = f"This needs {listed(needs)}, but a motor gives 0 to {MOTOR_MAX:g} N."
    else:
        cause = "The whole command would fit, but this strategy fits roll and pitch first, and alone they do not."
    stray = [name for name in missed if name != "thrust" and getattr(command, name) == 0]
    changes = [_change(name, getattr(command, name), getattr(achieved, name)) for name in missed]
    return Verdict("bad" if stray else "warn", f"{cause} So {listed(changes)}.")


def _change(name: str, want: float, got: float) -> str:
    if want == 0:
        return f"{abs(got):.2g} {AXES[name].unit} of {name} appears unasked"
    if got * want < 0 and abs(got) > ROUNDING:
        return f"{name} goes the wrong way"
    share = got / want
    return (
        f"{name} rises to {abs(got):.3g} {AXES[name].unit}"
        if share > 1
        else f"{name} falls {100 * (1 - share):.3g} % short"
    )
