"""Verdicts, as functions of an episode's record."""
