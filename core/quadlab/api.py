"""The library's front door."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any
from warnings import warn

from quadlab.base.links import link
from quadlab.labs import find_lab, module_name

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

    from quadlab.base.result import Run


class Result:
    """One run of a lab. Get one from `quadlab.run`."""

    def __init__(self, lab: str, run: "Run", warnings: Sequence[str] = ()) -> None:
        self._run = run
        self.lab: str = lab
        self.params: dict[str, Any] = run.params.as_json()
        """Every parameter's value, defaults included."""
        self.metrics: dict[str, Any] = deepcopy(dict(run.metrics))
        """Plain JSON values. A number that does not exist is None."""
        self.verdict: str = run.verdict.text
        self.warnings: list[str] = list(warnings)
        """A line for each setting that had no effect."""
        self.units: dict[str, str] = {name: run.units.get(name, "") for name in run.signals}
        """The unit of each column of `frame`."""
        self.link: str = link(lab, run.params.query())
        """The address of the same run on the site."""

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

    def __repr__(self) -> str:
        return f"<quadlab {self.lab}: {self.verdict}>"


def run(lab: str, /, preset: str | Sequence[str] | None = None, **params: Any) -> Result:
    """Run a lab with its defaults, changed by any presets and then by `params`.

    Raises InputError, naming the cause, for an unknown name or a value out of range. An unstable flight is a result.
    A setting that has no effect gives a UserWarning.
    """
    is_one = preset is not None and (isinstance(preset, str) or not isinstance(preset, Iterable))
    presets: Any = [preset] if is_one else () if preset is None else preset
    done = find_lab(lab).run(params, presets)
    result = Result(lab, done, done.warnings(params))
    for warning in result.warnings:
        warn(warning, stacklevel=2)
    return result
