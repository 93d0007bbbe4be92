"""Reads a JSON, JSON Lines, YAML or TOML file, however it was saved."""

import codecs
import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from webassay.errors import InputError
from webassay.text import MAX_NESTING, load_json

MAX_FILE_BYTES = 64_000_000
MAX_VALUES = 5_000_000
"""Counted with YAML's aliases expanded."""

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNUSUAL_SPACE = re.compile(
    r"""[ \t-]*+(?:"?[\w.-]++"? *+[:=]?)?[\u00a0\u2000-\u200b\u202f\u3000]"""
)


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Reads `no`, `007`, `1.10`, `12:30` and dates as the text that they are written as."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"the key {key.value[:80]!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _plain_value(_: yaml.SafeLoader, node: yaml.ScalarNode) -> Any:
    """Returns a boolean or a number only if JSON would write it the same way, and else the text."""
    with suppress(ValueError):
        value = json.loads(node.value.lower())
        if json.dumps(value) == node.value.lower():
            return value
    return node.value


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _plain_value)


def read_text(path: Path) -> str:
    """Returns a file's text, with Unix line ends. Raises InputError, which names the cause."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES} bytes.")
    encoding = next((name for bom, name in _BOMS.items() if content.startswith(bom)), "utf-8-sig")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save the file as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_document(path: Path) -> Any:
    """Returns a file's parsed content, in the syntax that its suffix names. Raises InputError."""
    text = read_text(path)
    suffix = path.suffix.lower()
    if not text.strip():
        raise InputError(f"{path} is empty.")
    try:
        if suffix == ".toml":
            return tomllib.loads(text)
        if suffix in (".json", ".jsonl", ".ndjson"):
            return _json_or_lines(text)
        return parse_yaml(text)
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"this is not valid YAML: {error.problem}."
        if re.search(r"(?m)^ *\t|^```", text):
            problem += " Indent with spaces, and leave out code fences."
        if re.search(r"(?m)(?:[:-]) \{\{", text):
            problem += " Put quotes round a value that starts with {{."
        raise InputError(f"{path}, line {line}: {problem}{spacing_hint(text)}") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: this is not valid JSON: {error.msg}. "
            f"JSON allows no comment, code fence or trailing comma.{spacing_hint(text)}"
        ) from None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read: {error}.{spacing_hint(text)}") from None


def spacing_hint(text: str) -> str:
    """Returns a sentence for an error, if an unusual space stands where the syntax needs a plain one."""
    for number, line in enumerate(text.split("\n"), start=1):
        if _UNUSUAL_SPACE.match(line):
            return (
                f" Line {number} has a no-break space, or another unusual one, in its indent or "
                "beside a key. Replace it with a plain space."
            )
    return ""


def _json_or_lines(text: str) -> Any:
    try:
        return load_json(text)
    except json.JSONDecodeError:
        # Each line of JSON Lines is a whole value. If the first is not, this raises the same error.
        json.JSONDecoder().raw_decode(text, len(text) - len(text.lstrip()))
    values = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            if line.strip():
                values.append(load_json(line))
        except ValueError as error:
            raise ValueError(f"read as JSON Lines, line {number} is not valid: {error}") from None
    return values


def parse_yaml(text: str) -> Any:
    """Returns the value of YAML text. Raises yaml.YAMLError, or ValueError beyond the limits."""
    _check_yaml_size(text)
    documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    return documents[0] if len(documents) == 1 else documents


def _check_yaml_size(text: str) -> None:
    """Raises ValueError for YAML that is too deep or too large, before anything is built."""
    extents: dict[str | None, tuple[float, int]] = {}  # an anchor's number of values, and its depth
    open_nodes: list[tuple[str | None, float]] = []
    depths = [0]  # for each open node, the depth of its deepest child so far
    values = 0.0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, values))
            depths.append(0)
            extents[event.anchor] = float("inf"), 0  # until it closes, an alias to it is a cycle
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            depth = depths.pop() + 1
            extents[anchor] = values - before, depth
            depths[-1] = max(depths[-1], depth)
        elif isinstance(event, yaml.AliasEvent):
            size, depth = extents.get(event.anchor, (1, 0))
            values += size
            depths[-1] = max(depths[-1], depth)
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100
            extents[event.anchor] = size, 0
            values += size
        if len(open_nodes) + depths[-1] > MAX_NESTING:
            raise ValueError(f"it nests more than {MAX_NESTING} levels deep")
        if values > MAX_VALUES:
            raise ValueError(f"with its aliases expanded, it holds over {MAX_VALUES} values")
