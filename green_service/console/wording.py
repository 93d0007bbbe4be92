"""Puts a command's message into the console's words, with a field's label for each flag."""

import re

from green_service.runs.settings import SETTINGS

_LABELS = {setting.flag: setting.about.label for setting in SETTINGS.values()} | {
    "--agent": "Agent address",
    "--agent-token": "The agent's token",
    "WEBASSAY_JUDGE_API_KEY": SETTINGS["judge_api_key"].about.label,
    "OPENAI_API_KEY": "API key",
}
_COMMAND = r"\bwebassay [a-z]+\b[^`\n]*?(?:`|\. |$)"
_FLAG = r"(?<![\w'\"/=-])--[a-z-]+"
_FLAG_AFTER_ITS_KEY = r"\b[a-z_]+ \((?P<bracketed>--[a-z-]+)\)"
_VARIABLE_TO_SET = r"(?<=Set )[A-Z_]+"
_NAMES = re.compile(f"{_COMMAND}|{_FLAG_AFTER_ITS_KEY}|{_FLAG}|{_VARIABLE_TO_SET}", re.MULTILINE)


def in_console_words(message: str) -> str:
    """Returns the message with each setting called what its field is called.

    A command that the message offers stays whole, and so does a flag that has no field.
    """

    def label(found: re.Match[str]) -> str:
        name = found["bracketed"] or found[0]
        return f"“{_LABELS[name]}”" if name in _LABELS else found[0]

    return _NAMES.sub(label, message)
