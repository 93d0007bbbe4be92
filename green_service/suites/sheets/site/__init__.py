"""A spreadsheet in the browser, calculated by ironcalc."""
