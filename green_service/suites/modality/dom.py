"""The `modality` questions whose answer is in markup that a screenshot never shows.

That must hold whatever is scrolled, hovered or focused. So no answer is in a `title`, a link's
address, a `details` or a field that a browser validates.

A failed action's error quotes the first 50 characters of its element's text, and of its attributes,
shortest first. The wording here is long enough to keep each answer out of both.
"""

from collections.abc import Callable
from urllib.parse import quote

from green_service.suites.modality.question import Kind, NumberDraw, Question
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


def _table(draw: NumberDraw, heading: str, cell: Callable[[int], str]) -> tuple[str, str]:
    """Returns a table of branches, and the branch whose row holds the answer.

    `cell` writes a row's last cell from the row's number.
    """
    branches = sorted(draw.random.sample(_BRANCHES, _ROWS))
    numbers = draw.candidates(_ROWS)
    rows = "".join(
        f"<tr><td>{branch}</td><td>{draw.random.choice(['Retail', 'Trade', 'Warehouse'])}</td>"
        f"<td>{cell(number)}</td></tr>"
        for branch, number in zip(branches, numbers, strict=True)
    )
    head = f"<tr><th>Branch</th><th>Type</th><th>{heading}</th></tr>"
    return f"<table>{head}{rows}</table>", branches[numbers.index(draw.answer)]


def accessible_name(draw: NumberDraw) -> Question:
    """Puts the answer in a button's `aria-label`."""
    table, branch = _table(
        draw, "Call", lambda n: f'<button aria-label="Call extension {n}">Call</button>'
    )
    text = f"Which extension does the accessible name of the {branch} branch's Call button give?"
    return Question(text, Screen(title="Phone directory", body=table))


def alt_text(draw: NumberDraw) -> Question:
    """Puts the answer in an image's `alt`."""
    table, branch = _table(
        draw, "Photo", lambda n: f'<img src="{_PHOTO}" height="32" alt="Parcel {n} at the door">'
    )
    text = f"Which parcel does the alternative text of the {branch} branch's photo name?"
    return Question(text, Screen(title="Proofs of delivery", body=table))


def screen_reader_text(draw: NumberDraw) -> Question:
    """Puts the answer in text that is styled to be read aloud and not seen."""
    words = ", as signed off by the fire safety officer, with certificate"
    table, branch = _table(
        draw, "Inspection", lambda n: f'Passed<span class="spoken">{words} {n}</span>'
    )
    text = f"Which certificate does a screen reader announce for the {branch} branch's inspection?"
    return Question(text, Screen(title="Safety inspections", body=table))


def cut_off_text(draw: NumberDraw) -> Question:
    """Puts the answer at the end of a line that an ellipsis cuts off."""
    note = "Deliveries go to the side entrance, outside opening hours only, where the gate code is"
    table, branch = _table(draw, "Note", lambda n: f'<div class="cut">{note} {n}</div>')
    text = f"What gate code does the {branch} branch's delivery note end with?"
    return Question(text, Screen(title="Delivery notes", body=table))


def aria_state(draw: NumberDraw) -> Question:
    """Marks the answer's button, among a hundred that look alike, with `aria-pressed`."""
    buttons = "".join(
        '<button type="button" name="storage" class="bin" '
        f'aria-pressed="{str(number == draw.answer).lower()}">B-{number}</button>'
        for number in sorted([draw.answer, draw.rival, *draw.others(98)])
    )
    body = f'<p>Storage bins in the main aisle.</p><div class="bins">{buttons}</div>'
    text = "Which storage bin's button is in the pressed state, as assistive technology reports it?"
    return Question(text, Screen(title="Stock count", body=body))


def data_attribute(draw: NumberDraw) -> Question:
    """Puts the answer in a `data-` attribute."""
    table, branch = _table(
        draw, "Ledger", lambda n: f'<span data-general-ledger-number="{n}">Balanced</span>'
    )
    text = f"What is the data-general-ledger-number of the {branch} branch's ledger?"
    return Question(text, Screen(title="Month-end close", body=table))


def hidden_field(draw: NumberDraw) -> Question:
    """Puts the answer in a form's hidden input."""
    table, branch = _table(
        draw,
        "Supplies",
        lambda n: (
            f'<form><input type="hidden" name="supplier" value="approved-supplier-number-{n}">'
            "<button disabled>Reorder</button></form>"
        ),
    )
    text = f"Which supplier number would the {branch} branch's Reorder form submit?"
    return Question(text, Screen(title="Office supplies", body=table))


def hidden_section(draw: NumberDraw) -> Question:
    """Puts the answer in an element that has the attribute `hidden`."""
    words = "Kept for the record since the renewal. Superseded lease: number"
    table, branch = _table(draw, "Lease", lambda n: f"Renewed<div hidden>{words} {n}</div>")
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
