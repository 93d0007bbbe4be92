"""The process in which one verifier runs. It imports only the standard library.

It reads the verifier's source and a state as JSON, and writes what came of it as JSON. The verifier
asks for the state with `requests.get`, and a stand-in answers, so there is no server.
"""

import json
import os
import signal
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

_SERVER = "http://recorded.invalid"
_MAX_MESSAGE = 1000


def _stand_in_for_requests(state: str) -> ModuleType:
    def get(url: str, **options: Any) -> SimpleNamespace:
        if url != f"{_SERVER}/api/state":
            # Not an Exception, which the verifier might catch and report as the agent's failure.
            raise SystemExit(f"it asked for {url}, and only /api/state is recorded")
        return SimpleNamespace(
            status_code=200,
            ok=True,
            text=state,
            json=lambda: json.loads(state),
            raise_for_status=lambda: None,
        )

    module = ModuleType("requests")
    vars(module)["get"] = get
    return module


def _run(source: str) -> tuple[str, str]:
    """Returns a `Finding`'s kind and message."""
    names: dict[str, Any] = {"__name__": "verifier"}
    try:
        exec(compile(source, "verifier", "exec"), names)
        verify = names["verify"]
    except Exception as error:
        return "broken", f"it does not load ({type(error).__name__}: {error})"
    try:
        passed, message = verify(_SERVER)
    except ImportError as error:
        return "broken", f"it needs a module that it cannot have ({error})"
    except Exception as error:
        return "raised", f"{type(error).__name__}: {error}"
    except SystemExit as error:
        return "broken", f"it stopped: {error}"
    if not isinstance(passed, bool):
        return "broken", f"it returned {type(passed).__name__} in place of True or False"
    return "passed" if passed else "failed", str(message)


def main() -> None:
    """Serves one call, and ends the process even if the verifier has left threads running."""
    given = json.load(sys.stdin)
    signal.alarm(given["lifetime"])  # This ends a verifier that hangs after green has been killed.
    sys.modules["requests"] = _stand_in_for_requests(json.dumps(given["state"]))
    with os.fdopen(os.dup(1), "w") as channel:
        os.dup2(2, 1)  # What the verifier prints must not be taken for the answer.
        kind, message = _run(given["source"])
        message = message[:_MAX_MESSAGE].encode(errors="replace").decode()
        json.dump({"kind": kind, "message": message}, channel)
    os._exit(0)


if __name__ == "__main__":
    main()
