"""Calls language models: the client, its failures, its usage and the default models."""
