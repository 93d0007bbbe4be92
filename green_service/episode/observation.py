"""Builds what the agent is told. Only the fields named here ever leave green, each within its cap."""

import re
from dataclasses import dataclass
from pathlib import Path

from green_service.records.episode import Step
from green_service.records.task import Task
from green_service.records.worker_messages import StepResult, View
from green_service.tasks.suite import suite_of
from webassay.actions import DIALOG_ACTIONS, READ_DOWNLOAD
from webassay.prompt import drive_text, step_text
from webassay.protocol import NAME_CAP, Channel, ChatMessage, Observation
from webassay.text import clip

PAGE_CAP = 100_000
"""Characters, for the tree and for the HTML."""
_GOAL_CAP = 20_000
_URL_CAP = 2000
_TAB_URL_CAP = 1000
_CHAT_CAP = 2000
_CHAT_MESSAGES = 20
_CONTROLS = 100
_NOTICE_ROOM = 200
_INLINE_DATA = re.compile(r"(data:[\w/+.;=-]{0,100},)[^\"'\s]{200,}+")


@dataclass(frozen=True)
class ObservationBuilder:
    """Builds the messages of one episode, from the channels and actions that the agent is given."""

    episode_id: str
    task: Task
    max_steps: int
    channels: list[Channel]
    actions: list[str]

    def message(self, result: StepResult, steps: list[Step]) -> tuple[Observation, str]:
        """Returns the data and the text of the next step message."""
        view = result.view
        last = steps[-1]
        sees_tree = "axtree" in self.channels
        sees_html = "html" in self.channels
        error = last.error
        if not (sees_tree or sees_html or "raw" in self.channels):
            error = error.partition("\nCall log")[0]  # Playwright's log quotes the page's markup.
        chat = result.chat_messages[:1] + result.chat_messages[1:][-_CHAT_MESSAGES:]
        downloads = [clip(name, NAME_CAP) for step in steps for name in step.downloads]
        actions = [name for name in self.actions if downloads or name != READ_DOWNLOAD]
        observation = Observation(
            episode_id=self.episode_id,
            benchmark=suite_of(self.task).browsergym_name(self.task),
            step=last.index,
            max_steps=self.max_steps,
            goal=clip(result.goal, _GOAL_CAP),
            policies=[policy.told for policy in self.task.policies],
            chat_messages=[
                ChatMessage(role=m.role, message=clip(m.message, _CHAT_CAP)) for m in chat
            ],
            url=clip(view.url, _URL_CAP),
            open_pages_urls=[clip(url, _TAB_URL_CAP) for url in view.open_pages_urls],
            open_pages_titles=[clip(title, NAME_CAP) for title in view.open_pages_titles],
            active_page_index=view.active_page_index,
            axtree_txt=window(view.axtree_txt, view, "[{}] ") if sees_tree else "",
            pruned_html=window(view.pruned_html, view, 'bid="{}"') if sees_html else "",
            focused_element_bid=clip(view.focused_element_bid, NAME_CAP),
            viewport=view.viewport,
            last_action=clip(last.action, _CHAT_CAP),
            last_action_error=error,
            actions=[*DIALOG_ACTIONS, "finish"] if result.dialog else actions,
            dialog=result.dialog,
            unfinished=result.unfinished,
            downloads=downloads,
            download_text=result.download_text,
            attachments=self.task.uploadable,
            goal_images=result.goal_images,
            screenshot=view.screenshot if "screenshot" in self.channels else None,
            som=view.som,
            raw=view.raw,
        )
        history = [(step.action, step.error) for step in steps[1:]]
        controls = view.unlisted_controls[:_CONTROLS] if sees_tree else []
        return observation, step_text(observation, history, controls)

    def drive_message(
        self, result: StepResult, cdp_url: str, seconds: float
    ) -> tuple[Observation, str]:
        """Returns the data and the text of the one message that a driving agent is sent."""
        observation = Observation(
            episode_id=self.episode_id,
            goal=clip(result.goal, _GOAL_CAP),
            policies=[policy.told for policy in self.task.policies],
            url=clip(result.view.url, _URL_CAP),
            actions=["finish", "report_infeasible"],
            attachments=list(self.task.attachments),
            goal_images=result.goal_images,
            cdp_url=cdp_url,
            seconds=seconds,
            files={name: Path(file).read_bytes() for name, file in self.task.attachments.items()},
        )
        return observation, drive_text(observation)


def window(page: str, view: View, id_form: str) -> str:
    """Cuts a page's text to its cap, and keeps the part round the viewport.

    `id_form` is how an element's id is written in that text.
    """
    page = _INLINE_DATA.sub(r"\1[cut]", page)
    if len(page) <= PAGE_CAP:
        return page
    places = (page.find(id_form.format(bid)) for bid in view.viewport_bids)
    centre = next(
        (place for place in places if place >= 0), int(view.viewport_position * len(page))
    )
    size = PAGE_CAP - _NOTICE_ROOM
    start = min(max(0, centre - size // 2), len(page) - size)
    end = start + size
    # A cut falls between two lines, if there is a line break near it.
    if start:
        start = page.find("\n", start, start + 2000) + 1 or start
    if end < len(page):
        end = page.rfind("\n", end - 2000, end) + 1 or end
    kept = page[start:end]
    if start:
        kept = f"[cut: {start} characters above. Scroll up to see them.]\n{kept}"
    if end < len(page):
        kept += f"[cut: {len(page) - end} characters below. Scroll down to see them.]"
    return kept
