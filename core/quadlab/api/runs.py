"""Running a lab, and flying a tune."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any
from warnings import catch_warnings

from quadlab.api.tunes import Tune, settings_of, vehicle_text_of, warned
from quadlab.base.links import link
from quadlab.base.params import InputError, unknown
from quadlab.labs import find_lab, module_name

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go
    from scipy import signal

    from quadlab.base.result import Run


class Result:
    """One run of a lab. Get one from `quadlab.run` or `quadlab.fly`."""

    def __init__(self, lab: str, run: "Run", warnings: Sequence[str] = (), *, has_link: bool = True) -> None:
        self._run = run
        self.lab: str = lab
        self.params: dict[str, Any] = run.params.as_json()
        """Every parameter's value, defaults included."""
        self.metrics: dict[str, Any] = deepcopy(dict(run.metrics))
        """Plain JSON values. A number that does not exist is None."""
        self.verdict: str = run.verdict.text
        self.goal_met: bool | None = None
        """Whether it meets the goal of the link that it came from. None without one."""
        self.warnings: list[str] = list(warnings)
        """A line for each setting that had no effect."""
        self.units: dict[str, str] = {name: run.units.get(name, "") for name in run.signals}
        """The unit of each column of `frame`."""
        self.link: str | None = link(lab, run.params.query()) if has_link else None
        """The address of the same run on the site. A flight with a function of your own has none."""

    @cached_property
    def frame(self) -> "pd.DataFrame":
        """The signals, one row a sample."""
        import pandas as pd

        return pd.DataFrame(dict(self._run.signals), copy=True)

    @cached_property
    def figure(self) -> "go.Figure":
        """The lab's main charts."""
        import plotly.graph_objects as go

        return go.Figure(import_module(f"quadlab.charts.{module_name(self.lab)}").overview(self._run))

    @cached_property
    def controllers(self) -> "pd.DataFrame | None":
        """With `compare`, a row of metrics for each controller."""
        import pandas as pd

        rivals = getattr(self._run.detail, "rivals", None)
        rows = {name: deepcopy(dict(one.metrics)) for name, one in (rivals or {}).items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("controller") if rows else None

    @cached_property
    def worlds(self) -> "pd.DataFrame | None":
        """With `worlds`, a row for each random world: what was drawn for it, and how it went."""
        import pandas as pd

        survey = getattr(self._run.detail, "survey", None)
        if survey is None:
            return None
        frame = pd.DataFrame(survey.columns(), copy=True)
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="world"))

    def linear(self, loop: str | None = None) -> "signal.TransferFunction":
        """An open loop near hover as a continuous system, with the loops inside it closed and its delay by Padé.

        The altitude lab has only "altitude", which is its default. An unknown name raises InputError, which lists this
        run's loops.
        """
        from scipy import signal

        polynomials = find_lab(self.lab).open_loop(self._run.params, loop).polynomials
        with catch_warnings(action="ignore", category=signal.BadCoefficients):  # It takes a tiny gain for a mistake.
            return signal.TransferFunction(*polynomials)

    def __repr__(self) -> str:
        return f"<quadlab {self.lab}: {self.verdict}>"


def run(lab: str, /, preset: str | Sequence[str] | None = None, **params: Any) -> Result:
    """Run a lab with its defaults, changed by any presets and then by `params`.

    `lab` may also be a link to one, such as "altitude?kp=5" or a whole address. The run then starts from the link's
    settings, and `goal_met` says whether it meets the link's goal. Nothing is fetched.

    Raises InputError, naming the cause, for an unknown name or a value out of range. An unstable flight is a result.
    A setting that has no effect gives a UserWarning.
    """
    from quadlab.labs.address import read_lab_link

    linked = read_lab_link(lab)
    done, warnings = linked.run(_with_vehicle_text(params), _presets(preset))
    result = Result(linked.lab.name, done, warned(warnings))
    result.goal_met = linked.is_met_by(done)
    return result


def _with_vehicle_text(params: Mapping[str, Any]) -> dict[str, Any]:
    """A vehicle may be a kit or a file here, as in every other call."""
    vehicle = params.get("vehicle", "")
    is_text = isinstance(vehicle, str) and not os.path.isfile(vehicle)
    return dict(params) if is_text else {**params, "vehicle": vehicle_text_of(vehicle)}


