"""A PID on one axis: hold a height, with a payload, a thrust limit and a noisy sensor."""

from functools import partial

from quadlab.analysis.domains import LAPLACE
from quadlab.labs.altitude.experiments import EXPERIMENTS, PRESETS
from quadlab.labs.altitude.height_loop import open_loop
from quadlab.labs.altitude.params import AltitudeParams
from quadlab.labs.altitude.simulate import METRICS, simulate
from quadlab.labs.lab import UNSTABLE, Lab, Opening, Trouble
from quadlab.sim.climb import climb
from quadlab.sim.control import integrate, pid
from quadlab.sim.rigid_body import rk4_step

LAB = Lab(
    name="altitude",
    summary="Hold a height with a PID, and see what each term does.",
    params=AltitudeParams,
    simulate=simulate,
    metrics=METRICS,
    presets=PRESETS,
    experiments=EXPERIMENTS,
    troubles=(UNSTABLE, Trouble("stays on the ground", "stays_up", False)),
    opening=Opening("overshoot_pct", "kp", "kd", "overshoot under 5 %, settling under 2 s, margin over 45°"),
    open_loops=lambda params: {"altitude": partial(open_loop, params, LAPLACE)},
    loop_gains={"altitude": ("kd", "kp", "ki", "mass", "motor_lag_ms", "rate_hz")},
    solver=(climb, pid, integrate, rk4_step),
)
