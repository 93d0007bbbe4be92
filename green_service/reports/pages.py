"""Renders the templates, in English or Chinese. Every value is escaped."""

import secrets
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Undefined
from markupsafe import Markup

from green_service.reports.figures import kind_of, marks_of
from webassay.errors import InputError
from webassay.text import counted, encodable

LOCALES = ("en", "zh")
HOME = Path(__file__).parent


@cache
def translations(locale: str) -> dict[str, str]:
    """Returns the locale's text for each English one. Raises InputError on an unknown locale."""
    if locale not in LOCALES:
        raise InputError(f"There is no locale {locale!r}. Choose one of: {', '.join(LOCALES)}.")
    return {} if locale == "en" else yaml.safe_load((HOME / f"{locale}.yaml").read_bytes())


def duration(seconds: float) -> str:
    """Returns a time in the units that suit its size."""
    if seconds < 100:
        return f"{seconds:.2f} s" if seconds < 1 else f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def cut(text: str, limit: int) -> str:
    """Returns the start of a long text, with an ellipsis to show that there is more."""
    return text if len(text) <= limit else f"{text[:limit]}…"


class Pages:
    """Renders templates in one locale. `folders` hold more templates and static files."""

    def __init__(self, locale: str = "en", *folders: Path) -> None:
        words = translations(locale)

        def translate(text: str, **values: object) -> str:
            return words.get(text, text).format(**values)

        def label(name: str) -> str:
            plain = name.replace("_", " ")
            return words.get(plain, plain)

        def known(value: float | Undefined | None, form: str = "{:,}") -> str:
            return form.format(value) if isinstance(value, int | float) else translate("unknown")

        paths = [home / kind for home in (*folders, HOME) for kind in ("templates", "static")]
        self._jinja = Environment(
            loader=FileSystemLoader(paths),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.globals |= {"_": translate, "locale": locale, "static": self.static}
        self._jinja.filters |= {
            "label": label,
            "known": known,
            "dollars": lambda cost: known(cost, "${:,.2f}" if cost and cost >= 1 else "${:.4f}"),
            "percent": "{:g}%".format,
            "duration": duration,
            "cut": cut,
            "counted": counted,
            "kind": kind_of,
            "marks": marks_of,
        }

    def static(self, name: str) -> Markup:
        """Returns the text of a style sheet or script, to be put into a page unescaped."""
        assert self._jinja.loader
        return Markup(self._jinja.loader.get_source(self._jinja, name)[0])

    def render(self, template: str, /, **values: Any) -> str:
        """Returns a rendered template.

        The value `assets` says where the page finds its styles and scripts. Without it, the page
        holds them.
        """
        usual = {"assets": None, "nonce": secrets.token_urlsafe(12)}
        return encodable(self._jinja.get_template(template).render(usual | values))
