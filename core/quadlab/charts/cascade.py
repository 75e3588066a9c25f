"""The cascade lab's charts."""

from quadlab.base.result import Run
from quadlab.charts.figure import Figure, stacked
from quadlab.charts.planar import PANELS


def overview(run: Run) -> Figure:
    return stacked(PANELS, run)
