"""The options that several commands share, other than a run's settings."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from webassay.errors import InputError
from webassay.settings import Section


def option(section: Section, help: str, *spellings: str, envvar: str | None = None) -> Any:
    """Returns an option that `--help` lists under this section."""
    return typer.Option(
        *spellings, help=help, envvar=envvar, rich_help_panel=section, show_default=False
    )


choosing = partial(option, Section.CHOOSING)
playing = partial(option, Section.PLAYING)
agent = partial(option, Section.AGENT)

Names = list[str] | None

Tasks = Annotated[
    Names,
    typer.Argument(
        metavar="TASK...",
        show_default=False,
        help="Task files, or ids, globs or suites such as miniwob.click-test, 'miniwob.enter-*' or miniwob.",
    ),
]
TasksByFlag = Annotated[Names, typer.Option("--task", "--tasks", "--task-ids", hidden=True)]
Episodes = Annotated[
    list[int] | None,
    choosing("One episode, by the number that starts its folder's name. Repeat it for more."),
]
Run = Annotated[
    str, typer.Argument(metavar="RUN", show_default=False, help="A run's folder, or its id.")
]
Out = Annotated[Path, typer.Option(envvar="WEBASSAY_OUT", help="The folder that holds the runs.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Metric = Annotated[
    Literal["success", "strict", "cup"],
    typer.Option(help="What counts: success, strict success, or success within the policies."),
]
Page = Annotated[
    Path | None,
    typer.Option("--output", "-o", "--html", metavar="FILE", help="Also write an HTML page."),
]
Locale = Annotated[Literal["en", "zh"], typer.Option(help="The page's language.")]
Seed = Annotated[list[int] | None, choosing("One seed. Repeat the flag for more.")]
BenchmarkModules = Annotated[
    Names, choosing("Import this module, and offer the BrowserGym tasks that it registers.")
]
AllowEnv = Annotated[
    Names, playing("Let task files read this variable, though it holds a service's credentials.")
]
AllowCode = Annotated[
    bool, playing("Let task files' python checks run. They can do anything here.", "--allow-code")
]
Vars = Annotated[Names, choosing("Set a task file's variable: NAME=VALUE. Repeat it for more.")]
StorageState = Annotated[
    Path | None, playing("Load this signed-in state, from `webassay login`, into every episode.")
]
Watch = Annotated[bool, playing("Open a live view of the episodes in a browser.", "--watch")]
Headed = Annotated[bool, playing("Play in real browser windows.", "--headed")]
Ray = Annotated[
    str | None,
    playing("Run the browsers on this Ray cluster, or on a 'local' one.", envvar="WEBASSAY_RAY"),
]
AgentToken = Annotated[
    str | None, agent("A bearer token for the agent.", envvar="WEBASSAY_AGENT_TOKEN")
]
AgentsFile = Annotated[
    Path | None, agent("A settings file, of which only the command agents are read.")
]


def split_commas(*lists: Names) -> list[str]:
    """Returns the names in several repeatable options, each of which may hold a comma list."""
    return [name.strip() for given in lists for text in given or [] for name in text.split(",")]


def with_seeds(flags: dict[str, Any], seeds: list[int] | None) -> dict[str, Any]:
    """Returns the flags, with the seeds that `--seed` has given one by one."""
    if seeds and "seeds" in flags:
        raise InputError("Give --seeds (a count) or --seed (each seed), not both.")
    return flags | {"seeds": seeds} if seeds else flags


def read_vars(assignments: Names) -> dict[str, str]:
    """Returns the values that `--var` has given, by name."""
    variables = {}
    for assignment in assignments or []:
        name, equals, value = assignment.partition("=")
        if not (name.strip() and equals):
            raise InputError("--var takes NAME=VALUE, as in --var base=http://localhost:3000.")
        variables[name.strip()] = value
    return variables


def allow_modules(modules: Names) -> None:
    """Lets this process and its workers import these benchmark modules."""
    _add_to_variable("WEBASSAY_BENCHMARK_MODULES", modules)


def allow_variables(names: Names) -> None:
    """Lets task files read these variables."""
    _add_to_variable("WEBASSAY_ALLOW_ENV", names)


def _add_to_variable(variable: str, names: Names) -> None:
    """Workers take the operator's permission from the environment, and never from a plan."""
    if names:
        os.environ[variable] = ",".join([os.environ.get(variable, ""), *names])
