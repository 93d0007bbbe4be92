"""Exports a run as JSON Lines for fine-tuning: what the model was sent, and what it answered."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from green_service.records.episode import Blob, Step
from green_service.reports.exports.exported_run import ExportedRun
from green_service.reports.output import write_file
from green_service.reports.stored_episode import StoredEpisode
from webassay.pictures import data_url, in_base64
from webassay.protocol import MODEL_CALLS_KEY
from webassay.text import encodable, load_json

Json = dict[str, Any]

_STAND_IN = re.compile(r"\[PNG with SHA-256 ([0-9a-f]{64})\]")
_PICTURE_TYPES = ("image_url", "input_image", "image")


def write(run: ExportedRun, output: Path) -> None:
    """Writes a line for each time that the agent was asked."""
    lines = (
        encodable(json.dumps(example, ensure_ascii=False)).encode() + b"\n"
        for episode in run.episodes()
        for example in _examples(run, episode)
    )
    write_file(output, lines)


def _examples(run: ExportedRun, episode: StoredEpisode) -> Iterator[Json]:
    config = run.folder.plan.config
    if config.drive:
        run.note(episode.result, "was driven over CDP, so what its model saw is not on record")
    elif any(step.model_calls for step in episode.steps):
        yield from _from_model_calls(run, episode)
    elif config.mcp:  # A tool's result does not repeat the goal, so the episode stays whole.
        if messages := [message for turn in _turns(run, episode) for message in turn]:
            yield {"messages": messages}
    else:
        yield from ({"messages": turn} for turn in _turns(run, episode))


def _turns(run: ExportedRun, episode: StoredEpisode) -> Iterator[list[Json]]:
    """Yields each message that green sent, with the agent's reply."""
    for before, step in pairwise(episode.steps):
        if not (sent := run.blob(episode, step.sent)):
            continue
        if step.error and run.options.only_passed and not run.folder.plan.config.mcp:
            continue
        content: Any = sent.decode(errors="replace")
        shown: list[Blob | None] = [*episode.steps[0].goal_images]
        if "screenshot" in run.folder.plan.observe:
            shown.append(before.screenshot)
        pngs = [run.blob(episode, blob) for blob in shown] if run.options.images else []
        if pictures := [
            {"type": "image_url", "image_url": {"url": data_url(p)}} for p in pngs if p
        ]:
            content = [{"type": "text", "text": content}, *pictures]
        yield [{"role": "user", "content": content}, {"role": "assistant", "content": _said(step)}]


def _said(step: Step) -> str:
    """Returns the reply. The JSON that carries one with its usage is not what a model should learn."""
    with suppress(ValueError):
        match load_json(step.reply):
            case {"action": str(action), "reasoning": str(reasoning)}:
                fenced = action if "```" in action else f"```\n{action}\n```"
                return f"{reasoning}\n{fenced}".strip()
    return step.reply


def _from_model_calls(run: ExportedRun, episode: StoredEpisode) -> Iterator[Json]:
    """Yields the call that decided each step. One that had to be made again is left out."""
    histories: dict[str, list[Json]] = {}
    for step in episode.steps:
        if not (stored := run.blob(episode, step.model_calls)):
            continue
        try:
            calls = load_json(stored.decode())[MODEL_CALLS_KEY]
            examples = [_example(call["request"], call["response"], histories) for call in calls]
            example = _without_a_correction(examples[0], examples[-1])
        except (ValueError, LookupError, TypeError, AttributeError):
            run.note(episode.result, f"has model calls in an unknown form at step {step.index}")
            continue
        if step.error and run.options.only_passed:
            continue
        yield _with_pictures({key: value for key, value in example.items() if value}, run, episode)


def _without_a_correction(first: Json, last: Json) -> Json:
    """Returns the last call, less an unusable answer and the complaint that followed it."""
    messages = last["messages"]
    roles = [message.get("role") for message in messages]
    was_one_question = [message.get("role") for message in first["messages"]].count("user") == 1
    if was_one_question and roles[:4] == ["system", "user", "assistant", "user"]:
        return last | {"messages": messages[:2] + messages[4:]}
    return last


def _example(request: Json, response: Json, histories: dict[str, list[Json]]) -> Json:
    """Returns a call's messages, in the form of its own API.

    `histories` holds the messages up to each of OpenAI's responses, which a request only names.
    """
    if "choices" in response:
        answer = response["choices"][0]["message"]
        kept = {key: answer[key] for key in ("content", "tool_calls") if answer.get(key)}
        system, messages = None, [*request["messages"], {"role": "assistant"} | kept]
    elif "output" in response:
        earlier = histories.get(request.get("previous_response_id", ""), [])
        system, messages = (
            request.get("instructions"),
            [*earlier, *request["input"], *response["output"]],
        )
        histories[response.get("id") or "?"] = messages
    elif "candidates" in response:
        system = request.get("systemInstruction")
        messages = [*request["contents"], response["candidates"][0]["content"]]
    else:
        system = request.get("system")
        messages = [*request["messages"], {"role": "assistant", "content": response["content"]}]
    if system:
        messages = [{"role": "system", "content": system}, *messages]
    return {"messages": messages, "tools": request.get("tools")}


def _with_pictures(value: Any, run: ExportedRun, episode: StoredEpisode, key: str = "") -> Any:
    """Returns a JSON value with its pictures' bytes put back or, without images, their parts gone."""
    if isinstance(value, dict):
        return {name: _with_pictures(item, run, episode, name) for name, item in value.items()}
    if isinstance(value, list):
        items = [item for item in value if run.options.images or not _is_picture(item)]
        return [_with_pictures(item, run, episode) for item in items]
    stand_in = _STAND_IN.fullmatch(value) if isinstance(value, str) else None
    if not (stand_in and run.options.images):
        return value
    png = run.blob(episode, run.folder.blob_named(stand_in[1], ".png"))
    if png is None:
        return value
    return in_base64(png) if key == "data" else data_url(png)


def _is_picture(part: Any) -> bool:
    return isinstance(part, dict) and (part.get("type") in _PICTURE_TYPES or "inlineData" in part)
