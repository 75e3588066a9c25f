"""The cascade lab's parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from quadlab.base.params import (
    Params,
    after_the_end,
    number,
    switch,
    timed_points,
)

LONGEST_S = 60
X_RANGE = (-10, 10)  # m, of a target
Z_RANGE = (0.2, 10)
TIME_TO_ARRIVE_S = 6


@dataclass(frozen=True, kw_only=True)
class CascadeParams(Params):
    outer_bw: float = number(
        2, 0.1, 10, "Position loop ωo", "How fast the outer loop is.", unit="rad/s", slider=(0.5, 6), step=0.1
    )
    inner_bw: float = number(
        12, 0.5, 100, "Tilt loop ωi", "How fast the inner loop is.", unit="rad/s", slider=(1, 30), step=0.5
    )
    target_x: float = number(2, *X_RANGE, "Target x", "The first target.", unit="m", slider=(-4, 4), step=0.1)
    target_z: float = number(
        1.5, *Z_RANGE, "Target height", "The first target's height.", unit="m", slider=(0.5, 4), step=0.1
    )
    wind: float = number(0, -10, 10, "Wind", "A steady force towards +x.", unit="N", slider=(-5, 5), step=0.1)
    fully_actuated: bool = switch(False, "Fully actuated", "Pretend that the craft can push sideways without tilting.")
    moves: tuple[tuple[float, float, float], ...] = timed_points(
        (),
        {"time": (0, LONGEST_S), "x": X_RANGE, "z": Z_RANGE},
        "Later targets",
        "Each is time:x:z, in s and m. A click in the picture adds one.",
    )
    duration: float = number(15, 1, LONGEST_S, "Duration", "The length of the flight.", unit="s", step=1)

    def idle(self) -> Mapping[str, str]:
        idle = after_the_end({"moves": [time for time, _, _ in self.moves]}, self.duration)
        return idle | ({"inner_bw": "on a fully actuated craft"} if self.fully_actuated else {})


def retargeted(params: CascadeParams, time: float, x: float, z: float) -> dict[str, object]:
    """The settings that send the craft somewhere new at this time, or as near as a target may be.

    The flight carries on from there: later targets go, and it lasts long enough to arrive.
    """
    place = (min(max(round(value, 2), low), high) for value, (low, high) in ((x, X_RANGE), (z, Z_RANGE)))
    new = (round(time, 2), *place)
    earlier = [move for move in params.moves if move[0] < new[0]]
    duration = max(params.duration, min(math.ceil(time + TIME_TO_ARRIVE_S), LONGEST_S))
    return {"moves": [*earlier, new], "duration": duration}
