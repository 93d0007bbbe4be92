"""The step protocol as A2A parts."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from a2a.types import Part
from google.protobuf.json_format import MessageToDict, ParseDict
from pydantic import ValidationError

from webassay.errors import InputError, explain
from webassay.protocol import PROTOCOL, Observation, goal_image_name
from webassay.text import load_json

STOP_RUN_KEY = "webassay_stop_run"
"""Set in the metadata of a failed task's status message: no further episode can succeed."""

MAX_MESSAGE_BYTES = 8_000_000
_ENVELOPE_BYTES = 20_000
_ATTACHED = "attachments/"
_FILES = {
    "screenshot": ("screenshot.png", "image/png"),
    "som": ("som.png", "image/png"),
    "raw": ("raw.json", "application/json"),
}


def data_part(data: dict[str, Any]) -> Part:
    return ParseDict({"data": data}, Part())


def encode_step(observation: Observation, text: str) -> list[Part]:
    """A text part, a data part, and each file that fits within MAX_MESSAGE_BYTES."""
    data = observation.model_dump(mode="json")
    room = MAX_MESSAGE_BYTES - _ENVELOPE_BYTES - len(json.dumps([text, data]))
    files = []
    goal = [(goal_image_name(n), "image/png", png) for n, png in enumerate(observation.goal_images)]
    page = [(name, kind, getattr(observation, field)) for field, (name, kind) in _FILES.items()]
    for name, media_type, content in goal + page:
        if content:
            encoded_size = len(content) * 4 // 3
            if encoded_size > room:
                text = f"[cut: {name} is too large for one message and was left out]\n{text}"
                continue
            room -= encoded_size
            files.append(Part(raw=content, filename=name, media_type=media_type))
    files += [Part(raw=body, filename=_ATTACHED + name) for name, body in observation.files.items()]
    return [Part(text=text), data_part(data), *files]


def decode_step(parts: Sequence[Part]) -> Observation:
    """The observation in a message. Its fields may also come as JSON text, for use with curl."""
    fields = next((found for found in json_objects(parts) if "goal" in found), None)
    if fields is None:
        raise InputError(
            f"This agent answers {PROTOCOL} step messages. Send a data part, or JSON text, such as "
            '{"goal": "Click the button.", "axtree_txt": "[12] button \'OK\'"}.'
        )
    contents = {part.filename: part.raw for part in parts if part.raw}
    files = {field: contents.get(name) for field, (name, _) in _FILES.items()}
    attached = {
        part.filename.removeprefix(_ATTACHED): part.raw
        for part in parts
        if part.filename.startswith(_ATTACHED)
    }
    names = map(goal_image_name, range(len(contents)))
    pictures = [contents[name] for name in names if name in contents]
    try:
        return Observation.model_validate(
            fields | files | {"files": attached, "goal_images": pictures}
        )
    except ValidationError as error:
        raise InputError(f"The step message is not valid. {explain(error)}") from None


def json_objects(parts: Iterable[Part]) -> Iterable[dict[str, Any]]:
    """The JSON objects that came as data parts or as whole text parts."""
    for part in parts:
        if not (text := part_text(part).lstrip()).startswith("{"):
            continue
        try:
            value = load_json(text)
        except ValueError:
            continue
        if isinstance(value, dict):
            yield value


def part_text(part: Part) -> str:
    """A text part's text, a data part as JSON, and nothing for a file."""
    if part.HasField("data"):
        return json.dumps(MessageToDict(part.data), ensure_ascii=False)
    return part.text
