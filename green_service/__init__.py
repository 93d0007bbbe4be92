"""The evaluator: it owns the browser and the grading."""
