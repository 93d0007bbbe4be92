"""Holds the bundled agents, and the command that serves them."""
