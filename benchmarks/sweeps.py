"""A 32 × 32 map of the arena, against 1,024 single runs."""

from functools import partial
from itertools import product

import numpy as np

import quadlab
from benchmarks.report import ratio, report, seconds

SIDE = 32
AXES = {"altitude_kp": np.linspace(1, 30, SIDE), "altitude_kd": np.linspace(0.5, 20, SIDE)}


def one_by_one():
    """Too many to stay in the cache of runs, so every one is flown each time."""
    for values in product(*AXES.values()):
        quadlab.run("arena", **dict(zip(AXES, values, strict=True)))


def main():
    for metrics in (["overshoot_pct"], ["rms_error"], ["overshoot_pct", "stable", "crashed"]):
        swept = partial(quadlab.sweep, "arena", AXES, metrics)
        report(f"a map of {', '.join(metrics)}", 1000 * seconds(swept, 3), "ms")
        report("    single runs ÷ that", ratio(one_by_one, swept, 3), "×", at_least=5)
    on_betaflight = partial(quadlab.sweep, "arena", AXES, ["overshoot_pct"], vehicle="freestyle-5in")
    report("the first map on Betaflight, at 4,000 Hz", 1000 * seconds(on_betaflight, 3), "ms")
