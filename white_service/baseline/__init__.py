"""Holds the baseline, an agent that needs no model and follows a few general rules."""
