"""The agent that needs no model: a few general rules over the goal and the page."""
