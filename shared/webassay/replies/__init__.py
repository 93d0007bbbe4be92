"""Finds the calls in an agent's reply, and tells them from its reasoning."""

import builtins
import json
import re
from dataclasses import dataclass, replace

from webassay.actions import ALIASES, SIGNATURES
from webassay.calls import Call, Shape, read_call
from webassay.errors import NoAction
from webassay.protocol import Usage
from webassay.replies.json_forms import calls_in, names_an_action, notes_in
from webassay.replies.nested_tags import read_nested_tags
from webassay.text import nests_too_deep

MAX_REPLY_CHARACTERS = 200_000
_MAX_FALSE_STARTS = 100
_MAX_CALLS_IN_A_ROW = 200
_HOW_TO_REPLY = "End your reply with one call in a fence, such as ```click('12')```."
_PYTHONS_OWN = frozenset(dir(builtins)) - {"type"}

THINK_TAG = re.compile(r"<(?P<ends_thinking>/)?(?:seed:)?think(?:ing)?>")
_THINK_END = re.compile(r"</(?:seed:)?think(?:ing)?>")

# An action opens a line, a fence or a tag, and is the last thing before one closes.
_MARKED = r"```(?:[\w+-]{1,20}+(?=\s))?\s*+|<(?:action|json)>\s*+|(?P<tool_call><tool_call>\s*+)"
_LABEL = r"(?:\*\*)?(?:Next |Final )?(?i:action)(?:\*\*)?:(?:\*\*)?[ \t]*+"
_LINE = rf"(?:^|(?<=think>)|(?<=thinking>))[ \t]*+(?P<label>{_LABEL})?`?[ \t]*+"
_START = r"[A-Za-z_]\w*+\(|\{|\[\s*+[{\"]|<function="
_LANDMARK = re.compile(
    rf"(?:(?P<marked>{_MARKED})|{_LINE})(?={_START})|(?P<think_tag>{THINK_TAG.pattern})",
    re.MULTILINE,
)
_CLOSER = re.compile(
    r";?(?:[ \t]*+#[^\n`]*+)?\s*+(?:```|</(?:action|json|tool_call)>|`?\s*+(?:\Z|<think))"
)
_END_OF_BLOCK = re.compile(r"```|</(?:action|json|tool_call)>|\Z")
_BETWEEN_CALLS = re.compile(rf"[;,]?(?:\s++|#[^\n]*+)*+(?:{_LABEL})?")
_BETWEEN_BLOCKS = re.compile(r"(?:[\s;]|```|</(?:action|json)>)*+")
_USAGE = re.compile(r"(\w++)\(([\w, ]*+)\)")
_CALL_HEAD = re.compile(r"([A-Za-z_]\w*+)\(")
_MARKUP = re.compile(rf"```[\w+-]*+\s*+\Z|</?(?:action|json)>|{THINK_TAG.pattern}")


@dataclass(frozen=True)
class ParsedReply:
    """The parts of an agent's reply. Without calls, `problem` tells the agent what was wrong."""

    calls: tuple[Call, ...] = ()
    problem: str = ""
    reasoning: str = ""
    usage: Usage | None = None

    @property
    def call(self) -> Call | None:
        """The reply's only call, unless that is a CLA object or the like."""
        is_plain = len(self.calls) == 1 and self.calls[0].shape is not Shape.TYPED
        return self.calls[0] if is_plain else None


@dataclass(frozen=True)
class _Candidate:
    """A place in a reply that holds calls, or that was meant to."""

    start: int
    reply: ParsedReply
    is_real: bool
    """False for what may be only quoted code, such as `print('x')`."""
    is_tool_call: bool
    follows_another: bool
    """Whether only markup stands between it and the calls before it."""


def read_reply(text: str, max_batch: int = 1) -> ParsedReply:
    """Parses a reply in any of the protocol's forms. It never raises."""
    if len(text) > MAX_REPLY_CHARACTERS:
        return ParsedReply(problem=f"The reply is over {MAX_REPLY_CHARACTERS} characters long.")
    reply = _read(text, may_be_a_batch=max_batch > 1)
    if len(reply.calls) <= max_batch:
        return reply
    allowed = "one action" if max_batch == 1 else f"at most {max_batch} actions"
    problem = f"Send {allowed} a step; this reply has {len(reply.calls)}. None was carried out."
    return replace(reply, calls=(), problem=problem)


def split_thinking(text: str) -> tuple[str, str]:
    """Returns what a text begins by thinking, in tags, and the rest of it."""
    ends = list(_THINK_END.finditer(text))
    if ends:
        return _MARKUP.sub("", text[: ends[-1].start()]).strip(), text[ends[-1].end() :].strip()
    if THINK_TAG.match(text.lstrip()):
        return _MARKUP.sub("", text).strip(), ""
    return "", text


def _read(text: str, *, may_be_a_batch: bool = False) -> ParsedReply:
    found, problem = _find_candidates(text)
    if not found:
        return ParsedReply(problem=f"{problem} {_HOW_TO_REPLY}", reasoning=text.strip())
    # Reasoning may quote code or earlier actions, so the last real action is the one meant.
    *earlier, chosen = [each for each in found if each.is_real] or found
    if chosen.is_tool_call:  # These tags are never a draft, so all of them are meant.
        chosen = _joined([each for each in found if each.is_tool_call])
    while may_be_a_batch and earlier and chosen.follows_another and not chosen.is_tool_call:
        chosen = _joined([earlier.pop(), chosen])
    reasoning = chosen.reply.reasoning or _MARKUP.sub("", text[: chosen.start]).strip()
    return replace(chosen.reply, reasoning=reasoning)


