"""quadlab: learn quadrotor control by playing with it.

    >>> import quadlab
    >>> quadlab.run("arena", altitude_kp=6).metrics["crashed"]
    False

The names below are the whole public library. Everything in the submodules is internal and may change.
"""

from quadlab.api.assignments import Assignment, assign, grade
from quadlab.api.kits import KitReport, best_kits, build_kit
from quadlab.api.logs import Log, read_log, read_logs
from quadlab.api.runs import Result, fly, run, sweep
from quadlab.api.tunes import Export, Tune, export, import_settings, tune
from quadlab.base.params import InputError

__all__ = [
    "Assignment",
    "Export",
    "InputError",
    "KitReport",
    "Log",
    "Result",
    "Tune",
    "assign",
    "best_kits",
    "build_kit",
    "export",
    "fly",
    "grade",
    "import_settings",
    "read_log",
    "read_logs",
    "run",
    "sweep",
    "tune",
]
