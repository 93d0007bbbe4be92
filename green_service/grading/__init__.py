"""Grades episodes. Every check, policy and judge is a function of an episode's record."""
