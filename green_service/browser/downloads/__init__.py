"""Turns an episode's downloads into text for the agent."""
