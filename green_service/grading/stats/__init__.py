"""Computes rates, intervals and significance tests over many episodes."""
