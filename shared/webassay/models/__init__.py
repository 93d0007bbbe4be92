"""Calls to language models: the client, its failures, its usage and the default models."""
