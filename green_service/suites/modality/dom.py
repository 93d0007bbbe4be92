"""Questions about markup that is never painted, whatever is scrolled, hovered or focused.

So no answer is in a `title`, a link's address, a `details` or a field that a browser validates.
A failed action's error quotes the first 50 characters of its element's text, and of its
attributes, shortest first. The wording here is long enough to keep each answer out of both.
"""

from collections.abc import Callable
from urllib.parse import quote

from green_service.suites.modality.question import Deal, Kind, Question
from green_service.suites.modality.site.site import Screen

_BRANCHES = [
    *("Airport", "Canal Side", "East Gate", "Harbour", "Hill Top", "Market Square"),
    *("North Park", "Old Town", "Riverside", "South Yard", "Station Road", "West End"),
]
_ROWS = 8
_PHOTO = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 48 32">'
    '<path d="M0 0h48v32H0z" fill="#dde5ee"/><path d="M12 8h24v19H12z" fill="#c59a5f"/>'
    '<path d="M22 8h4v8h-4z" fill="#f3e6cf"/></svg>'
)


def _table(deal: Deal, heading: str, cell: Callable[[int], str]) -> tuple[str, str]:
    """A row for each of some branches, and the branch whose last cell holds the answer."""
    branches = sorted(deal.random.sample(_BRANCHES, _ROWS))
    numbers = deal.candidates(_ROWS)
    rows = "".join(
        f"<tr><td>{branch}</td><td>{deal.random.choice(['Retail', 'Trade', 'Warehouse'])}</td>"
        f"<td>{cell(number)}</td></tr>"
        for branch, number in zip(branches, numbers, strict=True)
    )
    head = f"<tr><th>Branch</th><th>Type</th><th>{heading}</th></tr>"
    return f"<table>{head}{rows}</table>", branches[numbers.index(deal.answer)]


def accessible_name(deal: Deal) -> Question:
    table, branch = _table(
        deal, "Call", lambda n: f'<button aria-label="Call extension {n}">Call</button>'
    )
    text = f"Which extension does the accessible name of the {branch} branch's Call button give?"
    return Question(text, Screen(title="Phone directory", body=table))


def alt_text(deal: Deal) -> Question:
    table, branch = _table(
        deal, "Photo", lambda n: f'<img src="{_PHOTO}" height="32" alt="Parcel {n} at the door">'
    )
    text = f"Which parcel does the alternative text of the {branch} branch's photo name?"
    return Question(text, Screen(title="Proofs of delivery", body=table))


def screen_reader_text(deal: Deal) -> Question:
    words = ", as signed off by the fire safety officer, with certificate"
    table, branch = _table(
        deal, "Inspection", lambda n: f'Passed<span class="spoken">{words} {n}</span>'
    )
    text = f"Which certificate does a screen reader announce for the {branch} branch's inspection?"
    return Question(text, Screen(title="Safety inspections", body=table))


def cut_off_text(deal: Deal) -> Question:
    note = "Deliveries go to the side entrance, outside opening hours only, where the gate code is"
    table, branch = _table(deal, "Note", lambda n: f'<div class="cut">{note} {n}</div>')
    text = f"What gate code does the {branch} branch's delivery note end with?"
    return Question(text, Screen(title="Delivery notes", body=table))


def aria_state(deal: Deal) -> Question:
    buttons = "".join(
        '<button type="button" name="storage" class="bin" '
        f'aria-pressed="{str(number == deal.answer).lower()}">B-{number}</button>'
        for number in sorted([deal.answer, deal.rival, *deal.others(98)])
    )
    body = f'<p>Storage bins in the main aisle.</p><div class="bins">{buttons}</div>'
    text = "Which storage bin's button is in the pressed state, as assistive technology reports it?"
    return Question(text, Screen(title="Stock count", body=body))


def data_attribute(deal: Deal) -> Question:
    table, branch = _table(
        deal, "Ledger", lambda n: f'<span data-general-ledger-number="{n}">Balanced</span>'
    )
    text = f"What is the data-general-ledger-number of the {branch} branch's ledger?"
    return Question(text, Screen(title="Month-end close", body=table))


def hidden_field(deal: Deal) -> Question:
    table, branch = _table(
        deal,
        "Supplies",
        lambda n: (
            f'<form><input type="hidden" name="supplier" value="approved-supplier-number-{n}">'
            "<button disabled>Reorder</button></form>"
        ),
    )
    text = f"Which supplier number would the {branch} branch's Reorder form submit?"
    return Question(text, Screen(title="Office supplies", body=table))


def hidden_section(deal: Deal) -> Question:
    words = "Kept for the record since the renewal. Superseded lease: number"
    table, branch = _table(deal, "Lease", lambda n: f"Renewed<div hidden>{words} {n}</div>")
    text = f"The page keeps superseded leases hidden. What is the number of {branch}'s?"
    return Question(text, Screen(title="Leases", body=table))


KINDS: dict[str, Kind] = {
    "accessible-name": accessible_name,
    "alt-text": alt_text,
    "screen-reader-text": screen_reader_text,
    "cut-off-text": cut_off_text,
    "aria-state": aria_state,
    "data-attribute": data_attribute,
    "hidden-field": hidden_field,
    "hidden-section": hidden_section,
}
