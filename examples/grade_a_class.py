"""Grade the links that four students have handed in."""

from pathlib import Path

import quadlab

LINK = (
    "http://localhost:8501/assignment?lab=altitude&goal=overshoot_pct<2,settling_time<2,phase_margin_deg>45&free=kp,ki,kd"
    "&vary=mass:0.6:2.5&set=feed_forward%3Dfalse%26thrust_max%3D40%26motor_lag_ms%3D80%26duration%3D10&v=1"
)

grades = quadlab.grade(LINK, Path(__file__).with_name("handed-in.csv"))
print(grades.round(1).to_string())
print(grades["passed"].sum(), "of", len(grades), "passed")
