"""Gains that survive reality: lag, delay, noise, a wrong mass and gusts, alone and drawn at random."""

from quadlab.labs.lab import CRASHES, UNSTABLE, Lab, Opening
from quadlab.labs.planar import planar_open_loops
from quadlab.labs.sim_to_real.experiments import EXPERIMENTS, PRESETS
from quadlab.labs.sim_to_real.params import SimToRealParams
from quadlab.labs.sim_to_real.simulate import METRICS, measure_batch, simulate
from quadlab.sim.planar import control, fly
from quadlab.sim.rigid_body import rk4_step

_PLANT = ("motor_lag_ms", "mass_error_pct")

LAB = Lab(
    name="sim-to-real",
    summary="Gains that are perfect in a simulator can fail in the air. Find some that survive.",
    params=SimToRealParams,
    simulate=simulate,
    metrics=METRICS,
    presets=PRESETS,
    experiments=EXPERIMENTS,
    work=lambda params: 1 + params.worlds,
    measure=measure_batch,
    troubles=(UNSTABLE, CRASHES),
    opening=Opening("delay_margin_ms", "inner_bw", "inner_damping", "enters band under 1.5 s, spare delay over 40 ms"),
    open_loops=lambda params: planar_open_loops(params.tune, params.world.reality),
    loop_gains={
        "whole": ("delay_ms", "inner_bw", "inner_damping", "outer_bw", *_PLANT),
        "altitude": ("delay_ms", *_PLANT),
    },
    solver=(fly, control, rk4_step),
)
