"""The replies that work Gitea's pages, where several areas' solutions and missteps need them."""

from functools import partial

from green_service.tasks.replies import click, fill, goto_site

LANTERN = "/fernwick/lantern"
"""The path of the repository that most tasks are about."""

goto = partial(goto_site, "gitea")


def comment(text: str) -> list[str]:
    """Posts a comment on the issue or pull request that is open."""
    return [fill("textbox 'Leave a comment'", text), click("button 'Comment'")]
