"""Makes many tasks from one: fills in `{{name}}` from a file's `vars` and a task's `cases`."""
