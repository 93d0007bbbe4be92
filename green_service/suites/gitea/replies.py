"""An agent's replies, for solutions and missteps. An element is the start of its row in the tree."""

from green_service.sites import site_url
from webassay.calls import Call

LANTERN = "/fernwick/lantern"


def goto(path: str) -> str:
    return str(Call("goto", [site_url("gitea") + path]))


def click(row: str) -> str:
    return str(Call("click", [row]))


def fill(row: str, text: str) -> str:
    return str(Call("fill", [row, text]))


def say(text: str) -> str:
    return str(Call("send_msg_to_user", [text]))


def comment(text: str) -> list[str]:
    return [fill("textbox 'Leave a comment'", text), click("button 'Comment'")]
