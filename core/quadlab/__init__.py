"""quadlab: learn quadrotor control by playing with it.

    >>> import quadlab
    >>> quadlab.run("arena", altitude_kp=6).metrics["crashed"]
    False

The names below are the whole public library. Everything in the submodules is internal and may change.
"""

from quadlab.api import Result, run
from quadlab.base.params import InputError

__all__ = ["InputError", "Result", "run"]
