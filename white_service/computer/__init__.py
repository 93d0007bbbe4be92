"""Holds the computer-use agent, which plays from screenshots in each model maker's own loop."""
