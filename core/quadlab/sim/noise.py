"""Random numbers as a pure function of (world, effect, step), so that new gains meet the same weather."""

import math

import numpy as np

from quadlab.sim.jit import inlined
from quadlab.sim.vectors import Vector

# What "noise 1×" means: standard deviations per sample.
POSITION_NOISE = 0.02  # m
VELOCITY_NOISE = 0.05  # m/s
ANGLE_NOISE = math.radians(0.5)
RATE_NOISE = math.radians(2.0)  # rad/s
GUST_TIME = 1.0  # s: how long random gusts stay correlated

CHANNELS = 16  # Independent numbers per world and step.

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)
_EVERY_OTHER_WORD = np.uint64(0x0000FFFF0000FFFF)


@inlined
def normal(stream: np.uint64, step: int, channel: int) -> float:
    """Mean 0 and variance 1: the four 16-bit words of a SplitMix64 hash, summed. It never passes ±3.47."""
    bits = stream + np.uint64(step * CHANNELS + channel) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    bits ^= bits >> np.uint64(31)
    pairs = (bits & _EVERY_OTHER_WORD) + ((bits >> np.uint64(16)) & _EVERY_OTHER_WORD)
    total = np.int32(pairs + (pairs >> np.uint64(32)))
    return (float(total) - 2.0 * 65535.0) * (math.sqrt(3.0) / 65536.0)


@inlined
def normals(stream: np.uint64, step: int, channel: int) -> Vector:
    """Three independent normal numbers, from this channel and the next two."""
    return normal(stream, step, channel), normal(stream, step, channel + 1), normal(stream, step, channel + 2)


@inlined
def wander(value: float, deviation: float, decay: float, draw: float) -> float:
    """One step of a random signal with this standard deviation. `decay` is exp(−dt / correlation time)."""
    return decay * value + deviation * math.sqrt(1.0 - decay * decay) * draw
