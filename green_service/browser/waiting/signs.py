"""Looks at a page for the signs that its application is still at work."""

from pydantic import BaseModel

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import CdpError
from green_service.browser.engine.tab import Tab
from green_service.browser.scripts import script
from green_service.records.setup import Ready

_ANSWER_SECONDS = 4


class Signs(BaseModel):
    """What `app.js` sees. Indicators and `found` cover all frames, and the rest the main one."""

    indicators: list[str]
    """The place of each busy indicator in the viewport."""
    is_blank: bool
    """Whether the page has scripts, and shows no text, control or picture."""
    has_empty_main: bool
    """Whether that is true of its main area, and it has no field to fill in."""
    has_timers: bool
    is_loading: bool
    found: dict[str, bool]
    """Whether the page shows what each field of `ready` names. An invalid selector is left out."""


def read_signs(tab: Tab, ready: Ready | None, timers_within: float) -> Signs | None:
    """Returns the page's signs, or None if it is navigating or too busy to answer.

    Timers count if they are due within `timers_within` seconds.
    """
    question = {"timersWithinMs": timers_within * 1000, "ready": ready.wanted if ready else {}}

    def read() -> Signs:
        inner = [
            fibers.spawn(tab.evaluate_isolated, script("app"), question, frame_id)
            for frame_id in tab.inner_frame_ids()
        ]
        signs = Signs.model_validate(tab.evaluate_isolated(script("app"), question))
        fibers.wait_all(inner)
        for answer in inner:
            if not answer.exception():  # A frame may go away at any moment.
                of_frame = Signs.model_validate(answer.result())
                signs.indicators += of_frame.indicators
                signs.found |= {field: True for field, shown in of_frame.found.items() if shown}
        return signs

    reading = fibers.spawn(read)
    fibers.wait_all([reading], _ANSWER_SECONDS)
    if not reading.done() or isinstance(reading.exception(), CdpError):
        return None
    return reading.result()


def why_not_ready(ready: Ready, signs: Signs) -> str:
    """Returns which part of a task's condition the page does not meet, or nothing if it is ready."""
    for field, wanted in ready.wanted.items():
        if field not in signs.found:
            return f"the browser does not know the CSS selector {wanted!r}"
        must_be_gone = field in ("selector_gone", "text_gone")
        if signs.found[field] == must_be_gone:
            return f"the page {'still shows' if must_be_gone else 'does not show'} {wanted!r}"
    return ""
