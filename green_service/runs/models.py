"""Makes a run's request for each of several models, with everything else the same."""

from collections import Counter
from collections.abc import Mapping, Sequence

from green_service.agents.choice import takes_a_model
from green_service.records.task import Task
from green_service.runs.request import RunRequest
from green_service.runs.settings import Values
from webassay.errors import InputError
from webassay.text import clip

MAX_MODELS = 20


def requests_for(
    models: Sequence[str], settings: Values, tasks: list[Task], environ: Mapping[str, str]
) -> list[RunRequest]:
    """Returns a request for each model. Raises InputError."""
    if not 1 <= len(models) <= MAX_MODELS or not all(models):
        raise InputError(f"--models takes 1 to {MAX_MODELS} names, with commas between them.")
    [(name, count)] = Counter(models).most_common(1)
    if count > 1:
        raise InputError(
            f"--models names {clip(name, 80)!r} twice. To play each episode again, give --repeats."
        )
    requests = [
        RunRequest.from_settings({**settings, "model_name": model}, tasks, environ)
        for model in models
    ]
    if not takes_a_model(requests[0].agent):
        raise InputError(
            "--models needs the bundled model agent, or a command agent: any other agent chooses "
            "its own model. Run each one, and then: webassay leaderboard RUN..."
        )
    return requests
