"""Puts values into a text so that each stays a value, in whatever language the text is written."""

import glob
import html
import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

import regex

from green_service.net.databases import SQL_TOKEN
from green_service.records.access import variables_in
from webassay.actions import ALIASES, SIGNATURES
from webassay.calls import Call, read_call
from webassay.errors import WebassayError, did_you_mean

PLACEHOLDER = re.compile(r"\{\{\s*([^\W\d][\w -]{0,99}?)\s*\}\}")
_JS_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`""", re.DOTALL)
_JS_TOKEN = re.compile(
    rf"{_JS_STRING.pattern}|//[^\n]*|/\*.*?\*/|(?:^|(?<=[(=,:!&|]))\s*/(?![/*])(?:[^/\\\n]|\\.)+/",
    re.DOTALL,
)
"""A string, a comment or a regular expression in JavaScript."""
_ROW_NAME = re.compile(r"""(['"])(.*?\{\{.*?)\1""")
_NUMBER_OR_BOOLEAN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15})?|true|false|TRUE|FALSE")


class Values:
    """The values for one task. Each method fills in one kind of text, and raises ValueError.

    `from_a_case` names those that are data, and not settings: they can add no part to an address.
    """

    def __init__(self, values: Mapping[str, Any], from_a_case: Collection[str] = ()) -> None:
        self._values = values
        self._from_a_case = from_a_case

    def plain(self, template: str) -> Any:
        """Fills in ordinary text. A placeholder that stands alone keeps its value's type."""
        if whole := PLACEHOLDER.fullmatch(template):
            return self._value(whole)
        return self._fill(template, str)

    def text(self, template: str) -> str:
        """Fills in ordinary text, and always returns text."""
        return self._fill(template, str)

    def name(self, template: str) -> str:
        """Fills in a task's id, which is one line with no slash."""
        return self._fill(template, lambda text: re.sub(r"[/\\]", "-", " ".join(text.split())))

    def address(self, template: str) -> str:
        """Fills in an address. Values at its very start may be an address, or a path, themselves."""

        def encoded(found: re.Match[str]) -> str:
            before = template[: found.start()]
            text = self._as_text(found)
            if not PLACEHOLDER.sub("", before):
                return text
            if "?" in before or ("#" in before and found[1] in self._from_a_case):
                return text if self._is_variable(found) else quote(text, safe="")
            if found[1] not in self._from_a_case:
                return text
            is_in_host = "/" not in before.partition("://")[2] and "://" in before
            return quote(text, safe=":" if is_in_host else "")

        filled = PLACEHOLDER.sub(encoded, template)
        if self._from_a_case and _climbs(filled) and not _climbs(template):
            raise ValueError("a value of . or .. would lead to another path")
        return filled

    def pattern(self, template: str) -> str:
        """Fills in a regular expression."""
        return self._fill(template, regex.escape)

    def glob(self, template: str) -> str:
        """Fills in a glob."""
        return self._fill(template, glob.escape)

    def markup(self, template: str) -> str:
        """Fills in HTML."""
        return self._fill(template, str if PLACEHOLDER.fullmatch(template) else html.escape)

    def selector(self, template: str) -> str:
        """Fills in a CSS or XPath selector."""
        if PLACEHOLDER.fullmatch(template):
            return self.text(template)
        if re.match(r"""text=[^'"/]""", template):  # This form has no escapes, but a pattern has.
            return f"text=/{_with_backslashes(self.text(template.removeprefix('text=')))}/i"
        if not template.startswith(("/", "(", "xpath=")):
            return self._fill(template, _with_backslashes)

        def in_string(string: re.Match[str]) -> str:
            return _xpath_literal(self.text(string[0][1:-1]))

        def on_its_own(found: re.Match[str]) -> str:
            text = self._as_text(found)
            return text if re.fullmatch(r"[\w.-]+", text) else _xpath_literal(text)

        return self._by_token(template, re.compile(r"'[^']*'|\"[^\"]*\""), in_string, on_its_own)

    def locator(self, template: str) -> str:
        """Fills in one of WebArena's locators, which is XPath or JavaScript."""
        return self.selector(template) if template.startswith("//") else self.script(template)

    def script(self, template: str) -> str:
        """Fills in JavaScript. In quotes a value is part of that string, and elsewhere a literal."""

        def in_string(string: re.Match[str]) -> str:
            if string[0].startswith("`") and re.search(r"\$\{[^{}]*\{\{", string[0]):
                raise ValueError("a value cannot stand inside a template string's ${...}")
            return self._fill(string[0], _escaped_for_script)

        def on_its_own(found: re.Match[str]) -> str:
            value = self._typed(found)
            return (
                f'"{_escaped_for_script(value)}"' if isinstance(value, str) else json.dumps(value)
            )

        return self._by_token(template, _JS_TOKEN, in_string, on_its_own)

    def body(self, template: str) -> Any:
        """Fills in a request's body: JSON, a form's fields, or other text."""
        if PLACEHOLDER.fullmatch(template):
            return self.plain(template)
        if template.lstrip().startswith(("{", "[")) and not template.startswith("{{"):
            return self._json(template)
        return self._fill(template, quote_plus if re.match(r"[\w\[\].-]+=", template) else str)

    def query(self, template: str) -> tuple[str, dict[str, Any]]:
        """Returns a SQL query with a parameter in place of each value, and those parameters."""
        params: dict[str, Any] = {}

        def parameter(value: Any) -> str:
            name = f"value_{len(params) + 1}"
            params[name] = value
            return f"(:{name})"

        def quoted(token: re.Match[str]) -> str:
            mark = token[0][0]
            if mark not in "'\"":  # It is a comment.
                return " "
            return parameter(self.text(token[0][1:-1].replace(mark * 2, mark)))

        def on_its_own(found: re.Match[str]) -> str:
            return parameter(self._typed(found))

        return self._by_token(template, SQL_TOKEN, quoted, on_its_own), params

    def reply(self, template: str) -> str:
        """Fills in one of a solution's replies."""
        if PLACEHOLDER.fullmatch(template) or not PLACEHOLDER.search(template):
            return self.text(template)
        if template.lstrip().startswith("{"):
            return self._json(template)
        # A placeholder outside quotes gets some, so that the call can be read.
        readable = self._by_token(
            template.strip(), _JS_STRING, lambda string: string[0], lambda found: repr(found[0])
        )
        try:
            call, _ = read_call(readable)
        except WebassayError as error:
            raise ValueError(str(error)) from None
        signature = SIGNATURES.get(ALIASES.get(call.name, call.name))
        names = [*(signature.parameters if signature else []), *[""] * len(call.args)]
        args = [self._argument(name, value) for name, value in zip(names, call.args, strict=False)]
        kwargs = {name: self._argument(name, value) for name, value in call.kwargs.items()}
        return str(Call(call.name, args, kwargs))

    def refuse_variables(self, template: str) -> None:
        """Raises ValueError if a case would put `${NAME}` into a text where that reads a variable."""
        without_the_case = Values({**self._values, **dict.fromkeys(self._from_a_case, " ")})
        if variables_in(self.text(template)) - variables_in(without_the_case.text(template)):
            raise ValueError("the case's value makes a ${...}, which would read a variable")

    def _argument(self, name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._argument(name, item) for item in value]
        if not isinstance(value, str):
            return value
        if name.endswith("bid"):  # The tree quotes a name as Python does.
            return self._by_token(
                value, _ROW_NAME, lambda quoted: repr(self.text(quoted[2])), self._as_text
            )
        whole = PLACEHOLDER.fullmatch(value)
        if whole and re.fullmatch(r"(\w+_)?[xy]|wait_ms|index|part", name):
            return self._typed(whole)
        return self.address(value) if name == "url" else self.text(value)

    def _json(self, template: str) -> str:
        def in_string(string: re.Match[str]) -> str:
            return self._fill(string[0], lambda text: json.dumps(text)[1:-1])

        return self._by_token(template, _JS_STRING, in_string, lambda f: json.dumps(self._typed(f)))

    def _by_token(
        self,
        template: str,
        token: re.Pattern[str],
        in_token: Callable[[re.Match[str]], str],
        on_its_own: Callable[[re.Match[str]], str],
    ) -> str:
        """Fills in the quoted parts of a text one way, and the placeholders between them another."""
        parts = []
        position = 0
        for found in token.finditer(template):
            parts.append(PLACEHOLDER.sub(on_its_own, template[position : found.start()]))
            parts.append(in_token(found) if PLACEHOLDER.search(found[0]) else found[0])
            position = found.end()
        return "".join([*parts, PLACEHOLDER.sub(on_its_own, template[position:])])

    def _fill(self, template: str, escape: Callable[[str], str]) -> str:
        return PLACEHOLDER.sub(lambda found: escape(self._as_text(found)), template)

    def _is_variable(self, found: re.Match[str]) -> bool:
        return found[1] not in self._from_a_case and bool(variables_in(self._value(found)))

    def _value(self, found: re.Match[str]) -> Any:
        name = found[1]
        if name not in self._values:
            hint = did_you_mean(name, self._values) or " Define it in vars, or in each case."
            raise ValueError(f"no variable is named {name!r}.{hint}")
        if self._values[name] is None:
            raise ValueError(
                f"{name!r} has no value. Give it one in the file, or --var {name}=VALUE"
            )
        return self._values[name]

    def _as_text(self, found: re.Match[str]) -> str:
        value = self._value(found)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def _typed(self, found: re.Match[str]) -> Any:
        """Returns a value for a place outside quotes, where a CSV file's `4` or `TRUE` is no text."""
        value = self._value(found)
        if isinstance(value, str) and _NUMBER_OR_BOOLEAN.fullmatch(value):
            return json.loads(value.lower())
        return value


def _escaped_for_script(text: str) -> str:
    """Returns text that means the same in any JavaScript string or pattern, and is never code."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: _as_code_units(found[0]), text)


def _as_code_units(character: str) -> str:
    return json.dumps(character)[1:-1] if ord(character) > 0xFFFF else f"\\u{ord(character):04x}"


def _with_backslashes(text: str) -> str:
    return re.sub(r"([^\w-])", r"\\\1", text)


def _xpath_literal(text: str) -> str:
    """Returns an XPath expression for a text. XPath has no way to escape a quote."""
    parts = [f"'{part}'" for part in text.split("'")]
    joined = ', "\'", '.join(parts)
    return joined if len(parts) == 1 else f"concat({joined})"


def _climbs(url: str) -> bool:
    return not {".", ".."}.isdisjoint(url.partition("?")[0].split("/"))
