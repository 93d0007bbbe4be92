"""The run folder: writing it, reading it, and deriving the result from it."""
