"""The kinds of request. Each is a function of its own name, from a `Draw` and a form to a `Draft`.

A kind's forms are numbered from 1, and later ones ask for more.
"""

KINDS = {
    "add": ("cart", 3),
    "cheapest": ("cart", 3),
    "best-rated": ("cart", 3),
    "compare": ("cart", 3),
    "every": ("cart", 3),
    "budget": ("cart", 2),
    "change": ("edits", 3),
    "remove": ("edits", 3),
    "reorder": ("customer", 2),
    "checkout": ("customer", 3),
    "cancel": ("customer", 3),
    "account": ("customer", 3),
    "total": ("questions", 3),
    "spent": ("questions", 2),
    "count": ("questions", 2),
    "impossible": ("impossible", 4),
}
"""Each kind's family, which is its module here, and its number of forms."""


def tags_of(kind: str) -> list[str]:
    return list(dict.fromkeys([KINDS[kind][0], kind]))
