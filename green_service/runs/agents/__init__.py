"""Reaching the agent under test."""
