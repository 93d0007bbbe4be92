"""Waits for a page's application to finish its work. docs/waiting.md says how."""
