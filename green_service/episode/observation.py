"""Builds what the agent is told. Only the fields named here ever leave green, each within its cap."""

import io
import re
from pathlib import Path

from PIL import Image

from green_service.records.episode import Step, last_reply_in, replies_in
from green_service.records.plan import Plan
from green_service.records.task import Task
from green_service.records.worker_messages import StepResult, View
from green_service.tasks.suite import suite_of
from webassay.actions import DIALOG_ACTIONS, READ_DOWNLOAD, names_in
from webassay.prompt import (
    drive_text,
    has_ids,
    mcp_text,
    step_text,
    tool_result_text,
    usable_actions,
)
from webassay.protocol import NAME_CAP, ChatMessage, DownloadText, Observation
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


class ObservationBuilder:
    """Builds the messages of one episode, from the channels and actions that the agent is given."""

    def __init__(self, episode_id: str, task: Task, plan: Plan, steps: list[Step]) -> None:
        """`steps` is the episode's own list, which grows as it is played."""
        self.episode_id = episode_id
        self.task = task
        self.max_steps = plan.max_steps(task)
        self.max_batch = plan.config.max_batch or 1
        self.channels = plan.observe
        self._plan = plan
        self._steps = steps
        self._actions = names_in(plan.action_subsets(task))
        if "screenshot" not in self.channels and "zoom" in self._actions:
            self._actions.remove("zoom")
        # These two hold what the actions of the latest reply have asked to be shown.
        self._zooms: list[bytes] = []
        self._download_text: DownloadText | None = None

    def note(self, result: StepResult) -> None:
        """Takes in the step that has just been recorded, which may not be its reply's last."""
        step = self._steps[-1]
        if not step.continues:
            self._zooms = []
            self._download_text = None
        self._download_text = result.download_text or self._download_text
        if step.name == "zoom" and result.view.screenshot:
            self._zooms.append(_enlarged(result.view.screenshot, step))

    def allowed(self, result: StepResult) -> list[str]:
        """Returns the actions that are allowed now."""
        if result.dialog:
            return [*DIALOG_ACTIONS, "finish"]
        has_download = any(step.downloads for step in self._steps)
        return [name for name in self._actions if has_download or name != READ_DOWNLOAD]

    def tool_names(self) -> list[str]:
        """Returns each action that is of use at some step. MCP clients list the tools only once."""
        names = usable_actions(self._actions, self.channels, self.task.uploadable)
        return [name for name in names if name != "screenshot"] + list(DIALOG_ACTIONS)

    def message(self, result: StepResult) -> tuple[Observation, str]:
        """Returns the data and the text of the next step message."""
        observation = self._observation(result)
        steps = self._steps[1:]
        history = [(step.action, step.error) for step in steps]
        controls = self._controls(result)
        if self._plan.prompt_version == 1:
            return observation, step_text(observation, history, controls, version=1)
        thoughts = [step.reasoning for step in steps]
        return observation, step_text(self._lean(observation), history, controls, thoughts=thoughts)

    def tool_result(self, result: StepResult, *, with_task: bool) -> tuple[Observation, str]:
        """Returns the data and the text that an MCP tool answers with."""
        shown = self._lean(self._observation(result))
        return shown, tool_result_text(shown, self._controls(result), with_task=with_task)

    def mcp_message(self, result: StepResult, url: str, seconds: float) -> tuple[Observation, str]:
        """Returns the data and the text of the one message that an agent which uses MCP is sent."""
        observation = self._briefing(result)
        observation.max_steps = self.max_steps
        observation.attachments = self.task.uploadable
        observation.mcp_url = url
        observation.seconds = seconds
        return observation, mcp_text(observation)

    def drive_message(
        self, result: StepResult, cdp_url: str, seconds: float
    ) -> tuple[Observation, str]:
        """Returns the data and the text of the one message that a driving agent is sent."""
        attachments = self.task.attachments
        observation = self._briefing(result)
        observation.attachments = list(attachments)
        observation.files = {name: Path(file).read_bytes() for name, file in attachments.items()}
        observation.cdp_url = cdp_url
        observation.seconds = seconds
        return observation, drive_text(observation)

    def _briefing(self, result: StepResult) -> Observation:
        """Returns the task without the page, for an agent that is sent only one message."""
        return Observation(
            episode_id=self.episode_id,
            goal=clip(result.goal, _GOAL_CAP),
            policies=[policy.told for policy in self.task.policies],
            url=clip(result.view.url, _URL_CAP),
            actions=["finish", "report_infeasible"],
            goal_images=result.goal_images,
        )

    def _lean(self, observation: Observation) -> Observation:
        """Returns the observation without what its text would only be longer for."""
        tree = observation.axtree_txt
        needs_html = suite_of(self.task).needs_html(self.task, tree) or not has_ids(tree)
        shows_html = needs_html or self._plan.asks_for_html
        changes = {
            "pruned_html": observation.pruned_html if shows_html else "",
            "actions": usable_actions(observation.actions, self.channels, observation.attachments),
        }
        return observation.model_copy(update=changes)

    def _controls(self, result: StepResult) -> list[str]:
        return result.view.unlisted_controls[:_CONTROLS] if "axtree" in self.channels else []

    def _observation(self, result: StepResult) -> Observation:
        view = result.view
        last_reply = last_reply_in(self._steps)
        last = last_reply[-1]
        user_replies = [step.user_reply for step in last_reply if step.user_reply]
        sees_tree = "axtree" in self.channels
        sees_html = "html" in self.channels
        error = last.error
        if not (sees_tree or sees_html or "raw" in self.channels):
            error = error.partition("\nCall log")[0]  # Playwright's log quotes the page's markup.
        chat = result.chat_messages[:1] + result.chat_messages[1:][-_CHAT_MESSAGES:]
        downloads = [clip(name, NAME_CAP) for step in self._steps for name in step.downloads]
        return Observation(
            episode_id=self.episode_id,
            benchmark=suite_of(self.task).browsergym_name(self.task),
            step=len(replies_in(self._steps)),
            max_steps=self.max_steps,
            max_batch=self.max_batch,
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
            last_action=clip("\n".join(step.action for step in last_reply), _CHAT_CAP),
            last_action_error=error,
            skipped_actions=last.skipped,
            user_stance=user_replies[-1].stance if user_replies else None,
            actions=self.allowed(result),
            dialog=result.dialog,
            unfinished=result.unfinished,
            downloads=downloads,
            download_text=self._download_text,
            attachments=self.task.uploadable,
            goal_images=result.goal_images,
            screenshot=view.screenshot if "screenshot" in self.channels else None,
            zooms=self._zooms,
            som=view.som,
            raw=view.raw,
        )


def _enlarged(png: bytes, zoom: Step) -> bytes:
    """Returns the region that a `zoom` names, scaled up to fill the screenshot's size."""
    left, top, right, bottom = (
        float(str(zoom.arguments[edge])) for edge in ("left", "top", "right", "bottom")
    )
    image = Image.open(io.BytesIO(png))
    scale = min(image.width / (right - left), image.height / (bottom - top))
    size = round((right - left) * scale), round((bottom - top) * scale)
    region = image.crop((left, top, right, bottom))
    file = io.BytesIO()
    region.resize(size, Image.Resampling.LANCZOS).save(file, "PNG")
    return file.getvalue()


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
