"""Carries out an agent's actions on a page."""
