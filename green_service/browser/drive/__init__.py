"""Lets an agent control an episode's browser itself, over the DevTools protocol."""
