"""Waits for a page's application to finish its work. docs/reference/waiting.md says how."""
