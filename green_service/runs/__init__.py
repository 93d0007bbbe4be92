"""Planning, the episode loop, scheduling and the store."""
