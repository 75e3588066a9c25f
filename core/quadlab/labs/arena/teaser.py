"""The home page's flight: one hop sideways, one gain, and a verdict that needs no knowledge of control."""

from dataclasses import dataclass, replace

from quadlab.base.params import Params, number
from quadlab.base.result import Verdict
from quadlab.labs.arena import LAB
from quadlab.labs.arena.simulate import ArenaRun
from quadlab.labs.lab import Lab

# With no Ki, the damping alone decides whether it overshoots.
_HOP = {"start_z": 1.4, "target_z": 1.4, "target_x": 2.5, "target_y": 0, "position_ki": 0, "duration": 6}
SWINGS_PCT, OVERSHOOTS_PCT = 25, 5
PROMPT_S = 2.5


@dataclass(frozen=True, kw_only=True)
class TeaserParams(Params):
    kd: float = number(1, 0.2, 6, "Damping", "How hard the craft brakes as it speeds up: the D of a PID.", step=0.1)


def _in_words(overshoot_pct: float, settling_s: float | None) -> Verdict:
    if overshoot_pct > SWINGS_PCT:
        return Verdict("warn", "Too little damping: it swings to and fro.")
    if overshoot_pct > OVERSHOOTS_PCT:
        return Verdict("warn", "Nearly: it still flies past the target.")
    if settling_s is None or settling_s > PROMPT_S:
        return Verdict("warn", "Too much damping: it creeps to the target.")
    return Verdict("good", "Just right: it flies there and stops.")


def _fly(params: TeaserParams) -> ArenaRun:
    run: ArenaRun = LAB.simulate(LAB.params.build(_HOP | {"position_kd": params.kd}))
    return replace(run, verdict=_in_words(run.metrics["overshoot_pct"], run.metrics["settling_time"]))


TEASER = Lab(name="home", summary="", params=TeaserParams, simulate=_fly, metrics=LAB.metrics)
