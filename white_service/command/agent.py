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
from webassay.errors import InputError, StopRun
from webassay.policies import format_policy_context
from webassay.prompt import drive_text, mcp_text
from webassay.protocol import Observation, Reply, Usage
from webassay.redaction import Redactor

MAX_AT_ONCE = 64
_ANSWER_BYTES = 50_000
_LOG_BYTES = 99_000
_BROWSER_SECONDS_A_STEP = 120
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL")


class CommandAgent:
    """Runs a command that drives the browser or uses MCP. One object serves every episode."""

    def __init__(
        self, words: list[str], labels: Mapping[str, str], environ: Mapping[str, str]
    ) -> None:
        self._words = words
        self._labels = labels
        self._environ = {k: v for k, v in environ.items() if not k.startswith("WEBASSAY_")}
        guessed = [value for name, value in environ.items() if _SECRET_NAME.search(name.upper())]
        # These are only guessed to be secrets, so a short value, such as `true`, is left alone.
        self._redactor = Redactor([], tokens=[value for value in guessed if len(value) >= 8])
        self._slots = asyncio.Semaphore(MAX_AT_ONCE)

    async def act(self, observation: Observation) -> Reply:
        address = observation.mcp_url or observation.cdp_url or ""
        if not re.fullmatch(r"(wss?|https?)://[\w.:/\[\]%@~=-]+", address):
            failure = StopRun if observation.episode_id and not address else InputError
            raise failure(
                "This agent operates the browser itself, and needs a cdp_url or an mcp_url. "
                "Use --drive or --mcp."
            )
        missing, flag = ("cdp_url", "--drive") if observation.mcp_url else ("mcp_url", "--mcp")
        if any(f"{{{missing}}}" in word for word in self._words):
            raise StopRun(f"The command holds {{{missing}}}, and this run gives none. Use {flag}.")
        async with self._slots:
            with TemporaryDirectory(prefix="agent-", ignore_cleanup_errors=True) as home:
                return await self._run(observation, Path(home))

    async def _start(self, observation: Observation, home: Path) -> asyncio.subprocess.Process:
        """Starts the command in a folder with the attachments, and with the prompt as its input."""
        work = home / "work"
        work.mkdir()
        for name, content in observation.files.items():
            (work / re.sub(r"[/\0]|^\.*$", "_", name)).write_bytes(content)
        uses_mcp = bool(observation.mcp_url)
        prompt_text = mcp_text(observation) if uses_mcp else drive_text(observation)
        (home / "prompt").write_text(prompt_text, "utf-8")
        # The goal is no placeholder: an argument could be read as an option, or reach a shell.
        placeholders = {**self._labels, "workdir": str(work)}
        if observation.mcp_url:
            placeholders["mcp_url"] = observation.mcp_url
        else:
            placeholders["cdp_url"] = observation.cdp_url or ""
        words = [_fill_in(word, placeholders) for word in self._words]
        variables = placeholders | {
            "goal": observation.goal,
            "policies": format_policy_context(observation.policies, can_ask=uses_mcp),
            "usage_file": str(home / "usage"),
        }
        environ = dict(self._environ)
        for name, value in variables.items():
            environ[f"WEBASSAY_{name.upper()}"] = value.replace("\0", "")
        with (home / "prompt").open("rb") as prompt:
            return await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", f"{__package__}.supervisor", *words),
                stdin=prompt,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                cwd=work,
                env=environ,
                start_new_session=True,
            )

    async def _run(self, observation: Observation, home: Path) -> Reply:
        """Runs the command to its end or its deadline. Its output is the answer."""
        supervisor = await self._start(observation, home)
        reading = asyncio.gather(
            _tail(supervisor.stdout, _ANSWER_BYTES), _tail(supervisor.stderr, _LOG_BYTES)
        )
        seconds = observation.seconds or 1800
        if observation.mcp_url:
            # Green keeps the deadline, and leaves the browser's time out. This is for if it dies.
            seconds += _BROWSER_SECONDS_A_STEP * observation.max_steps
        error = None
        try:
            async with running_timeout(seconds):
                await supervisor.wait()
        except TimeoutError:
            error = f"The command was killed at its deadline, after {seconds:g} s."
        finally:
            with suppress(ProcessLookupError):  # It has ended already.
                supervisor.terminate()
            await supervisor.wait()
        answer, log = map(self._clean_output, await reading)
        if supervisor.returncode and not error:
            last = "".join((log or answer).splitlines()[-1:])[:500]
            error = f"The command ended with status {supervisor.returncode}. {last}".strip()
        gave_up = answer.startswith("report_infeasible(")
        action = answer if gave_up else str(Call("finish", [answer]))
        return Reply(action=action, reasoning=log, usage=_read_usage(home / "usage"), error=error)

    def _clean_output(self, output: bytes) -> str:
        """Returns the output as text, without colour codes and secrets."""
        text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output.decode(errors="replace"))
        return self._redactor.hide(text).strip()


def _fill_in(word: str, placeholders: Mapping[str, str]) -> str:
    return re.sub(r"{(\w+)}", lambda found: placeholders.get(found[1], found[0]), word)


async def _tail(stream: asyncio.StreamReader | None, max_bytes: int) -> bytes:
    """Reads a stream to its end, and returns its last bytes."""
    kept = b""
    while stream and (chunk := await stream.read(2**16)):
        kept = (kept + chunk)[-max_bytes:]
    return kept


def _read_usage(file: Path) -> Usage | None:
    try:
        with file.open("rb") as opened:
            return Usage.model_validate_json(opened.read(10_000))
    except OSError:
        return None
    except ValidationError:
        return Usage(dropped=["usage"])
