"""The process in which one function of a user's file runs: `python -m ...child FILE NAME`.

It writes READY, reads a pickled episode, and writes a Verdict as JSON. Whatever the user's code
prints goes to standard error. Given None for an episode, it only loads the function.
"""

import asyncio
import inspect
import os
import pickle
import runpy
import sys
import traceback
from pathlib import Path

from green_service.records.episode import EpisodeRecord
from green_service.records.verdict import Verdict

READY = b"ready\n"


def as_verdict(result: object) -> Verdict:
    """Returns the verdict that a function's result stands for. Only a bool or a Verdict decides."""
    if isinstance(result, bool):
        return Verdict.of(result, f"returned {result}")
    if not isinstance(result, Verdict):
        return Verdict.unknown(f"returned {type(result).__name__}, and not a bool or a Verdict")
    if result.passed and "score" not in result.model_fields_set:
        return result.model_copy(update={"score": 1.0})
    return result


def _call(path: Path, name: str, episode: EpisodeRecord | None) -> Verdict:
    sys.path.insert(0, str(path.parent))  # As for a script, so that it can import its neighbours.
    function = runpy.run_path(str(path), run_name=path.stem).get(name)
    if not callable(function):
        return Verdict.unknown(f"{path.name} defines no function named {name!r}")
    if episode is None:
        return Verdict.of(True, "it loads")
    result = function(episode)
    return as_verdict(asyncio.run(result) if inspect.iscoroutine(result) else result)


def main() -> None:
    """Serves one call, and ends the process even if the function has left threads running."""
    with os.fdopen(os.dup(1), "wb", buffering=0) as channel:
        os.dup2(2, 1)
        channel.write(READY)
        episode = pickle.load(sys.stdin.buffer)
        try:
            verdict = _call(Path(sys.argv[1]), sys.argv[2], episode)
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            # Its message may hold a secret that we do not know of, so only the log gets that.
            verdict = Verdict.unknown(f"raised {type(error).__name__}")
        channel.write(verdict.model_dump_json().encode())
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
