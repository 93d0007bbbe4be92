"""Starts the command once for each episode. Nothing that green sends ever reaches a shell."""

import asyncio
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from webassay.calls import Call
from webassay.clock import running_timeout
from webassay.errors import InputError
from webassay.policies import format_policy_context
from webassay.prompt import drive_text
from webassay.protocol import Observation, Reply, Usage
from webassay.redaction import Redactor

MAX_AT_ONCE = 64
_ANSWER_BYTES = 50_000
_LOG_BYTES = 99_000
_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL")


class CommandAgent:
    """One object serves every episode."""

    def __init__(
        self, words: list[str], labels: Mapping[str, str], environ: Mapping[str, str]
    ) -> None:
        self._words, self._labels = words, labels
        self._environ = {k: v for k, v in environ.items() if not k.startswith("WEBASSAY_")}
        guessed = [value for name, value in environ.items() if _SECRET.search(name.upper())]
        # These are only guessed to be secrets, so a short value, such as `true`, is left alone.
        self._redactor = Redactor([], tokens=[value for value in guessed if len(value) >= 8])
        self._turns = asyncio.Semaphore(MAX_AT_ONCE)

    async def act(self, observation: Observation) -> Reply:
        if not re.fullmatch(r"(wss?|https?)://[\w.:/\[\]%@~=-]+", observation.cdp_url or ""):
            raise InputError(
                "This agent drives the browser itself, and needs a cdp_url. Use --drive."
            )
        async with self._turns:
            with TemporaryDirectory(prefix="agent-", ignore_cleanup_errors=True) as home:
                return await self._run(observation, Path(home))

    async def _run(self, observation: Observation, home: Path) -> Reply:
        (work := home / "work").mkdir()
        for name, content in observation.files.items():
            (work / re.sub(r"[/\0]|^\.*$", "_", name)).write_bytes(content)
        (home / "prompt").write_text(drive_text(observation), "utf-8")
        values = {**self._labels, "cdp_url": observation.cdp_url or "", "workdir": str(work)}
        variables = values | {
            "goal": observation.goal,
            "policies": format_policy_context(observation.policies, can_ask=False),
            "usage_file": str(home / "usage"),
        }
        # Never the goal: an argument could be read as an option, or be handed to a shell.
        words = [
            re.sub(r"{(\w+)}", lambda found: values.get(found[1], found[0]), w) for w in self._words
        ]
        with (home / "prompt").open("rb") as prompt:
            keeper = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", f"{__package__}.keeper", *words),
                stdin=prompt,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                cwd=work,
                env=self._environ
                | {f"WEBASSAY_{k.upper()}": v.replace("\0", "") for k, v in variables.items()},
                start_new_session=True,
            )
        reading = asyncio.gather(
            _tail(keeper.stdout, _ANSWER_BYTES), _tail(keeper.stderr, _LOG_BYTES)
        )
        seconds, error = observation.seconds or 1800, ""
        try:
            async with running_timeout(seconds):
                await keeper.wait()
        except TimeoutError:
            error = f"The command was killed at its deadline, after {seconds:g} s."
        finally:
            with suppress(ProcessLookupError):
                keeper.terminate()
            await keeper.wait()
        answer, log = map(self._scrubbed, await reading)
        if keeper.returncode and not error:
            last = "".join((log or answer).splitlines()[-1:])[:500]
            error = f"The command ended with status {keeper.returncode}. {last}".strip()
        action = (
            answer if answer.startswith("report_infeasible(") else str(Call("finish", [answer]))
        )
        return Reply(
            action=action, reasoning=log, usage=_usage(home / "usage"), error=error or None
        )

    def _scrubbed(self, output: bytes) -> str:
        text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output.decode(errors="replace"))
        return self._redactor.hide(text).strip()


async def _tail(stream: asyncio.StreamReader | None, most: int) -> bytes:
    kept = b""
    while stream and (chunk := await stream.read(2**16)):
        kept = (kept + chunk)[-most:]
    return kept


def _usage(file: Path) -> Usage | None:
    try:
        with file.open("rb") as opened:
            return Usage.model_validate_json(opened.read(10_000))
    except OSError:
        return None
    except ValidationError:
        return Usage(dropped=["usage"])
