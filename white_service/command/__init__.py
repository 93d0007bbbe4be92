"""Serves any command-line agent in drive mode."""
