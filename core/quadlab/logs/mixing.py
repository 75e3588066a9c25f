"""How Betaflight's four motors followed its PID sums, found from the log, so that the mixer can be undone.

No header names the mixer or the order of the motors, and several settings scale what the motors get.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadlab.base.numeric import Array
from quadlab.firmware.releases.release import FirmwareSettings
from quadlab.model.gains import AXES

QUAD_X = np.array([[-1, 1, -1], [-1, -1, 1], [1, 1, 1], [1, -1, -1]], float)  # each motor's roll, pitch and yaw
MOST_SAMPLES, FEWEST_SAMPLES = 40_000, 200
CLEAR_OF_THE_LIMITS = (0.01, 0.8)  # Sag compensation can end a motor's range at 0.83.
SAME_SCALE = 0.03
LEAST_EXPLAINED = 0.7  # of the motors' variance on an axis
_TRIMMINGS = 3


class Mixing(NamedTuple):
    unmixer: NDArray[np.float32]  # from the motors to each axis's PID sum, as far as the motors delivered it
    scale: float = 1.0  # how far the motors move per unit of PID sum
    is_checked: bool = False  # against logged PID terms
    unfollowed: Mapping[str, str] = {}  # by axis, the reason to refuse it
    notes: tuple[str, ...] = ()


def find_mixing(motors: Any, sums: Any, setpoint: Any, rates: Any, setup: FirmwareSettings) -> Mixing:
    """`motors` run from 0 to 1. Without `sums` the rate error stands in, which shows the layout but not the scale."""
    low, high = CLEAR_OF_THE_LIMITS
    free = np.flatnonzero((motors.min(axis=0) > low) & (motors.max(axis=0) < high))
    free = free[:: 1 + len(free) // MOST_SAMPLES]
    if len(free) < FEWEST_SAMPLES:
        return Mixing(_inverse(QUAD_X))
    moved = (motors[:, free] - motors[:, free].mean(axis=0)).astype(float)
    asked = (np.clip(setpoint[:, free] - rates[:, free], -1, 1) if sums is None else sums[:, free]).astype(float)
    asked -= asked.mean(axis=1, keepdims=True)
    moved -= moved.mean(axis=1, keepdims=True)
    mixer, kept = _regressed(moved, asked)
    sizes = np.abs(mixer).max(axis=0)
    pattern = np.round(mixer / (sizes + 1e-12))
    is_regular = np.linalg.matrix_rank(pattern) == 3 and not pattern.sum(axis=0).any()
    if sums is None:
        signs = np.where((mixer * QUAD_X).sum(axis=0) < 0, -1, 1)
        layout = pattern if is_regular and not np.triu(pattern.T @ pattern, 1).any() else QUAD_X * signs
        return Mixing(_inverse(layout), notes=_about(layout, 1.0))
    scale = float(np.median(sizes))
    if is_regular and np.abs(mixer - scale * pattern).max() < 2 * SAME_SCALE * scale:
        scale = 1.0 if abs(scale - 1) < SAME_SCALE else scale
        mixer = scale * pattern
    unmixer = _inverse(mixer)
    delivered, asked = unmixer @ moved[:, kept], asked[:, kept]
    is_followed = (delivered - asked).var(axis=1) <= (1 - LEAST_EXPLAINED) * delivered.var(axis=1)
    unfollowed = {axis: _why(axis, setup) for axis, ok in zip(AXES, is_followed, strict=True) if not ok}
    if len(unfollowed) > 1:  # The scale that was found then means nothing.
        return Mixing(_inverse(QUAD_X), 1.0, True, dict.fromkeys(AXES, _why("roll", setup)))
    return Mixing(unmixer, scale, True, unfollowed, () if unfollowed else _about(pattern, scale))


def _regressed(moved: Array, asked: Array) -> tuple[Any, NDArray[np.bool_]]:
    """The mixer, and the samples that bear it out. The rest are such as those of a crash, or of turtle mode."""
    kept = np.ones(moved.shape[1], bool)
    for _ in range(_TRIMMINGS):
        mixer = np.linalg.lstsq(asked[:, kept].T, moved[:, kept].T, rcond=1e-6)[0].T
        misses = np.abs(moved - mixer @ asked).max(axis=0)
        kept = misses <= np.quantile(misses, 0.9)
    return mixer, kept


def _inverse(mixer: Array) -> NDArray[np.float32]:
    return np.linalg.pinv(mixer, 1e-3).astype(np.float32)


def _why(axis: str, setup: FirmwareSettings) -> str:
    if axis == "yaw" and setup["use_integrated_yaw"] == "ON":
        return "With use_integrated_yaw, the motors do not follow yaw's PID terms. Turn it off to measure yaw."
    return (
        "The motors do not follow the logged PID terms through any fixed mixer, so the flown gains cannot be judged. "
        "Check the mixer, and log motors and PID at the same rate."
    )


def _about(pattern: Array, scale: float) -> tuple[str, ...]:
    notes = []
    if not pattern.all():
        notes.append("The motors are not mixed as an X, but as a plus or the like. That is allowed for.")
    elif (np.abs((pattern * QUAD_X).sum(axis=0)) != 4).any():
        notes.append("The motors are not in Betaflight's usual order. That is allowed for.")
    if abs(scale - 1) > 2 * SAME_SCALE:
        notes.append(
            f"The motors move {scale:.2f} times the PID sum, as with voltage compensation. That is allowed for."
        )
    return tuple(notes)
