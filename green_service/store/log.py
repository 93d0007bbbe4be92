"""Turns what happens in an attempt into its stored steps and its end record."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

from green_service.actions.moves import Move
from green_service.actions.replies import AgentReply
from green_service.records.episode import Blob, End, Step, StopReason, final_answer
from green_service.records.worker_messages import StepResult
from green_service.store.attempts import Attempt
from green_service.store.folder import RunFolder
from webassay.protocol import Usage
from webassay.text import clip

_INLINE_CHARACTERS = 1000
"""A probe's value that is longer than this is stored as a blob."""
_MOST_BLOCKED_HOSTS = 50
_LOG_CHARACTERS = 20_000
_NETWORK_ERROR = "net::ERR_"
"""Starts Chromium's code for a page that did not load. Playwright passes it on only as text."""


@dataclass(frozen=True)
class Turn:
    """The agent's side of one step. A reply with several actions makes several steps."""

    move: Move = field(default_factory=Move)
    reply: AgentReply = field(default_factory=AgentReply)
    sent: str = ""
    """The text that the agent was answering."""
    agent_seconds: float = 0
    continues: bool = False
    later_calls: int = 0
    """How many calls come after this move's in the reply."""


class EpisodeLog:
    """Stores each step of an attempt as it is taken, and keeps the `steps` for grading."""

    def __init__(self, folder: RunFolder, attempt: Attempt) -> None:
        self._folder = folder
        self.attempt = attempt
        self._metrics: dict[str, int | float] = {}
        self._site_down = False
        self.steps: list[Step] = []
        self.closing_reply = AgentReply()
        """What an agent that used MCP answered once the episode was over. It is no step."""

    @property
    def usage(self) -> Usage:
        """All that the agent has reported to have used."""
        return Usage.total([*(step.usage for step in self.steps), self.closing_reply.usage])

    def append(self, result: StepResult, environment_seconds: float, turn: Turn) -> None:
        """Stores the next step."""
        move, reply = turn.move, turn.reply
        view = result.view
        put_blob = self._folder.put_blob
        step = Step(
            index=len(self.steps),
            sent=self._text_blob(turn.sent),
            model_calls=self._text_blob(reply.model_calls),
            continues=turn.continues,
            reply=reply.text,
            reasoning=reply.reasoning,
            action=move.written,
            name=move.action.name if move.action else None,
            arguments=move.action.arguments if move.action else {},
            cla=move.cla,
            held_ms=move.action.held_ms if move.action else 0,
            target=result.target,
            refused=result.refused,
            error=move.error or result.error,
            usage=reply.usage,
            agent_seconds=round(turn.agent_seconds, 4),
            environment_seconds=round(environment_seconds, 4),
            url=view.url,
            open_pages_urls=view.open_pages_urls,
            driven=result.driven,
            navigations=result.navigations,
            blocked_requests=result.blocked_requests,
            axtree=self._text_blob(view.axtree_txt),
            html=self._text_blob(view.pruned_html),
            user_reply=result.user_reply,
            dialog=result.dialog,
            downloads={name: put_blob(body, ".bin") for name, body in result.downloads.items()},
            download_text=result.download_text,
            unfinished=result.unfinished,
            reward=result.reward,
            probes=dict(result.probes),
        )
        if move.error or result.cuts_reply_short or result.stop_reason:
            step.skipped = turn.later_calls
        if step.index == 0:
            step.goal = result.goal
            step.goal_images = [put_blob(png, ".png") for png in result.goal_images]
        if view.screenshot and self._folder.plan.config.screenshots:
            step.screenshot = put_blob(view.screenshot, ".png")
        for name, value in result.probes.items():
            encoded = json.dumps(value)
            if len(encoded) > _INLINE_CHARACTERS:
                step.probe_blobs[name] = put_blob(encoded.encode(), ".json")
                del step.probes[name]
        self.attempt.append(step)
        self.steps.append(step)
        self._metrics = result.metrics or self._metrics
        self._site_down = result.site_down

    def end(self, stop_reason: StopReason, detail: str) -> End:
        """Returns the attempt's end record. `Attempt.finish` stores it."""
        end = end_of(self.attempt, self.steps, stop_reason, detail)
        end.metrics = self._metrics
        end.usage = self.usage
        closing = self.closing_reply
        end.agent_log = f"{closing.reasoning}\n{closing.text}".strip()[-_LOG_CHARACTERS:]
        if stop_reason is StopReason.ENVIRONMENT_FAULT:
            end.site_down = self._site_down or _NETWORK_ERROR in end.detail
        return end

    def _text_blob(self, text: str) -> Blob | None:
        # Always .txt, so that no page's markup is opened as a page from the run's folder.
        return self._folder.put_blob(text.encode(), ".txt") if text else None


def end_of(attempt: Attempt, steps: list[Step], stop_reason: StopReason, detail: str = "") -> End:
    """Returns an end record that sums up these steps."""
    blocked: Counter[str] = Counter()
    for step in steps:
        blocked.update(step.blocked_requests)
    return End(
        attempt=attempt.number,
        stop_reason=stop_reason,
        detail=clip(detail, 1000),
        site_down=False,
        ended=datetime.now(UTC),
        goal=steps[0].goal if steps else "",
        answer=clip(final_answer(steps), 5000),
        action_history=[clip(step.action, 1000) for step in steps[1:]],
        continued=sum(step.continues for step in steps),
        screenshots=[step.screenshot for step in steps if step.screenshot],
        cum_reward=sum(step.reward for step in steps),
        blocked_requests=dict(blocked.most_common(_MOST_BLOCKED_HOSTS)),
        usage=Usage.total(step.usage for step in steps),
        agent_seconds=round(sum(step.agent_seconds for step in steps), 3),
        environment_seconds=round(sum(step.environment_seconds for step in steps), 3),
    )
