"""Converts an observation to and from the parts of an A2A message."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from a2a.types import Part, TaskState
from google.protobuf.json_format import MessageToDict, ParseDict

from webassay.errors import InputError, validating
from webassay.protocol import PROTOCOL, Observation, goal_image_name, zoom_name
from webassay.text import load_json

STOP_RUN_KEY = "webassay_stop_run"
"""Set in the metadata of a failed task's status message: no further episode can succeed."""

MAX_MESSAGE_BYTES = 8_000_000
MAX_RAW_BYTES = 256_000_000
"""The largest raw page that `serve_agent` takes by default, as measured before packing."""
_PACKED_RAW = "raw.json.gz"
_LEAST_PACKING_RATIO = 4
"""Packed and in base64, a page of links with random addresses shrinks to a fifth."""
_ENVELOPE_BYTES = 20_000
_ATTACHMENT_PREFIX = "attachments/"
_FILES = {
    "screenshot": ("screenshot.png", "image/png"),
    "som": ("som.png", "image/png"),
    "raw": ("raw.json", "application/json"),
}


def data_part(data: dict[str, Any]) -> Part:
    """Returns an A2A part that holds the JSON object."""
    return ParseDict({"data": data}, Part())


def message_limit(max_raw_bytes: int | None) -> int:
    """Returns the size of the largest message for an agent whose card gives this `max_raw_bytes`."""
    return MAX_MESSAGE_BYTES + _room_for_packed_raw(max_raw_bytes)


def _room_for_packed_raw(max_raw_bytes: int | None) -> int:
    return (max_raw_bytes or 0) // _LEAST_PACKING_RATIO


def encode_step(
    observation: Observation, text: str, max_raw_bytes: int | None = None
) -> list[Part]:
    """Returns a text part, a data part, and each file that fits within MAX_MESSAGE_BYTES.

    A raw page that does not fit is packed with gzip, if the agent's card gives `max_raw_bytes`.
    """
    data = observation.model_dump(mode="json")
    room = MAX_MESSAGE_BYTES - _ENVELOPE_BYTES - len(json.dumps([text, data]))
    files = []
    goal = [(goal_image_name(n), "image/png", png) for n, png in enumerate(observation.goal_images)]
    page = [(name, kind, getattr(observation, field)) for field, (name, kind) in _FILES.items()]
    zooms = [(zoom_name(n), "image/png", png) for n, png in enumerate(observation.zooms)]
    for name, media_type, content in goal + page + zooms:
        if not content:
            continue
        if _base64_size(content) <= room:
            room -= _base64_size(content)
            files.append(Part(raw=content, filename=name, media_type=media_type))
        elif name == _FILES["raw"][0] and (packed := _pack(content, max_raw_bytes, room)):
            files.append(packed)
        else:
            text = f"[cut: {name} is too large for one message and was left out]\n{text}"
    files += [
        Part(raw=body, filename=_ATTACHMENT_PREFIX + name)
        for name, body in observation.files.items()
    ]
    return [Part(text=text), data_part(data), *files]


def _base64_size(content: bytes) -> int:
    return len(content) * 4 // 3


def _pack(raw: bytes, max_raw_bytes: int | None, room: int) -> Part | None:
    if max_raw_bytes is None or len(raw) > max_raw_bytes:
        return None
    packed = gzip.compress(raw, compresslevel=1)  # The fastest, since other episodes wait for it.
    if _base64_size(packed) > room + _room_for_packed_raw(max_raw_bytes):
        return None
    return Part(raw=packed, filename=_PACKED_RAW, media_type="application/gzip")


def _unpack(packed: bytes, max_raw_bytes: int) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
            raw = file.read(max_raw_bytes + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{_PACKED_RAW} is not a whole gzip file.") from None
    if len(raw) > max_raw_bytes:
        raise InputError(
            f"{_PACKED_RAW} unpacks to over {max_raw_bytes} bytes, this agent's limit."
        )
    return raw


def decode_step(parts: Sequence[Part], max_raw_bytes: int | None = None) -> Observation:
    """Returns the observation in a message. Raises InputError.

    Its fields may also come as JSON text, for use with curl.
    """
    fields = next((found for found in json_objects(parts) if "goal" in found), None)
    if fields is None:
        raise InputError(
            f"This agent answers {PROTOCOL} step messages. Send a data part, or JSON text, such as "
            '{"goal": "Click the button.", "axtree_txt": "[12] button \'OK\'"}.'
        )
    contents = {part.filename: part.raw for part in parts if part.raw}
    files = {field: contents.get(name) for field, (name, _) in _FILES.items()}
    if max_raw_bytes and _PACKED_RAW in contents:
        files["raw"] = _unpack(contents[_PACKED_RAW], max_raw_bytes)
    attached = {
        part.filename.removeprefix(_ATTACHMENT_PREFIX): part.raw
        for part in parts
        if part.filename.startswith(_ATTACHMENT_PREFIX)
    }
    pictures = {}
    for field, name_of in (("goal_images", goal_image_name), ("zooms", zoom_name)):
        names = map(name_of, range(len(contents)))
        pictures[field] = [contents[name] for name in names if name in contents]
    with validating("The step message is not valid. {problems}"):
        return Observation.model_validate(fields | files | pictures | {"files": attached})


def json_objects(parts: Iterable[Part]) -> Iterable[dict[str, Any]]:
    """Yields the JSON objects that came as data parts or as whole text parts."""
    for part in parts:
        text = part_text(part).lstrip()
        if not text.startswith("{"):
            continue
        try:
            value = load_json(text)
        except ValueError:
            continue
        if isinstance(value, dict):
            yield value


def part_text(part: Part) -> str:
    """Returns a text part's text, a data part as JSON, and nothing for a file."""
    if part.HasField("data"):
        return json.dumps(MessageToDict(part.data), ensure_ascii=False)
    return part.text


def state_name(state: TaskState) -> str:
    """Returns an A2A task's state as a plain word, such as `failed`."""
    return TaskState.Name(state).removeprefix("TASK_STATE_").lower()
