import os

# These tests need the model server that run.sh starts.
collect_ignore_glob = [] if os.environ.get("LLM_BASE_URL") else ["test_*.py"]
