"""The cascade lab's parameters."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from quadlab.base.params import MOST_TIMES, InputError, Number, Params, after_the_end, number, quoted, switch, text

LONGEST_S = 60
X_RANGE = (-10, 10)  # m, of a target
Z_RANGE = (0.2, 10)
TIME_TO_ARRIVE_S = 6


class Move(NamedTuple):
    """A new target."""

    time: float  # s
    x: float  # m
    z: float  # m


_PARTS = [
    Number(name=name, low=low, high=high, unit=unit, default=0, label="", help="")
    for name, (low, high), unit in (("time", (0, LONGEST_S), "s"), ("x", X_RANGE, "m"), ("z", Z_RANGE, "m"))
]


def read_moves(written: str) -> list[Move]:
    """In order of time. Raises ValueError, naming the cause."""
    items = [] if written.lower() in ("", "none") else written.split(",")
    if len(items) > MOST_TIMES:
        raise ValueError(f"at most {MOST_TIMES} new targets are allowed")
    moves = []
    for item in items:
        if item.count(":") != 2:
            raise ValueError(f"{quoted(item)} is not written as time:x:z")
        try:
            moves.append(Move(*(part.parse(raw) for part, raw in zip(_PARTS, item.split(":"), strict=True))))
        except InputError as error:
            raise ValueError(f"in {quoted(item)}, {error}") from None
    return sorted(moves, key=lambda move: move.time)


def write_moves(moves: Iterable[Move]) -> str:
    return ",".join(":".join(map(_PARTS[0].as_text, move)) for move in moves) or "none"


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
    moves: str = text(
        "none",
        lambda written: write_moves(read_moves(written)),
        "none, or time:x:z joined by commas",
        "Later targets",
        "Each is time:x:z, in s and m. A click in the picture adds one.",
    )
    duration: float = number(15, 1, LONGEST_S, "Duration", "The length of the flight.", unit="s", step=1)

    def idle(self) -> Mapping[str, str]:
        idle = after_the_end({"moves": [move.time for move in read_moves(self.moves)]}, self.duration)
        return idle | ({"inner_bw": "on a fully actuated craft"} if self.fully_actuated else {})


def retargeted(params: CascadeParams, time: float, x: float, z: float) -> dict[str, object]:
    """The settings that send the craft somewhere new at this time, or as near as a target may be.

    The flight carries on from there: later targets go, and it lasts long enough to arrive.
    """
    place = (min(max(round(value, 2), low), high) for value, (low, high) in ((x, X_RANGE), (z, Z_RANGE)))
    new = Move(round(time, 2), *place)
    earlier = [move for move in read_moves(params.moves) if move.time < new.time]
    duration = max(params.duration, min(math.ceil(time + TIME_TO_ARRIVE_S), LONGEST_S))
    return {"moves": write_moves([*earlier, new]), "duration": duration}
