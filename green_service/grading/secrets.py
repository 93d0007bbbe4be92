"""Says which values of the variables in a task's back-end checks are secret."""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

from green_service.grading.checks.back_end import Http, Sql, back_end_checks
from green_service.grading.hidden_text import literal_texts
from green_service.records.access import expanded, variables_in
from green_service.records.task import Task
from webassay.redaction import Redactor

_PLACE = re.compile(r"^\$\{\w+\}|^https?://[^/?@]*(?=[/?]|$)")
"""The start of an address, which says where the API is. The agent's pages may be there too."""


def api_secrets(task: Task, environ: Mapping[str, str]) -> set[str]:
    """Returns the values that a task's `http` checks send from variables, less the API's place."""
    secrets: set[str] = set()
    for check in back_end_checks(task):
        if isinstance(check, Http) and check.variables <= environ.keys():
            names = variables_in([_PLACE.sub("", check.url), check.headers, check.body])
            secrets |= {environ[name] for name in names}
            if check.url.startswith("${"):
                first = check.url[: check.url.index("}") + 1]
                secrets |= _credentials_in(expanded(first, environ))
    return _less_those_expected(secrets, task)


def database_secrets(check: Sql, task: Task, environ: Mapping[str, str]) -> set[str]:
    """Returns what the address of a check's database must not give away."""
    if not check.variables or not check.variables <= environ.keys():
        return set()
    url = expanded(check.url, environ)
    passwords = re.findall(r"(?::|password=)\$\{(\w+)\}(?=@|&|$)", check.url)
    secrets = {url, *_credentials_in(url, only="password"), *(environ[name] for name in passwords)}
    return _less_those_expected(secrets, task)


def redactor_for(task: Task, environ: Mapping[str, str]) -> Redactor:
    """Returns a redactor for all the secrets of a task and of its checks."""
    secrets = api_secrets(task, environ)
    for check in back_end_checks(task):
        if isinstance(check, Sql):
            secrets |= database_secrets(check, task, environ)
    if task.access and task.access.variables <= environ.keys():
        secrets |= task.access.variable_secrets(environ)
        secrets |= {secret.value for secret in task.access.secrets}
    return Redactor([], tokens=secrets)


def _less_those_expected(secrets: set[str], task: Task) -> set[str]:
    """Leaves out the values that a check looks for, as `test` is in `test@example.com`.

    The stored task shows such a text anyway, and hiding it would turn the check's verdict.
    """
    expected = "\n".join(literal_texts(task.all_checks)).casefold()
    return {secret for secret in secrets if secret.casefold() not in expected}


def _credentials_in(url: str, only: str | None = None) -> set[str]:
    """Returns an address's password, and the values in its query: all, or the one of that name."""
    with suppress(ValueError):
        parts = urlsplit(url)
        values = {value for name, value in parse_qsl(parts.query) if only in (None, name)}
        return (values | {parts.password or "", unquote(parts.password or "")}) - {""}
    return set()
