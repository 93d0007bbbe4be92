"""Writes the tables of settings in the docs from the fields: `make settings-tables`."""

import re

from green_service.runs.settings import SETTINGS
from tests.support.processes import ROOT
from webassay.settings import Section

PAGES = {
    ROOT / "docs/reference/settings.md": [
        Section.CHOOSING,
        Section.PLAYING,
        Section.AGENT,
        Section.MODEL,
    ],
    ROOT / "docs/guides/judge.md": [Section.JUDGE],
}
HEADING = "| Setting | Meaning | Default |\n|---|---|---|\n"


def with_current_table(page):
    rows = [
        f"| `{name}` | {setting.about.help} | {setting.default_text} |\n"
        for section in PAGES[page]
        for name, setting in SETTINGS.items()
        if setting.about.section is section
    ]
    table = re.escape(HEADING) + r"(\|.*\n)*"
    text, count = re.subn(table, lambda _: HEADING + "".join(rows), page.read_text())
    assert count == 1, f"{page} must have one table of settings"
    return text


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_current_table(page))
