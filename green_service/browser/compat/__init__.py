"""Holds every patch to Playwright or BrowserGym, and every use of their private names."""
