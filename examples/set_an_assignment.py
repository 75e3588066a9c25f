"""Make an assignment in which each student's craft has a mass of its own, and see what copying would gain."""

import quadlab

homework = quadlab.assign(
    "altitude",
    goal="overshoot under 2 %, settling under 2 s, margin over 45°",
    free=["kp", "ki", "kd"],
    vary={"mass": (0.6, 2.5)},
    feed_forward=False,
    thrust_max=40,
    motor_lag_ms=80,
    duration=10,
)
print(homework.link)
print("student 0041207 flies", homework.plant("0041207"))
print(f"{homework.survey['solvable']['share']:.0%} of a sample have a solution")
print(f"the best single answer that was found passes {homework.survey['best_single']['share']:.0%}")
