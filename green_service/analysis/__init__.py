"""Works on stored runs and on tasks: regrading, overrides, comparisons and audits."""
