"""Holds the model agent, which asks a language model for each action."""
