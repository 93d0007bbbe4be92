"""Browsers live in worker processes, which the server can kill."""
