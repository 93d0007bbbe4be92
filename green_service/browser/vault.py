"""Puts a task's secrets into what the agent types, and hides them in all that leaves the worker."""

import base64
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from green_service.browser.engine.cdp import CdpError, Json
from green_service.browser.engine.tab import Tab
from green_service.browser.scripts import script
from green_service.records.access import Access
from webassay.redaction import HIDDEN, Redactor

_SHORTEST_TOKEN = 12
"""A shorter header or session value is more likely a setting, such as `dark`, than a secret."""


class Vault:
    """Holds one episode's secrets.

    `passwords` are hidden but never typed for the agent. `public` is what the task says openly.
    `phrases` are what its checks look for, which hiding a mere piece of a secret must not break.
    """

    def __init__(
        self,
        access: Access | None = None,
        storage_state: str | None = None,
        *,
        passwords: Iterable[str] = (),
        public: str = "",
        phrases: Iterable[str] = (),
    ) -> None:
        given = access or Access()
        self.access = given.resolved(os.environ)
        self.headers = dict(self.access.headers)
        tokens = [*_header_tokens(self.headers), *_stored_values(storage_state)]
        tokens = [token for token in tokens if len(token) >= _SHORTEST_TOKEN]

        secrets = dict.fromkeys([*given.variable_secrets(os.environ), *passwords], HIDDEN)
        if auth := self.access.basic_auth:
            encoded = base64.b64encode(f"{auth.username}:{auth.password}".encode()).decode()
            self.headers["Authorization"] = f"Basic {encoded}"
            secrets |= {auth.password: HIDDEN, encoded: HIDDEN}
        secrets |= {secret.value: secret.placeholder for secret in self.access.secrets}
        self.redactor = Redactor(secrets, tokens=tokens, public=public, phrases=phrases)

    @property
    def hides_something(self) -> bool:
        """Whether the episode has any secret, which a trace or a live picture could show."""
        return bool(self.redactor or self.headers or self.access.secrets)

    def reveal(self, text: str, url: str, escape: Callable[[str], str] = str) -> str:
        """Returns the text with the placeholders that are meant for that page filled in."""
        host = urlsplit(url).hostname or ""
        values = {
            secret.placeholder: escape(secret.value)
            for secret in self.access.secrets
            if any(fnmatchcase(host, pattern) for pattern in secret.hosts)
        }
        names = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
        # browser-use, which HUD's tasks were written for, puts a placeholder in <secret> tags.
        pattern = f"(?:<secret>)?({names})(?:</secret>)?"
        return re.sub(pattern, lambda found: values[found[1]], text) if values else text

    def hide_in_tree(self, axtree: Json) -> set[str]:
        """Hides secrets in an accessibility tree's values, and returns those that the page shows.

        This comes before flattening, which trims, cuts and quotes values in ways of its own.
        """
        shown: set[str] = set()
        if self.redactor:
            for holder in _text_holders(axtree):
                if found := self.redactor.found_in(holder["value"]):
                    shown |= found
                    holder["value"] = self.redactor.hide(holder["value"])
        return shown

    def hide_in_snapshot(self, dom: Json) -> None:
        """Hides secrets in a DOM snapshot, which keeps all of its text in one list."""
        dom["strings"] = self.redactor.hide_in(dom["strings"])

    def mask(self, tab: Tab, shown: set[str]) -> None:
        """Draws dots over the secrets that a page shows, to keep them out of its screenshot."""
        if not shown:
            return
        lines = [line for text in shown for line in text.splitlines() if line.strip()]
        for frame_id in tab.frame_ids():
            with suppress(CdpError):  # The frame went away.
                tab.evaluate_isolated(script("mask"), lines, frame_id)


def _text_holders(axtree: Json) -> Iterator[Json]:
    """Yields each name, value, description and property of the tree that is text."""
    for node in axtree["nodes"]:
        holders = [node[key] for key in ("name", "value", "description") if key in node]
        holders += [entry["value"] for entry in node.get("properties", []) if "value" in entry]
        yield from (holder for holder in holders if isinstance(holder.get("value"), str))


def _header_tokens(headers: dict[str, str]) -> list[str]:
    """Returns each header's value, and its parts: a page may show a token without `Bearer`."""
    parts = [part for value in headers.values() for part in re.split(r"[ ;,=]+", value)]
    return [*headers.values(), *parts]


def _stored_values(storage_state: str | None) -> list[str]:
    """Returns the values of a saved sign-in's cookies and local storage."""
    state = json.loads(Path(storage_state).read_bytes()) if storage_state else {}
    stored = [item for origin in state.get("origins", []) for item in origin["localStorage"]]
    return [item["value"] for item in state.get("cookies", []) + stored]
