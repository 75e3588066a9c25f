"""Flying: the simulator, trajectories, outer controllers and random worlds."""
