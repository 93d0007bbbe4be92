"""A run from its request to its result: settings, plan, preflight, scheduling and judging."""
