"""Runs the functions that users write as checks."""
