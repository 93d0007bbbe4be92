"""Runs the browser itself: its process, contexts, tabs and network connections."""
