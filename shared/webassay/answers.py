"""Turns what an agent's Python code returns into the text of a reply.

A function agent and an agent under `serve_agent` both go through it, so they may return the same.
"""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from webassay.protocol import Reply
from webassay.text import encodable

Action = str | dict[str, Any] | BaseModel
"""A call such as `click('12')`, or a CLA action such as `{"type": "type", "text": "hi"}`."""
Answer = Action | Reply | Sequence[Action]
"""What an agent may return at one step. Several actions go in a list or a tuple."""


def reply_parts(answer: object) -> list[str]:
    """Returns the text of each part in which an answer is sent. Raises TypeError or ValueError."""
    if isinstance(answer, Reply):
        texts = {"action": encodable(answer.action), "reasoning": encodable(answer.reasoning)}
        return answer.model_copy(update=texts).as_texts()
    if isinstance(answer, list | tuple):
        return [json.dumps([reply_text(action) for action in answer])]
    return [reply_text(answer)]


def reply_text(action: object) -> str:
    """Returns one action as text. Raises TypeError or ValueError."""
    if isinstance(action, BaseModel):
        action = action.model_dump(mode="json", exclude_none=True)
    if not isinstance(action, str | dict):
        raise TypeError(
            "An action is a string such as \"click('12')\", or a CLA action such as "
            f"{{'type': 'type', 'text': 'hi'}}, and not {type(action).__name__}."
        )
    return action if isinstance(action, str) else json.dumps(action)
