"""What a measured vehicle keeps of its flight log, and the short texts in which a link or a file holds that."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from quadlab.base.numeric import Array

# Motor noise is what lies above the first of these. Each band is half an octave wide, and one tone stands for it.
BAND_EDGES_HZ = (*(70 * 2 ** (step / 2) for step in range(8)), math.inf)
TONES_HZ = np.multiply(BAND_EDGES_HZ[:-1], 2**0.25)
MOST_DEG_S = 1e4
FILTER_ADVICE_HZ = 450  # the least rate of a log. A slower one folds too much noise down to judge a filter by.


class AxisFit(NamedTuple):
    """How an axis's own fit departs from its vehicle, which has one lag and one delay for all."""

    gain: float = 1.0  # multiples
    lag: float = 1.0
    lead: float = 1.0
    later_ms: float = 0.0


class GyroNoise(NamedTuple):
    """The noise that the notches leave, before the gyro's low-passes."""

    logged_hz: float
    tones: tuple[tuple[float, ...], ...]  # RMS in °/s, by axis and by band

    @staticmethod
    def of(logged_hz: float, rows: Iterable[Array]) -> "GyroNoise":
        tones = tuple(tuple(float(f"{min(round(one, 3), MOST_DEG_S):.3g}") for one in row.tolist()) for row in rows)
        return GyroNoise(round(logged_hz), tones)

    @staticmethod
    def tones_hz(loop_hz: float) -> Array:
        return np.minimum(TONES_HZ, 0.45 * loop_hz)


class Flown(NamedTuple):
    settings: str  # the flight controller's, as `firmware/files/flown.py` writes them
    axes: tuple[str, ...]  # those that could be measured
    fits: tuple[AxisFit, ...] = ()  # by axis. The margins follow them, and a simulated flight does not.
    noise: GyroNoise | None = None
    full_pack_gain: float = 1.0  # the response on a full pack, over that in the log


def rows_text(rows: Iterable[Iterable[float]]) -> str:
    return "/".join(",".join(f"{one:.4g}" for one in row) for row in rows)


def read_fits(text: str) -> tuple[AxisFit, ...]:
    """Raises ValueError."""
    ranges = [(0.05, 20.0)] * 3 + [(-100.0, 100.0)]
    return tuple(AxisFit(*row) for row in _rows(text, [ranges] * 3)) if text else ()


def noise_text(noise: GyroNoise | None) -> str:
    return rows_text([[noise.logged_hz], *noise.tones]) if noise else ""


def read_noise(text: str) -> GyroNoise | None:
    """Raises ValueError."""
    if not text:
        return None
    (logged_hz,), *tones = _rows(text, [[(1.0, 1e5)], *[[(0.0, MOST_DEG_S)] * len(TONES_HZ)] * 3])
    return GyroNoise(logged_hz, tuple(tones))


def _rows(text: str, ranges: Sequence[Sequence[tuple[float, float]]]) -> list[tuple[float, ...]]:
    try:
        rows = [tuple(map(float, row.split(","))) for row in text.split("/")]
        pairs = (pair for row, ends in zip(rows, ranges, strict=True) for pair in zip(row, ends, strict=True))
        if all(low <= one <= high for one, (low, high) in pairs):
            return rows
    except ValueError:
        pass
    raise ValueError("it is not what `quadlab log` writes")
