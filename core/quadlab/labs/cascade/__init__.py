"""Position through tilt: a fast loop inside a slow one."""

from quadlab.labs.cascade.experiments import EXPERIMENTS, PRESETS
from quadlab.labs.cascade.params import CascadeParams
from quadlab.labs.cascade.simulate import METRICS, open_loops, simulate
from quadlab.labs.lab import CRASHES, UNSTABLE, Lab, Opening
from quadlab.sim.planar import control, fly
from quadlab.sim.rigid_body import rk4_step

LAB = Lab(
    name="cascade",
    summary="A quadrotor must tilt to move. Click anywhere in the picture to send it there.",
    params=CascadeParams,
    simulate=simulate,
    metrics=METRICS,
    presets=PRESETS,
    experiments=EXPERIMENTS,
    troubles=(UNSTABLE, CRASHES),
    opening=Opening(
        "settling_time", "outer_bw", "inner_bw", "overshoot under 5 %, settling under 2 s, margin over 45°"
    ),
    open_loops=open_loops,
    loop_gains={"position": ("inner_bw", "outer_bw"), "tilt": ("inner_bw",)},
    solver=(control, fly, rk4_step),
)
