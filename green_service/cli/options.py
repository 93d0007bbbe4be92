"""Options that several commands share."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from webassay.models.defaults import Role, default_model


def _in(panel: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=False, **more)


def choosing(help: str, *names: str) -> Any:
    return _in("Choosing episodes", help, *names)


def agent(help: str, *names: str, **more: Any) -> Any:
    return _in("The agent", help, *names, **more)


def playing(help: str, *names: str) -> Any:
    return _in("Playing", help, *names)


def judging(help: str, *names: str) -> Any:
    return _in("The judge", help, *names)


Names = list[str] | None

Tasks = Annotated[
    Names,
    typer.Argument(
        metavar="TASK...",
        show_default=False,
        help="Task files, or ids, globs or suites such as miniwob.click-test, 'miniwob.enter-*' or miniwob.",
    ),
]
TaskIds = Annotated[Names, choosing("Keep only these ids (a comma list).")]
Exclude = Annotated[Names, choosing("Leave out these ids or globs.")]
Tag = Annotated[Names, choosing("Keep the tasks that have one of these tags.")]
Site = Annotated[Names, choosing("Keep the tasks on one of these sites.")]
Split = Annotated[Names, choosing("Keep the tasks in one of these splits.")]
Limit = Annotated[int | None, choosing("Keep only the first N tasks.")]
BenchmarkModules = Annotated[
    Names, choosing("Import this module, and offer the BrowserGym tasks that it registers.")
]


AllowEnv = Annotated[
    Names, playing("Let task files read this variable, though it holds a service's credentials.")
]


def allow_modules(modules: Names) -> None:
    _add_to_variable("WEBASSAY_BENCHMARK_MODULES", modules)


def allow_variables(names: Names) -> None:
    _add_to_variable("WEBASSAY_ALLOW_ENV", names)


def _add_to_variable(variable: str, names: Names) -> None:
    """Workers take the operator's word from the environment, and never from a plan."""
    if names:
        os.environ[variable] = ",".join([os.environ.get(variable, ""), *names])


Run = Annotated[
    str, typer.Argument(metavar="RUN", show_default=False, help="A run's folder, or its id.")
]
Out = Annotated[Path, typer.Option(envvar="WEBASSAY_OUT", help="The folder that holds the runs.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
AgentToken = Annotated[
    str | None, agent("A bearer token for the agent.", envvar="WEBASSAY_AGENT_TOKEN")
]
Concurrency = Annotated[int | None, playing("Episodes in flight. Default: two for each core.")]
MaxTokens = Annotated[int | None, playing("Stop, resumably, once the agent has used this many.")]
MaxCost = Annotated[float | None, playing("Stop, resumably, once the agent has cost this (USD).")]
Seeds = Annotated[str | None, choosing("A count (seeds 0 to N-1), or 'published'. Default: 1.")]
Seed = Annotated[list[int] | None, choosing("One seed. Repeat the flag for more.")]
StorageState = Annotated[
    Path | None, playing("Load this signed-in state, from `webassay login`, into every episode.")
]
JudgeModel = Annotated[
    str | None, judging(f"The judge's model. Default: {default_model(Role.JUDGE)}.")
]
JudgeBaseUrl = Annotated[
    str | None, judging("Its OpenAI-compatible endpoint. Default: OPENAI_BASE_URL.")
]
JudgeApiKey = Annotated[
    str | None,
    judging("Its key. Default: WEBASSAY_JUDGE_API_KEY, or OPENAI_API_KEY at its own endpoint."),
]
JudgeMode = Annotated[
    str | None, judging("For rubrics: single (one request; the default) or agent (with tools).")
]
JudgeImages = Annotated[
    int | None, judging("The most screenshots in a request; 0 for a text model. Default: 12.")
]
JudgeTimeout = Annotated[float | None, judging("Seconds for one answer. Default: 120.")]
FailUnder = Annotated[
    float | None,
    typer.Option(metavar="RATE", help="Exit with 1 if the pass rate (0 to 100) is below this."),
]
Watch = Annotated[bool, playing("Open a live view of the episodes in a browser.", "--watch")]
Headed = Annotated[bool, playing("Play in real browser windows.", "--headed")]
AgentsFile = Annotated[
    Path | None, agent("A settings file, of which only the command agents are read.")
]
Ray = Annotated[
    str | None,
    _in(
        "Playing",
        "Run the browsers on this Ray cluster, or on a 'local' one.",
        metavar="ADDRESS",
        envvar="WEBASSAY_RAY",
    ),
]
