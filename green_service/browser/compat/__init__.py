"""Every use of a private name of Playwright or BrowserGym, and every patch to them."""
