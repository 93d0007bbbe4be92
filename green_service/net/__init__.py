"""Resolves, vets and connects to addresses that a stranger may have chosen."""
