"""Serves an A2A agent to 0.3 and 1.0 callers. Both services are built on this."""
