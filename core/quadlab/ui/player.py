"""The player that all labs share. The server sends a run once, and the browser plays it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from quadlab.base.result import Run
from quadlab.charts.figure import stride
from quadlab.ui.browser import Message, mount

FEWEST_SAMPLES, MOST_SAMPLES = 640, 1300


class Readout(NamedTuple):
    """A signal's value at the playhead."""

    signal: str
    label: str
    unit: str = ""
    decimals: int = 2


class Action(NamedTuple):
    """Something done at the playhead. `handle` gets {"time": s}, and whatever else the scene adds, such as x and y."""

    name: str
    handle: Callable[[Message], object]
    label: str = ""  # of its button; without one, only the scene can start it
    key: str = ""


def flight_data(run: Run, signals: Sequence[str]) -> dict[str, Any]:
    """What a scene gets of one run."""
    time = run.signals["time"]
    # The screen shows sixty frames a second, and the browser interpolates between samples.
    every = stride(len(time), min(MOST_SAMPLES, max(FEWEST_SAMPLES, int(64 * time[-1]))))
    return {
        "duration": float(time[-1]),
        "dt": float(time[every] - time[0]) if len(time) > 1 else 1.0,
        "signals": {name: run.signals[name][::every] for name in signals if name in run.signals},
        "events": [event._asdict() for event in run.events],
        "scene": dict(run.scene),
    }


def player(
    scene: str,
    run: Run,
    signals: Sequence[str],
    *,
    description: str,
    readouts: Sequence[Readout] = (),
    actions: Sequence[Action] = (),
    pinned: Run | None = None,
    extra: Mapping[str, Any] | None = None,
    take: int = 0,
    starts_at: float = 0.0,
) -> None:
    """Play a run in `static/scenes/<scene>.js`. The playhead stays where it is until a new `take` moves it."""

    def act(message: Message) -> None:
        for action in actions:
            if action.name == message.get("name") and isinstance(message.get("time"), int | float):
                action.handle(message)

    data = {
        "scene": scene,
        "description": description,
        "flight": flight_data(run, [*signals, *(readout.signal for readout in readouts)]),
        "pinned": flight_data(pinned, signals) if pinned else None,
        "extra": dict(extra or {}),
        "readouts": [readout._asdict() for readout in readouts],
        "actions": [{"name": action.name, "label": action.label, "key": action.key} for action in actions],
        "take": take,
        "starts_at": starts_at,
    }
    mount("player", f"player-{scene}", data, act)
