"""Helpers for writing an agent's replies, as a task's solution and missteps list them.

An element's id is not known in advance. So a reply names the element by the start of its row in
the accessibility tree, such as `button 'Save'`.
"""

from green_service.sites import site_url
from webassay.calls import Call


def row(role: str, name: str) -> str:
    """Returns the start of an element's row, with its name quoted as the tree quotes it."""
    return f"{role} {name!r}"


def click(element: str) -> str:
    """Returns the reply that clicks an element."""
    return str(Call("click", [element]))


def fill(element: str, text: str) -> str:
    """Returns the reply that replaces a field's text."""
    return str(Call("fill", [element, text]))


def goto_site(site: str, path: str) -> str:
    """Returns the reply that opens a path on one of the sites that a worker serves."""
    return str(Call("goto", [site_url(site) + path]))


def ask(question: str) -> str:
    """Returns the reply that sends the user a message, without ending the episode."""
    return str(Call("send_msg_to_user", [question]))


def finish(answer: str) -> str:
    """Returns the reply that ends the episode with an answer."""
    return str(Call("finish", [answer]))