def _presets(preset: Any) -> list[Any]:
    if preset is None:
        return []
    return list(preset) if isinstance(preset, Iterable) and not isinstance(preset, str) else [preset]


def sweep(
    lab: str,
    axes: Mapping[str, Iterable[Any]],
    metrics: str | Sequence[str] | None = None,
    preset: str | Sequence[str] | None = None,
    **fixed: Any,
) -> "pd.DataFrame":
    """Run a lab at every combination of the axes' values, such as `{"kp": [5, 10], "kd": [2, 4]}`.

    Returns a row for each, with a column for each axis and each metric. The values equal those of single runs, and a
    number that does not exist is NaN. Naming only the `metrics` that you need can make it many times faster.
    `lab` may be a link, such as a tune's. The axes then take the place of its values.
    """
    import pandas as pd

    from quadlab.labs.address import read_lab_link

    linked = read_lab_link(lab)
    found, swept = linked.lab, linked.sweep(axes, metrics, _with_vehicle_text(fixed), _presets(preset))
    warned(swept.warnings)
    frame = pd.DataFrame(swept.columns)
    empty = [name for name in frame if name in found.metrics and frame[name].isna().all()]
    return frame.astype({name: float for name in empty if found.metrics[name].kind == "number"})


def fly(
    tune: Tune,
    path: Callable[[float], Any] | str | None = None,
    controller: Callable[..., Any] | str | None = None,
    duration: float | None = None,
    *,
    command: str = "acceleration",
    vectorized: bool = False,
    preset: str | Sequence[str] | None = None,
    **params: Any,
) -> Result:
    """Fly a tune in the arena, for 10 s by default. `params` are any of the arena's others, such as `worlds`.

    A `preset`, such as "realistic", goes over the tune, and `params` over both.

    `path(t)` returns the target's x, y and z in metres, with z up. The craft starts where the path does.
    Either it or `controller` may also be one of the arena's own, by name.

    `controller(t, state, target)` returns one flat sequence, and the arena runs the loops below it. By `command`:

    - "acceleration": x, y and z in the world, in m/s² and without gravity
    - "attitude": a thrust in N, and a quaternion (w, x, y, z)
    - "rates": a thrust, and the roll, pitch and yaw rates in rad/s
    - "wrench": a thrust, and the roll, pitch and yaw torques in N·m
    - "motors": each rotor's thrust in N

    `state` has `position`, `velocity`, `attitude`, `rates`, and `memory`: a dict that is new for each flight. `target`
    has `position`, `velocity`, `acceleration`, `jerk` and `yaw`. The world has z up, and the body is forward-left-up.
    If `vectorized`, the controller is called once a step for all worlds: each array, and what it returns, has a leading
    axis with a row for each.

    Raises InputError, with the time, if a function raises or returns anything but the right count of finite numbers.
    """
    from quadlab.flight.outer import Command
    from quadlab.labs.arena import LAB
    from quadlab.labs.arena.simulate import simulate_with

    named = {"path": path, "controller": controller, "duration": duration}
    given = params | {name: value for name, value in named.items() if value is not None and not callable(value)}
    settings = LAB.with_presets(_with_vehicle_text(given), _presets(preset), LAB.params.parse(settings_of(tune)))
    own_path, own_controller = (one if callable(one) else None for one in (path, controller))
    if command not in [*Command]:
        raise unknown("command", command, Command)
    if own_controller is None and (vectorized or command != Command.ACCELERATION):
        raise InputError("command and vectorized describe a function of your own: give it as the controller")
    if own_path is None and own_controller is None:
        done = LAB.run(settings)
        return Result(LAB.name, done, warned(done.warnings(given)))
    # Any moving path gives the defaults that a function's needs, such as its tolerance.
    built: Any = LAB.params.build(settings | ({"path": "circle"} if own_path else {}))
    done = simulate_with(built, own_path, own_controller, Command(command), bool(vectorized))
    return Result(LAB.name, done, warned(done.warnings(given)), has_link=False)
