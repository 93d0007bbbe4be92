"""Finds and loads tasks: the Suite interface, the catalogue, and the formats of task files."""
