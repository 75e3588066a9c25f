"""What each lab's first screen shows of a run. A lab's own page, a challenge and an assignment all start from these."""

from importlib import import_module

from quadlab.base.result import Run
from quadlab.labs import module_name
from quadlab.labs.lab import Lab
from quadlab.ui.player import Stage


def stage_of(lab: Lab, run: Run) -> Stage:
    """Each lab's module loads on demand, as the lab itself does."""
    return import_module(f"{__name__}.{module_name(lab.name)}").stage(run)
