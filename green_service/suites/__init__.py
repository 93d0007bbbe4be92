"""From names to tasks. A suite is one module with a `tasks(environ)` function."""
