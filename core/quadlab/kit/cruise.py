"""Level flight in still air, at the speed that goes furthest.

The constants are Bauersfeld and Scaramuzza's (2022). docs/kit-accuracy.md says where they were read.
"""

import math

from quadlab.sim import GRAVITY

POWER = 1.092  # times the motors' power in hover
LIGHTEST_KG = 0.78  # of the craft that the model was checked on by its authors


def area_cm2(mass_kg: float) -> float:
    """The area that a craft shows to the air: a power law through the model's six example craft."""
    return 300 * mass_kg**0.75


def speed_m_s(mass_kg: float, disc_area_m2: float, density: float, area: float) -> float:
    """`disc_area_m2` is that of all the props together, and `area` the craft's own, in cm²."""
    induced = math.sqrt(mass_kg * GRAVITY / (2 * density * disc_area_m2))
    return induced / (0.041546 + 0.041122 * induced + 0.00053292 * area)
