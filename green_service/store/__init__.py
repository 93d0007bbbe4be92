"""Writes and reads a run's folder, and derives the run's result from it."""
