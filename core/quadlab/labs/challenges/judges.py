"""How each challenge's flight is scored, and what its scene draws of the aim. Places are in the world, in metres."""

import math

import numpy as np

from quadlab.analysis.step import SETTLING_BAND, settling_time
from quadlab.base.numeric import Array
from quadlab.base.result import Run
from quadlab.labs.challenges.challenge import Outcome

CATCH_BAND_M = 0.03
DIVE_BAND_M = 0.25
DECK, DECK_RADIUS_M, GENTLE_M_S = (0.0, 0.0, 1.0), 1.5, 0.6
GATE_RADIUS_M = 0.5
GATE_ANGLES = tuple(math.tau * share for share in (0.15, 0.35, 0.65, 0.85, 1.0))  # along the figure eight


def _timed(time_s: float | None, fault: str, **aim: object) -> Outcome:
    return Outcome(time_s, fault if time_s is None else "", aim)


def settling(run: Run) -> Outcome:
    band = SETTLING_BAND * run.params.target
    return _timed(run.metrics["settling_time"], "It has not settled in the band by the end.", band=band)


def recovery(run: Run) -> Outcome:
    """How long after the catch the craft is back in the band for good. It must have been in it at the catch."""
    time, error, (catch,) = run.signals["time"], run.signals["error"], run.params.payload_at
    if abs(np.interp(catch, time, error)) > CATCH_BAND_M:
        return Outcome(None, "It is not in the band when the payload arrives.", {"band": CATCH_BAND_M})
    back = settling_time(time, error, CATCH_BAND_M)
    after = None if back is None else max(back - catch, 0.0)
    return _timed(after, "It is not back in the band by the end.", band=CATCH_BAND_M)


def parking(run: Run) -> Outcome:
    """How soon the craft is in the lab's own band for good."""
    low, high = run.scene["band"]
    parked = settling_time(run.signals["time"], run.signals["x"] - (low + high) / 2, (high - low) / 2)
    return _timed(parked if run.metrics["good"] else None, "It does not stay still in the band.")


def pulling_out(run: Run) -> Outcome:
    target = run.params.target_z
    level = settling_time(run.signals["time"], run.signals["z"] - target, DIVE_BAND_M)
    hoops = [[0, 0, target + side * DIVE_BAND_M] for side in (-1, 1)]
    return _timed(level, "It is not between the hoops by the end.", hoops=hoops, room=1.0)


def straying(run: Run, plane: str = "xy") -> Outcome:
    """The furthest that the craft gets from the spot that it should hold. Its dial shows this `plane`."""
    return Outcome(100 * float(run.signals["distance"].max()), aim={"spot": [0, 0, run.params.target_z], "dial": plane})


def touchdown_s(run: Run) -> float | None:
    """When the craft comes down to the height of the deck. The flight ends there, so the arena needs no deck."""
    return crossing(run.signals["time"], _places(run) - DECK, np.array([0, 0, -1.0]), 0, math.inf)[0]


def landing(run: Run) -> Outcome:
    """How far from the middle of the deck the craft touches down."""
    aim, landed = (
        {"spot": DECK, "dial": "xy", "deckRadius": DECK_RADIUS_M, "room": 0.6 * DECK_RADIUS_M},
        touchdown_s(run),
    )
    if landed is None:
        return Outcome(None, "It is still in the air at the end.", aim)
    x, y, vz = (float(np.interp(landed, run.signals["time"], run.signals[name])) for name in ("x", "y", "vz"))
    if -vz > GENTLE_M_S:
        return Outcome(None, f"It comes down too hard, at {-vz:.2f} m/s.", aim)
    if math.hypot(x, y) > DECK_RADIUS_M:
        return Outcome(None, "It has drifted off the deck.", aim)
    return Outcome(100 * math.hypot(x, y), aim=aim)


def _places(run: Run) -> Array:
    return np.column_stack([run.signals[axis] for axis in "xyz"])


def race(run: Run) -> Outcome:
    """The time at the last gate, with each gate flown through in turn."""
    time, places = run.signals["time"], _places(run)
    size, gates, now = run.params.path_size, [], 0.0
    for angle in GATE_ANGLES:
        centre = np.array([size * math.sin(angle), size * math.sin(2 * angle) / 2, run.params.target_z])
        facing = np.array([math.cos(angle), math.cos(2 * angle), 0]) / math.hypot(math.cos(angle), math.cos(2 * angle))
        at, off = crossing(time, places - centre, facing, now, reach=size / 2)
        now = now if at is None else at
        gates.append({"centre": centre.tolist(), "facing": facing.tolist(), "at": at, "hit": off <= GATE_RADIUS_M})
    aim = {"gates": gates, "gateRadius": GATE_RADIUS_M, "room": GATE_RADIUS_M}
    missed = [str(number) for number, gate in enumerate(gates, 1) if not gate["hit"]]
    if missed:
        return Outcome(None, f"It misses {'gate ' + missed[0] if len(missed) == 1 else f'{len(missed)} gates'}.", aim)
    return Outcome(now, aim=aim)


def crossing(time: Array, offsets: Array, facing: Array, after: float, reach: float) -> tuple[float | None, float]:
    """When a track next crosses a gate's plane forward and within reach, and how far from the gate's centre."""
    along = offsets @ facing
    for index in np.flatnonzero((along[:-1] < 0) & (along[1:] >= 0) & (time[1:] > after)):
        share = along[index] / (along[index] - along[index + 1])
        off = float(np.linalg.norm((1 - share) * offsets[index] + share * offsets[index + 1]))
        if off <= reach:
            return float((1 - share) * time[index] + share * time[index + 1]), off
    return None, math.inf
