"""Lab 5: GPS, an accelerometer and a Kalman filter."""

from quadlab.labs.fusion.experiments import EXPERIMENTS
from quadlab.labs.fusion.params import FusionParams
from quadlab.labs.fusion.simulate import METRICS, measure_batch, simulate
from quadlab.labs.lab import Lab, Opening
from quadlab.sim.kalman import predict, track, update

LAB = Lab(
    name="fusion",
    summary="GPS is noisy and late, and an accelerometer drifts. A Kalman filter does better than either.",
    params=FusionParams,
    simulate=simulate,
    metrics=METRICS,
    experiments=EXPERIMENTS,
    measure=measure_batch,
    opening=Opening("fused_rms", "assumed_gps_noise", "gps_noise", "fused under 0.5 m, inside 2σ over 80 %"),
    solver=(predict, update, track),
)
