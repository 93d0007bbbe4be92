"""The agent that asks a language model for each action."""
