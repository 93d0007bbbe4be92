"""The table of the kinds of shop task. A number in a kind's docstring, such as (1), is a form.

Each kind is a function of the same name, which takes a `Draw` and a form and returns a `TaskDraft`.
A form is a variant of the kind. Forms are numbered from 1, and later ones ask for more.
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
    """Returns a kind's tags: its family and its own name."""
    family, _ = KINDS[kind]
    return [kind] if family == kind else [family, kind]
