"""The arena: a whole quadrotor in three dimensions, flown by a PID cascade, an LQR or an MPC."""

from quadlab.labs.arena.experiments import EXPERIMENTS
from quadlab.labs.arena.metrics import METRICS
from quadlab.labs.arena.params import ArenaParams
from quadlab.labs.arena.presets import PRESETS
from quadlab.labs.arena.simulate import simulate
from quadlab.labs.lab import Lab

LAB = Lab(
    name="arena",
    summary="Tune a whole quadrotor in 3-D, throw gusts at it, and take the gains with you.",
    params=ArenaParams,
    simulate=simulate,
    metrics=METRICS,
    presets=PRESETS,
    experiments=EXPERIMENTS,
    work=ArenaParams.work,
)