def _joined(candidates: list[_Candidate]) -> _Candidate:
    if broken := next((each for each in candidates if not each.reply.calls), None):
        return broken
    calls = tuple(call for each in candidates for call in each.reply.calls)
    return replace(candidates[0], reply=replace(candidates[0].reply, calls=calls))


def _find_candidates(text: str) -> tuple[list[_Candidate], str]:
    """Returns the candidates outside think tags, and what to say if there are none.

    It goes from left to right, so that a tag inside a call's argument stays part of that argument.
    """
    found: list[_Candidate] = []
    problem = "The reply holds no action."
    position = false_starts = 0
    end_of_last_block = None
    last_end = max((end.end() for end in _THINK_END.finditer(text)), default=0)
    while landmark := _LANDMARK.search(text, position):
        position = landmark.end()
        if landmark["think_tag"]:
            problem = "The reply holds no action outside its think tags."
            if landmark["ends_thinking"]:  # Some servers put the opening tag in the prompt.
                found.clear()
            elif position < last_end and (end := _THINK_END.search(text, position)):
                position = end.end()
            elif _begins_a_line(text, landmark.start()):  # Otherwise a sentence only mentions it.
                return found, "The reply's think tag is never closed, so it holds no action."
            continue
        is_tool_call = bool(landmark["tool_call"])
        is_announced = is_tool_call or bool(landmark["label"])
        follows_another = end_of_last_block is not None and bool(
            _BETWEEN_BLOCKS.fullmatch(text, end_of_last_block, landmark.start())
        )
        end_of_last_block = None
        try:
            reply, end_of_calls = _read_calls(text, position)
            is_closed = _CLOSER.match(text, end_of_calls)
            if is_tool_call and not is_closed:
                raise NoAction("Expected </tool_call> after the call.")
        except NoAction as error:
            problem = f"The action could not be read. {error}"
            # Neither an earlier draft nor the rest of its block may run in a broken action's place.
            if is_announced or (landmark["marked"] and _starts_an_action(text, position)):
                broken = ParsedReply(problem=f"{problem} {_HOW_TO_REPLY}")
                found.append(_Candidate(landmark.start(), broken, True, is_tool_call, False))
                if landmark["marked"] and (block_end := _END_OF_BLOCK.search(text, position)):
                    position = block_end.end() - 1
                    end_of_last_block = block_end.end()
            position += 1
            false_starts += 1
            if false_starts == _MAX_FALSE_STARTS:
                return [], problem
            continue
        if is_closed:  # Otherwise it is part of a sentence.
            is_real = (
                is_announced or _is_real(reply) or names_an_action(text[position:end_of_calls])
            )
            found.append(
                _Candidate(landmark.start(), reply, is_real, is_tool_call, follows_another)
            )
            end_of_last_block = end_of_calls if is_real else None
        position = end_of_calls
    return found, problem


def _is_action(name: str) -> bool:
    return name in SIGNATURES or name in ALIASES


def _begins_a_line(text: str, start: int) -> bool:
    return not text[max(start - 100, 0) : start].rpartition("\n")[2].strip()


def _starts_an_action(text: str, start: int) -> bool:
    """Returns whether what cannot be read was meant as an action. `fill(bid, value)` is not."""
    usage = _USAGE.match(text, start)
    if usage and usage[1] in SIGNATURES:
        return not set(usage[2].replace(",", " ").split()) <= set(SIGNATURES[usage[1]].parameters)
    if head := _CALL_HEAD.match(text, start):
        return _is_action(head[1])
    return names_an_action(text[start : start + 300])


def _is_real(reply: ParsedReply) -> bool:
    """A model family's own calls have names that are not known here, and only keywords."""
    return any(
        _is_action(call.name)
        or call.shape
        or (call.kwargs and not call.args and call.name not in _PYTHONS_OWN)
        for call in reply.calls
    )


def _read_calls(text: str, start: int) -> tuple[ParsedReply, int]:
    """Returns the calls that follow one another from `start`, and where they end."""
    reply, end = _read_one(text, start)
    calls = list(reply.calls)
    while gap := _BETWEEN_CALLS.match(text, end):
        if not (
            _CALL_HEAD.match(text, gap.end()) or text.startswith(("{", "<function="), gap.end())
        ):
            break
        following, end = _read_one(text, gap.end())
        if not following.calls:
            raise NoAction(following.problem)
        calls += following.calls
        if len(calls) > _MAX_CALLS_IN_A_ROW:
            raise NoAction(f"It has over {_MAX_CALLS_IN_A_ROW} calls in a row.")
    return (replace(reply, calls=tuple(calls)) if reply.calls else reply), end


def _read_one(text: str, start: int) -> tuple[ParsedReply, int]:
    """Returns what the call or the JSON value at `start` holds, and where it ends."""
    if text[start] not in "{[":
        call, end = read_nested_tags(text, start) if text[start] == "<" else read_call(text, start)
        return ParsedReply((call,)), end
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        raise NoAction(f"Its JSON is broken: {error}.") from None
    if nests_too_deep(text[start:end]):
        raise NoAction("Its JSON nests too deep.")
    thoughts = []

    def read_text(written: str) -> list[Call]:
        inner = _read(written)
        thoughts.append(inner.reasoning)
        if not inner.calls:
            raise NoAction(inner.problem)
        return list(inner.calls)

    try:
        reply = ParsedReply(tuple(calls_in(value, read_text)))
    except NoAction as error:
        reply = ParsedReply(problem=str(error))
    reasoning, usage = notes_in(value)
    return replace(reply, reasoning=reasoning or "".join(thoughts[:1]), usage=usage), end
