"""Reads the jobs that release 0.1.0 queued, which held a command's arguments."""

from pathlib import Path
from typing import Any

from pydantic import validate_call

from green_service.console.job_request import JobRequest


@validate_call
def request_from_arguments(arguments: list[str]) -> JobRequest:
    """Returns the request that such a job stands for. Raises ValueError if it is damaged."""
    action, *words = arguments
    names, flags = _split(words)
    fields: dict[str, Any] = {"action": action, "tasks": [], "settings": {}}
    if action == "run":  # The other actions name only the run's folder, which the job's id gives.
        for name in names:
            if Path(name).is_absolute():
                fields["upload"] = "/".join(Path(name).parts[-2:])
            else:
                fields["tasks"].append(name)
    for name, values in flags.items():
        text = ",".join(values)
        match name:
            case "out":
                pass  # It is the console's own results folder.
            case "task":
                fields["tasks"] = values
            case "tasks_from":
                fields[name] = Path(text).name
            case "prompt" | "start_url":
                fields[name] = text
            case "config":
                fields["agents_file"] = text
            case "errors":
                fields["only_errors"] = True
            case "rejudge_errors" | "rejudge_all":
                fields["again"] = name.removeprefix("rejudge_")
            case "rubrics":
                fields[name] = text.split(",")
            case "all_tasks":
                fields[name] = True
            case "seed":
                # Without a comma, one seed would be read as a count.
                fields["settings"]["seeds"] = text if len(values) > 1 else f"{text},"
            case "no_screenshots":
                fields["settings"]["screenshots"] = False
            case _:
                fields["settings"][name] = text if values else True
    return JobRequest(**fields)


def _split(words: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """Returns the words before the first flag, and each flag's values. A switch has none."""
    names: list[str] = []
    flags: dict[str, list[str]] = {}
    values = names
    for word in words:
        if not word.startswith("--"):
            values.append(word)
            continue
        # That release wrote a value that starts with a dash as --flag=value.
        flag, _, value = word.removeprefix("--").partition("=")
        values = flags.setdefault(flag.replace("-", "_"), [])
        if value:
            values.append(value)
    return names, flags
