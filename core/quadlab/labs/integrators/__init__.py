"""Lab 1: what a time step does to physics."""

from quadlab.labs.integrators.experiments import EXPERIMENTS
from quadlab.labs.integrators.params import IntegratorParams
from quadlab.labs.integrators.simulate import METRICS, simulate
from quadlab.labs.lab import Lab, Opening, Trouble
from quadlab.sim.integrators import level_out, step, swing

LAB = Lab(
    name="integrators",
    summary="A simulator moves in small steps. See what the step does to a spring and to a drone.",
    params=IntegratorParams,
    simulate=simulate,
    metrics=METRICS,
    experiments=EXPERIMENTS,
    troubles=(Trouble("attitude loop unstable", "attitude_stable", False),),
    opening=Opening("energy_ratio", "dt_ms", "periods", "energy at the end under 2, real-time factor over 1.5"),
    solver=(step, swing, level_out),
)
