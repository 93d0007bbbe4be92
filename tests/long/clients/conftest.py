import os

# These tests install other projects' packages, so only `make test-clients` runs them.
collect_ignore_glob = [] if os.environ.get("TEST_CLIENTS") else ["test_*.py"]
