"""The bundled suites, one folder each. Nothing in the core imports them: see pyproject.toml."""
