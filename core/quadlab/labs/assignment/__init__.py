"""Assignments: a task that a teacher sets, that each student solves on a plant of their own, and that is graded."""
