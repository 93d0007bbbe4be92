"""Fetches AssistantBench's data set into the cache, so that no listing or worker has to."""

import json
import os
from importlib import import_module

from green_service.suites.assistantbench import DATA_SET, SPLITS, data_file

if __name__ == "__main__":
    try:
        loaded = import_module("datasets").load_dataset(DATA_SET)
        file = data_file(os.environ)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({split: list(loaded[split]) for split in SPLITS}, default=str))
    except (ImportError, OSError) as error:
        raise SystemExit(
            f"Cannot fetch {DATA_SET}: {error}. It needs the assistantbench extra, and the network."
        ) from None
    print(f"Saved {file}")
