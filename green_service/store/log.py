"""Turns what happens in an attempt into its stored steps and its end record."""

import json
from collections import Counter
from datetime import UTC, datetime

from green_service.actions.moves import Move
from green_service.records.episode import Blob, End, Step, StopReason, final_answer
from green_service.records.worker_messages import StepResult
from green_service.store.attempts import Attempt
from green_service.store.folder import RunFolder
from webassay.protocol import Usage
from webassay.text import clip

_INLINE_CHARACTERS = 1000
"""A probe's value that is longer than this is stored as a blob."""
_MOST_BLOCKED_HOSTS = 50
_NETWORK_ERROR = "net::ERR_"
"""Starts Chromium's code for a page that did not load. Playwright passes it on only as text."""


class EpisodeLog:
    """Stores each step of an attempt as it is taken, and keeps the `steps` for grading."""

    def __init__(self, folder: RunFolder, attempt: Attempt) -> None:
        self._folder = folder
        self.attempt = attempt
        self._metrics: dict[str, int | float] = {}
        self._site_down = False
        self.steps: list[Step] = []

    def append(
        self,
        result: StepResult,
        environment_seconds: float,
        move: Move | None = None,
        sent: str = "",
        agent_seconds: float = 0,
    ) -> None:
        """Stores the next step. `move` is the agent's reply to the text that it was `sent`."""
        move = move or Move(reply="")
        view = result.view
        put_blob = self._folder.put_blob
        step = Step(
            index=len(self.steps),
            sent=self._text_blob(sent),
            reply=move.reply,
            reasoning=move.reasoning,
            action=move.written,
            name=move.action.name if move.action else None,
            arguments=move.action.arguments if move.action else {},
            cla=move.cla,
            target=result.target,
            refused=result.refused,
            error=move.error or result.error,
            usage=move.usage,
            agent_seconds=round(agent_seconds, 4),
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
        screenshots=[step.screenshot for step in steps if step.screenshot],
        cum_reward=sum(step.reward for step in steps),
        blocked_requests=dict(blocked.most_common(_MOST_BLOCKED_HOSTS)),
        usage=Usage.total(step.usage for step in steps),
        agent_seconds=round(sum(step.agent_seconds for step in steps), 3),
        environment_seconds=round(sum(step.environment_seconds for step in steps), 3),
    )
