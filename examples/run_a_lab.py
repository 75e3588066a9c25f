"""Run the arena, compare its three controllers, and try the tune in random worlds."""

import quadlab

result = quadlab.run("arena", altitude_kp=6, gust_at=5, compare=True, worlds=200)
print(result.verdict)
print(result.controllers[["crashed", "rms_error", "max_tilt_deg"]])
print(result.worlds.groupby("outcome")[["mass", "lag", "wind"]].mean())
