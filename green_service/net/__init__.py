"""Connections to addresses that a stranger may have chosen: resolved, vetted, then dialled."""
