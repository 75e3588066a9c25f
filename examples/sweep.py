"""Map the overshoot over two gains, and read the poles of the best point."""

import numpy as np

import quadlab

frame = quadlab.sweep("altitude", {"kp": [5, 10, 20], "kd": [2, 4, 8]}, ["overshoot_pct"], motor_lag_ms=50)
print(frame.pivot(index="kd", columns="kp", values="overshoot_pct").round(1))

best = frame.loc[frame["overshoot_pct"].idxmin()]
loop = quadlab.run("altitude", kp=best["kp"], kd=best["kd"], motor_lag_ms=50).linear("altitude")
print("closed-loop poles:", np.sort(np.roots(np.polyadd(loop.den, loop.num))).round(2))
