"""The cascade lab's charts."""

from quadlab.charts.figure import Figure, stacked
from quadlab.charts.planar import PANELS
from quadlab.labs.cascade.simulate import CascadeRun


def overview(run: CascadeRun) -> Figure:
    return stacked(PANELS, run)
