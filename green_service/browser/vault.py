"""A task's secrets: put into what the agent types, and taken out of all that leaves the worker."""

import base64
import html
import json
import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, urlsplit

from pydantic import BaseModel

from green_service.browser.cdp import CdpError
from green_service.browser.scripts import script
from green_service.browser.tab import Tab
from green_service.records.access import Access

_HIDDEN = "[secret]"
# Hiding shorter values would garble ordinary text, and so give them away.
_SHORTEST_SECRET = 4
_SHORTEST_TOKEN = 12


class Vault:
    def __init__(self, access: Access | None, storage_state: str | None) -> None:
        given = access or Access()
        self.access = given.resolved(os.environ)
        self.headers = dict(self.access.headers)
        secrets = dict.fromkeys(given.variable_secrets(os.environ), _HIDDEN)
        if auth := self.access.basic_auth:
            encoded = base64.b64encode(f"{auth.username}:{auth.password}".encode()).decode()
            self.headers["Authorization"] = f"Basic {encoded}"
            secrets |= {auth.password: _HIDDEN, encoded: _HIDDEN}
        tokens = [*self.access.headers.values(), *_stored_values(storage_state)]
        secrets |= {token: _HIDDEN for token in tokens if len(token) >= _SHORTEST_TOKEN}
        secrets |= {secret.value: secret.placeholder for secret in self.access.secrets}
        self._values = [value for value in secrets if len(value) >= _SHORTEST_SECRET]
        self._stand_ins = {
            form.lower(): secrets[value] for value in self._values for form in _written_forms(value)
        }
        forms = sorted(self._stand_ins, key=len, reverse=True)
        self._pattern = (
            re.compile("|".join(map(re.escape, forms)), re.IGNORECASE) if forms else None
        )

    @property
    def hides_something(self) -> bool:
        return bool(self._values or self.headers or self.access.secrets)

    def reveal(self, text: str, url: str) -> str:
        """The text with the placeholders that are meant for that page filled in."""
        host = urlsplit(url).hostname or ""
        values = {
            secret.placeholder: secret.value
            for secret in self.access.secrets
            if any(fnmatchcase(host, pattern) for pattern in secret.hosts)
        }
        names = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
        # browser-use, which HUD's tasks were written for, puts a placeholder in <secret> tags.
        pattern = f"(?:<secret>)?({names})(?:</secret>)?"
        return re.sub(pattern, lambda found: values[found[1]], text) if values else text

    def conceal(self, value: Any) -> Any:
        """A copy of any record with each secret replaced."""
        if self._pattern is None:
            return value
        match value:
            case str() if type(value) is str:
                return self._pattern.sub(
                    lambda s: self._stand_ins.get(s[0].lower(), _HIDDEN), value
                )
            case bytes() if not value.startswith((b"\x89PNG", b"PK", b"%PDF")):
                text = self.conceal(value.decode(errors="surrogateescape"))
                return text.encode(errors="surrogateescape")
            case list():
                return [self.conceal(item) for item in value]
            case dict():
                return {key: self.conceal(item) for key, item in value.items()}
            case BaseModel():
                return value.model_copy(update=self.conceal(dict(value)))
        return value

    def mask(self, tab: Tab, page_text: str) -> None:
        """Keeps the secrets that a page shows out of its screenshot."""
        if not (self._pattern and self._pattern.search(page_text)):
            return
        expression = f"({script('mask')})({json.dumps(self._values)})"
        frames = [tab.send("Page.getFrameTree")["frameTree"]]
        for frame in frames:
            frames += frame.get("childFrames", [])
            with suppress(CdpError):
                where = {"frameId": frame["frame"]["id"], "worldName": "webassay"}
                world = tab.send("Page.createIsolatedWorld", where)["executionContextId"]
                tab.send("Runtime.evaluate", {"expression": expression, "contextId": world})


def _written_forms(value: str) -> set[str]:
    """As a tree, HTML, JSON or an address would show it."""
    in_forms = quote_plus(value, safe="*").replace("~", "%7E")
    escaped = {
        html.escape(value),
        html.escape(value, quote=False),
        html.escape(value).replace("&#x27;", "'"),
    }
    quoted = {repr(value)[1:-1], repr(f'"{value}')[2:-1], json.dumps(value)[1:-1]}
    return (
        {value, quote(value), quote(value, safe=""), quote(value, safe="!'()*"), in_forms}
        | escaped
        | quoted
    )


def _stored_values(storage_state: str | None) -> list[str]:
    state = json.loads(Path(storage_state).read_bytes()) if storage_state else {}
    stored = [item for origin in state.get("origins", []) for item in origin["localStorage"]]
    return [item["value"] for item in state.get("cookies", []) + stored]
