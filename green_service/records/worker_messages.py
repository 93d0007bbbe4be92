"""Defines the messages that pass between an episode's loop and its worker."""

from typing import Any

from pydantic import BaseModel, JsonValue

from green_service.records.episode import Element, StopReason
from green_service.records.policy import UserReply
from green_service.records.task import Engine, Task
from webassay.errors import WebassayError
from webassay.protocol import Channel, ChatMessage, Dialog, DownloadText, Viewport


class EnvironmentFault(WebassayError):
    """The site, the browser or the worker failed, through no fault of the agent's."""


class SiteDown(EnvironmentFault):
    """The task's site could not be reached, or answered with a server error."""


class EpisodeSpec(BaseModel):
    """All that a worker needs to set one episode up."""

    task: Task
    seed: int
    channels: set[Channel]
    """What to capture, for the agent or as evidence."""
    episode_timeout: float
    engine: Engine = "browsergym"
    viewport: tuple[int, int] | None = None
    """The screenshots' width and height, in place of the task's own."""
    stock_waits: bool = False
    """Whether to sleep for BrowserGym's fixed time after each action."""
    published: bool = False
    """Whether BrowserGym's own rules for dialogs and slow motion apply."""
    drive: bool = False
    """Whether the agent may connect as a CDP client. The episode then has a browser to itself."""
    trace: bool = False


class StepLoad(BaseModel):
    """Where the time of a step that is still under way has gone."""

    page_seconds: float = 0
    """What the page's own scripts have used, by computing or by blocking."""
    is_stalled: bool = False
    """Whether nothing is moving: a process is suspended, or the set-up is waiting for its site."""


class Action(BaseModel):
    """An agent's action that has been parsed and vetted, for a worker to carry out."""

    name: str
    arguments: dict[str, Any] = {}
    before: list["Action"] = []
    """With `after`, the rest of a CLA action or a gesture that takes several of BrowserGym's."""
    after: list["Action"] = []
    selector: str | None = None
    """A CSS selector. The element that it matches takes the place of `bid`."""
    relative: bool = False
    """Whether `x` and `y` are counted from where the pointer is."""
    triple: bool = False
    """Makes a double click a triple one."""
    is_in_last_reply: bool = False
    """If so, and it cuts its reply short, the step limit allows no action after it."""
    user_reply: UserReply | None = None
    """The reply to a message for the user, if a model has already read the message."""

    @property
    def held_ms(self) -> float:
        """For how long it keeps a key down."""
        return sum(part.arguments["wait_ms"] for part in self.after if part.name == "noop")


class View(BaseModel):
    """What was read from the browser's pages, before it is cut to fit a message."""

    url: str = ""
    document: str = ""
    """It changes when the active tab, or the document in it, does. Elements' ids then start again."""
    open_pages_urls: list[str] = []
    open_pages_titles: list[str] = []
    active_page_index: int = 0
    focused_element_bid: str = ""
    axtree_txt: str = ""
    pruned_html: str = ""
    unlisted_controls: list[str] = []
    """A line for each clickable element that has no row in the tree."""
    viewport: Viewport | None = None
    viewport_bids: list[str] = []
    """Elements in the middle of the viewport, so that a cut can keep that part of the page."""
    viewport_position: float = 0
    """From 0 to 1 through the page's text, for when those elements have no row of their own."""
    screenshot: bytes | None = None
    som: bytes | None = None
    """The screenshot with each element's box and id drawn on it (set of marks)."""
    raw: bytes | None = None
    """BrowserGym's own observation objects, as JSON."""


class StepResult(BaseModel):
    """How an episode stands after its set-up or an action."""

    goal: str = ""
    goal_images: list[bytes] = []
    chat_messages: list[ChatMessage] = []
    view: View = View()
    driven: bool = False
    """Whether a CDP client has connected to the episode's browser."""
    navigations: list[str] = []
    """The addresses that a driven browser went to since the previous step."""
    blocked_requests: dict[str, int] = {}
    """How many connections were refused since the previous step, by `host:port`."""
    dialog: Dialog | None = None
    downloads: dict[str, bytes] = {}
    """The files that arrived since the previous step."""
    download_text: DownloadText | None = None
    refused: bool = False
    """Whether the action was turned down before anything reached the page."""
    unfinished: str = ""
    """Why the page may be unfinished, if a wait for it ran out."""
    user_reply: UserReply | None = None
    error: str = ""
    """Why the action failed, as feedback for the agent."""
    target: Element | None = None
    reward: float = 0
    probes: dict[str, JsonValue] = {}
    metrics: dict[str, int | float] = {}
    stop_reason: StopReason | None = None
    stop_detail: str = ""
    site_down: bool = False
    """Whether the environment's fault was a SiteDown."""
    stops_run: bool = False
    """Whether no later episode could be graded either, as when a judge's account is empty."""

    @property
    def cuts_reply_short(self) -> bool:
        """Whether the agent must see this before any later action of its reply may run.

        An action that was sent along with a question cannot have waited for the answer.
        """
        return bool(self.error or (self.user_reply and self.user_reply.stance != "notes"))
