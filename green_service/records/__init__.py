"""The data models: what is asked for, what is played, what happened, and how it was graded."""
