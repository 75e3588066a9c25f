"""The tuner, applied to a tune, and what it changed."""

from dataclasses import replace

from quadlab.analysis.hover import analyse
from quadlab.analysis.plant import Plant
from quadlab.base.cache import cached
from quadlab.base.params import InputError, Settings, unknown
from quadlab.firmware.stock import gain_ranges, on_firmware, outer_ranges, overlap, stock_gains
from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Gains
from quadlab.model.vehicle import Span, Vehicle
from quadlab.tuning.defaults import default_gains
from quadlab.tuning.problems import POINTS, STYLES, Stock
from quadlab.tuning.tuner import LOOPS, TunerResult, tune
from quadlab.workflow.tune import TuneParams

# A vehicle with none of the three firmwares is kept within the ranges of these. ArduPilot's lower ends would conflict.
LIKELY_TARGETS = ("betaflight", "px4")


def stock_for(vehicle: Vehicle) -> Stock:
    """The stock tune that the tuner measures against. With none of the three firmwares, the defaults stand in."""
    firmware = vehicle.firmware
    if firmware:
        vehicle = on_firmware(vehicle, firmware)
    gains = default_gains(vehicle)._replace(**(stock_gains(firmware, vehicle) if firmware else {}))
    plant = Plant(vehicle, points=POINTS)
    noise = {axis: plant.gyro_noise(axis, gains.pid(axis)) for axis in AXES}
    ranges: dict[str, Span] = {}
    outer: dict[str, tuple[Span, Span, Span]] = {}
    for target in [firmware] if firmware else LIKELY_TARGETS:
        outer |= {loop: found for loop in ("altitude", "position") if (found := outer_ranges(target, loop))}
        for name, span in gain_ranges(target, vehicle).items():
            ranges[name] = overlap([span, ranges.get(name, span)])
    return Stock(gains, noise, ranges, outer)


def tune_for(params: TuneParams, style: str) -> TunerResult:
    """The PID gains for this vehicle, flight controller, filters, and tilt and thrust limits."""
    config = params.config
    bare = ControllerConfig(
        vehicle=config.vehicle, gains=Gains(), tilt_max_rad=config.tilt_max_rad, thrust_max_g=config.thrust_max_g
    )
    return _tune(bare, style)


def tuned(settings: Settings, style: str) -> tuple[TuneParams, TunerResult]:
    """These settings with the tuner's gains. Raises InputError if it finds none."""
    if not isinstance(style, str) or style.lower() not in STYLES:
        raise unknown("style", style, STYLES)
    found = tune_for(TuneParams.build(settings), style.lower())
    if found.gains is None:
        raise InputError(found.failure)
    return TuneParams.build({**settings, **found.gains._asdict()}), found


def replaced_by_the_tuner(settings: Settings) -> list[str]:
    """A warning for each gain among these settings."""
    return [f"{name} is not used, since the tuner finds every gain anew" for name in settings if name in Gains._fields]


@cached(megabytes=0.5)
def _tune(config: ControllerConfig, style: str) -> TunerResult:
    return tune(config, stock_for(config.vehicle), style)


COMPARISON_HEADER = ["Loop", "Before", "After", "Held back by"]
_ANALYSED_AS = {"angle": ("roll_angle", "pitch_angle"), "position": ("position_x", "position_y")}


def compare(before: TuneParams, after: TuneParams, tune: TunerResult) -> list[list[str]]:
    """Each loop's gains and phase margin before and after, and what stopped them from going higher."""
    old, new = _described(before), _described(after)
    return [
        [label, old[loop], new[loop], "; ".join(tune.held_by[loop]) or "none: more gain would do worse"]
        for loop, label in LOOPS.items()
    ]


def _described(params: TuneParams) -> dict[str, str]:
    loops, gains = analyse(replace(params.config, controller="pid")).every_loop, params.gains._asdict()
    described = {}
    for loop in LOOPS:
        worst = min((loops[name].margins for name in _ANALYSED_AS.get(loop, (loop,))), key=lambda one: one.rank)
        margin = worst.phase_text if worst.stable else "unstable"
        values = " / ".join(f"{value:g}" for name, value in gains.items() if name.startswith(f"{loop}_"))
        described[loop] = f"{values} ({margin})"
    return described
