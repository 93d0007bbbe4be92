"""Runs in worker processes only. It is green's one importer of BrowserGym and Playwright."""
