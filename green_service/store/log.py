"""Writes an attempt down as it happens."""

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
_MOST_BLOCKED_HOSTS = 50


class EpisodeLog:
    def __init__(self, folder: RunFolder, attempt: Attempt) -> None:
        self._folder = folder
        self.attempt = attempt
        self._metrics: dict[str, int | float] = {}
        self.steps: list[Step] = []

    def append(
        self,
        scene: StepResult,
        environment_seconds: float,
        move: Move | None = None,
        sent: str = "",
        agent_seconds: float = 0,
    ) -> None:
        move, view = move or Move(reply=""), scene.view
        keep_screenshot = self._folder.plan.config.screenshots and view.screenshot
        encoded = {name: json.dumps(value) for name, value in scene.probes.items()}
        large = {name: text for name, text in encoded.items() if len(text) > _INLINE_CHARACTERS}
        pictures = [] if self.steps else scene.goal_images
        step = Step(
            index=len(self.steps),
            goal="" if self.steps else scene.goal,
            goal_images=[self._folder.put_blob(png, ".png") for png in pictures],
            sent=self._text_blob(sent),
            reply=move.reply,
            reasoning=move.reasoning,
            action=move.written,
            name=move.action.name if move.action else None,
            arguments=move.action.arguments if move.action else {},
            cla=move.cla,
            target=scene.target,
            error=move.error or scene.error,
            usage=move.usage,
            agent_seconds=round(agent_seconds, 4),
            environment_seconds=round(environment_seconds, 4),
            url=view.url,
            open_pages_urls=view.open_pages_urls,
            driven=scene.driven,
            navigations=scene.navigations,
            blocked_requests=scene.blocked_requests,
            axtree=self._text_blob(view.axtree_txt),
            html=self._text_blob(view.pruned_html),
            screenshot=self._folder.put_blob(keep_screenshot, ".png") if keep_screenshot else None,
            user_reply=scene.user_reply,
            dialog=scene.dialog,
            downloads={
                n: self._folder.put_blob(body, ".bin") for n, body in scene.downloads.items()
            },
            reward=scene.reward,
            probes={name: value for name, value in scene.probes.items() if name not in large},
            probe_blobs={
                n: self._folder.put_blob(text.encode(), ".json") for n, text in large.items()
            },
        )
        self.attempt.append(step)
        self.steps.append(step)
        self._metrics = scene.metrics or self._metrics

    def end(self, stop_reason: StopReason, detail: str) -> End:
        end = end_of(self.attempt, self.steps, stop_reason, detail)
        return end.model_copy(update={"metrics": self._metrics})

    def _text_blob(self, text: str) -> Blob | None:
        # Always .txt, so that no page's markup is opened as a page from the run's folder.
        return self._folder.put_blob(text.encode(), ".txt") if text else None


def end_of(attempt: Attempt, steps: list[Step], stop_reason: StopReason, detail: str = "") -> End:
    blocked: Counter[str] = Counter()
    for step in steps:
        blocked.update(step.blocked_requests)
    return End(
        attempt=attempt.number,
        stop_reason=stop_reason,
        detail=clip(detail, 1000),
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
