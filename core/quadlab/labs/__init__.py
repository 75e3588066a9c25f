"""One module per lab, each with a `LAB`. They load on demand, because they bring Numba with them."""

from importlib import import_module
from typing import Any

from quadlab.base.params import unknown

# In the order that they are meant to be taken.
TITLES = {
    "integrators": "Integrators",
    "altitude": "Altitude PID",
    "cascade": "Cascade",
    "mixer": "Mixer",
    "fusion": "Sensor fusion",
    "sim-to-real": "Sim to real",
    "arena": "Arena",
}


def module_name(name: str) -> str:
    if not isinstance(name, str) or name not in TITLES:
        raise unknown("lab", name, TITLES)
    return name.replace("-", "_")


def find_lab(name: str) -> Any:
    return import_module(f"{__name__}.{module_name(name)}").LAB
