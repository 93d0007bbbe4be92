"""Opens a small page on the native engine. A page says what happened to it through its title."""

from tests.support.episodes import page_task, playing

HEAD = "<!doctype html><title>untouched</title><script>function say(text) { document.title = text }</script><body>"
GO = "<button id=go onclick=\"say('went')\">Go</button>"


def on_page(pool, body, channels=("axtree",), engine=None, **fields):
    return playing(pool, page_task(HEAD + body, **fields), channels=channels, engine=engine)


def row_of(hand, pattern):
    """The whole row of the tree that starts with this pattern, without its id."""
    start = f"[{hand.bid(pattern)}] "
    rows = (line.strip() for line in hand.tree.splitlines())
    return next(row for row in rows if row.startswith(start)).removeprefix(start)
