"""Plays an episode by asking a language model for each action."""

from collections import deque

from webassay.actions import SIGNATURES, bind
from webassay.calls import Call
from webassay.clock import Stopwatch
from webassay.errors import ActionError, StopRun
from webassay.models.client import ModelClient
from webassay.models.failures import ContextOverflow, ModelError
from webassay.prompt import describe_error
from webassay.protocol import MAX_BATCH, Observation, Reply, Usage
from webassay.replies import read_reply
from webassay.text import clip, encodable
from white_service.model.asking import Answer, ask
from white_service.model.budget import Budget
from white_service.model.prompt import PastStep, Prompt, build_prompt
from white_service.model.settings import ModelAgentSettings
from white_service.model.trimming import estimate_tokens

ATTEMPTS = 3
OUT_OF_TOKENS = (
    "The model uses up its output tokens before it writes anything. "
    "Raise --max-output-tokens, or lower --reasoning-effort."
)
_CALL_A_TOOL = "You called no tool. Call one. To give your answer or to end the task, call finish."
_REMEMBERED_STEPS = 50
_NOTE_CHARACTERS = 600


class ModelAgent:
    """Prompts the model at each step, and remembers its episode's earlier steps."""

    def __init__(self, model: ModelClient, settings: ModelAgentSettings, budget: Budget) -> None:
        self._model = model
        self._settings = settings
        self._budget = budget
        self._history: deque[PastStep] = deque(maxlen=_REMEMBERED_STEPS)
        self._prompt_tokens = settings.max_prompt_tokens

    async def act(self, observation: Observation) -> Reply:
        if self._history:
            self._history[-1].error = clip(describe_error(observation), _NOTE_CHARACTERS // 2)
        # A caller who writes a step by hand may list no actions.
        allowed = observation.actions or list(SIGNATURES)
        with Stopwatch() as watch:
            reply = await self._decide(observation.model_copy(update={"actions": allowed}), watch)
        action = clip(reply.action, _NOTE_CHARACTERS)
        reasoning = clip(reply.reasoning, _NOTE_CHARACTERS)
        self._history.append(PastStep(observation.step + 1, action, reasoning))
        return reply

    async def _decide(self, observation: Observation, watch: Stopwatch) -> Reply:
        """Asks for an action, and asks again if the answer is malformed.

        An answer that stays malformed is passed on, so that it is on record and costs a step.
        """
        answers = [await self._ask(observation, [], watch)]
        reply, problem = self._read(answers[-1], observation)
        while problem and len(answers) < ATTEMPTS:
            correction = [clip(answers[-1].text, _NOTE_CHARACTERS) or "(nothing)", problem]
            try:
                answers.append(await self._ask(observation, correction, watch))
            except ModelError:
                break
            reply, problem = self._read(answers[-1], observation)
        if all(answer.cut_off and not answer.text for answer in answers) and len(answers) > 1:
            raise StopRun(OUT_OF_TOKENS)
        words = encodable(answers[-1].words).strip()
        if len(answers) == ATTEMPTS and self._only_talks(answers[-1]) and words:
            reply = Reply(action=str(Call("finish", [words])))  # Many models end in this way.
        reply.usage = Usage.total(answer.usage for answer in answers)
        reply.model_calls = [answer.record for answer in answers]
        return reply

    def _read(self, answer: Answer, observation: Observation) -> tuple[Reply, str]:
        reply, problem = _to_reply(answer, observation)
        return reply, _CALL_A_TOOL if self._only_talks(answer) else problem

    def _only_talks(self, answer: Answer) -> bool:
        """Returns whether a model that was given tools has answered in words alone."""
        if not self._settings.calls_functions or answer.has_calls or answer.cut_off:
            return False
        return not read_reply(answer.text, MAX_BATCH).calls

    async def _ask(
        self, observation: Observation, correction: list[str], watch: Stopwatch
    ) -> Answer:
        """Returns the model's answer, and shortens the prompt for as long as it overflows.

        `correction` is empty, or holds an unusable answer and what was wrong with it.
        """

        def fitted() -> Prompt:
            tokens = self._prompt_tokens - estimate_tokens("".join(correction))
            return build_prompt(observation, self._history, self._settings, tokens)

        prompt = fitted()
        while True:
            self._budget.check()
            try:
                seconds = self._model.settings.timeout - watch.seconds
                answer = await ask(self._model, prompt, correction, seconds)
            except ContextOverflow as overflow:
                self._prompt_tokens = prompt.tokens * 2 // 3
                refused_tokens = prompt.tokens
                prompt = fitted()
                if prompt.tokens >= refused_tokens:
                    raise StopRun(
                        "Even with no page, the prompt does not fit. Choose a model with a longer "
                        f"context, or lower --max-output-tokens. {overflow}"
                    ) from None
            else:
                self._budget.spend(answer.usage)
                return answer


def _to_reply(answer: Answer, observation: Observation) -> tuple[Reply, str]:
    """Returns the reply to send, and what to tell the model if it cannot be carried out."""
    text = encodable(answer.text)
    parsed = read_reply(text, observation.max_batch)
    if not parsed.calls or any(call.shape for call in parsed.calls):
        advice = " You ran out of tokens, so reason less." if answer.cut_off else ""
        problem = parsed.problem or "Use one of the actions that you were given."
        return Reply(action=clip(text, 10_000)), problem + advice
    reply = Reply(action="\n".join(map(str, parsed.calls)), reasoning=parsed.reasoning)
    try:
        for call in parsed.calls:
            bind(call, observation.actions)
    except ActionError as error:
        return reply, f"{error} Nothing was done. Reply again."
    return reply, ""
