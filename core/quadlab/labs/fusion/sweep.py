"""The filter's error against the GPS noise that it assumes, averaged over several seeds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quadlab.base import progress
from quadlab.base.cache import cached
from quadlab.labs.fusion.estimates import Array, fuse, read_sensors, score
from quadlab.labs.fusion.params import FusionParams

ASSUMED = (0.2, 0.3, 0.5, 0.8, 1.1, 1.5, 2.2, 3.3, 5.0, 8.0, 15.0)  # m
SEEDS = 20


class Sweep(NamedTuple):
    """The filter's scores, with a value for each GPS noise in ASSUMED."""

    fused_rms: Array
    claimed_rms: Array
    inside_ellipse_pct: Array


def sweep(params: FusionParams) -> Sweep:
    """Score the filter at each assumed noise, over seeds 0 to SEEDS − 1, whichever seed `params` has."""
    return _sweep(replace(params, assumed_gps_noise=ASSUMED[0], reset_at=(), seed=0))


@cached(megabytes=0.2)
def _sweep(params: FusionParams) -> Sweep:
    scores = []
    for seed in range(SEEDS):
        progress.report(seed / SEEDS, f"Flying the sweep {SEEDS} times")
        readings = read_sensors(replace(params, seed=seed))
        scores.append([score(fuse(replace(params, assumed_gps_noise=one), readings), readings) for one in ASSUMED])
    return Sweep(*np.mean(scores, axis=0).T)
