"""The player that all labs share. The server sends a run once, and the browser plays it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from quadlab.base.params import without
from quadlab.base.result import Run
from quadlab.charts.figure import Figure, stride, thinned
from quadlab.ui.browser import Message, lean, mount

FEWEST_SAMPLES, MOST_SAMPLES = 640, 1300
CURVE_POINTS = 450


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
    short: str = ""  # its label on a phone


class Stage(NamedTuple):
    """What a page's first screen shows of any run: the exact one, a pinned one or a preview."""

    scene: str  # a module in `static/scenes/`
    signals: Sequence[str]
    readouts: Sequence[Readout] = ()
    metrics: Sequence[str] = ()  # A phone keeps the first three in view.
    curves: Callable[[Run], Sequence[Figure]] = lambda run: ()  # lines and markers only
    extra: Callable[[Run], Mapping[str, Any]] = lambda run: {}  # whatever else the scene needs
    diagram: Sequence[str] = ()  # the signals that the block diagram reads
    pinned_as: str = "pinned"  # what the picture calls a pinned run

    def shot(self, run: Run, most_samples: int | None = None) -> dict[str, Any]:
        """One run, as the browser gets it."""
        signals = [*self.signals, *(readout.signal for readout in self.readouts), *self.diagram]
        return {
            "flight": flight_data(run, signals, most_samples),
            "curves": lean([thinned(curve, most_samples or CURVE_POINTS) for curve in self.curves(run)]),
            "extra": dict(self.extra(run)),
        }


def flight_data(run: Run, signals: Sequence[str], most_samples: int | None = None) -> dict[str, Any]:
    """What a scene gets of one run."""
    time = run.signals["time"]
    # The screen shows sixty frames a second, and the browser interpolates between samples.
    every = stride(len(time), most_samples or min(MOST_SAMPLES, max(FEWEST_SAMPLES, int(64 * time[-1]))))
    return {
        "duration": float(time[-1]),
        "dt": float(time[every] - time[0]) if len(time) > 1 else 1.0,
        "signals": {name: run.signals[name][::every] for name in signals if name in run.signals},
        "events": [event._asdict() for event in run.events],
        "scene": dict(run.scene),
    }


def player(
    stage: Stage,
    run: Run,
    /,
    *,
    actions: Sequence[Action] = (),
    pinned: Run | None = None,
    take: int = 0,
    starts_at: float = 0.0,
    **more: Any,
) -> None:
    """Play a run. The playhead stays where it is until a new `take` moves it. `more` goes to `player.js`."""

    def act(message: Message) -> None:
        for action in actions:
            if action.name == message.get("name") and isinstance(message.get("time"), int | float):
                action.handle(message)

    data = {
        "scene": stage.scene,
        "description": run.verdict.text,
        "shot": stage.shot(run),
        "pinned": stage._replace(readouts=(), diagram=()).shot(pinned) if pinned else None,
        "pinned_as": stage.pinned_as,
        "readouts": [readout._asdict() for readout in stage.readouts],
        "actions": [without(action._asdict(), ["handle"]) for action in actions],
        "take": take,
        "starts_at": starts_at,
    }
    mount("player", f"player-{stage.scene}", data | more, act)
