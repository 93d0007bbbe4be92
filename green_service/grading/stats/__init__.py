"""Rates, intervals and tests over many episodes."""
