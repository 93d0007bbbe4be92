"""The model agent's settings. Each is a flag of `webassay white`, and a `WEBASSAY_*` variable."""

from typing import Annotated

from pydantic import Field

from webassay.models.defaults import Role, default_model
from webassay.models.options import ModelOptions, model_setting
from webassay.protocol import Channel
from webassay.settings import Amount


class ModelAgentSettings(ModelOptions, frozen=True):
    """Says which model is asked, what it is shown, and what it may spend."""

    model_name: Annotated[str, model_setting("Model", "The model.")] = default_model(Role.AGENT)
    model_timeout: Annotated[Amount, model_setting("Timeout", "Seconds for one step.")] = 110
    max_prompt_tokens: Annotated[
        int, Field(ge=1000), model_setting("Prompt size", "Trim history and page to about this.")
    ] = 40_000
    use_axtree: Annotated[bool, model_setting("Tree", "Show the accessibility tree.")] = True
    use_html: Annotated[
        bool | None, model_setting("HTML", "Show the HTML.", "if the tree has no ids")
    ] = None
    use_screenshot: Annotated[bool, model_setting("Screenshot", "Show a screenshot.")] = False
    chat_mode: Annotated[bool, model_setting("Chat", "Follow the chat, not a fixed goal.")] = False
    max_cost: Annotated[
        Amount | None, model_setting("Most cost", "Stop after spending this, in USD.")
    ] = None
    max_tokens: Annotated[
        int | None, Field(ge=1), model_setting("Most tokens", "Stop after using this many in all.")
    ] = None

    @property
    def calls_functions(self) -> bool:
        """Whether the model is offered the actions as functions, in place of a list in the prompt."""
        return self.model_api in ("tools", "responses")

    @property
    def channels(self) -> list[Channel]:
        """The forms of the page that the agent must ask green for."""
        wanted: dict[Channel, bool] = {
            "axtree": self.use_axtree,
            "html": self.use_axtree if self.use_html is None else self.use_html,
            "screenshot": self.use_screenshot,
        }
        return [channel for channel, is_wanted in wanted.items() if is_wanted]
