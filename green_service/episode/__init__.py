"""Plays one episode: the observations, the steps, and the CDP endpoint of drive mode."""
