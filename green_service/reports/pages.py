"""Renders the templates, in English or Chinese. Every value is escaped."""

import secrets
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Undefined
from markupsafe import Markup

from green_service.reports.figures import kind_of, marks_of, seconds_of
from webassay.errors import InputError
from webassay.text import encodable

LOCALES = ("en", "zh")
HOME = Path(__file__).parent


@cache
def translations(locale: str) -> dict[str, str]:
    if locale not in LOCALES:
        raise InputError(f"There is no locale {locale!r}. Choose one of: {', '.join(LOCALES)}.")
    return {} if locale == "en" else yaml.safe_load((HOME / f"{locale}.yaml").read_bytes())


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


class Pages:
    """`folders` hold more templates and static files, beside the report's own."""

    def __init__(self, locale: str = "en", *folders: Path) -> None:
        words = translations(locale)

        def translate(text: str, **values: object) -> str:
            return words.get(text, text).format(**values)

        def label(name: str) -> str:
            plain = name.replace("_", " ")
            return words.get(plain, plain)

        def known(value: float | Undefined | None, form: str = "{:,}") -> str:
            return form.format(value) if isinstance(value, int | float) else translate("unknown")

        homes = [*folders, HOME]
        self._jinja = Environment(
            loader=FileSystemLoader(
                [home / kind for home in homes for kind in ("templates", "static")]
            ),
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
            "kind": kind_of,
            "marks": marks_of,
            "seconds": seconds_of,
        }

    def static(self, name: str) -> Markup:
        assert self._jinja.loader
        return Markup(self._jinja.loader.get_source(self._jinja, name)[0])

    def stream(self, template: str, /, **values: Any) -> Iterator[str]:
        """`assets` is where the page finds its styles and scripts. Without it, it holds them."""
        usual = {"assets": None, "nonce": secrets.token_urlsafe(12)}
        return self._jinja.get_template(template).generate(usual | values)

    def render(self, template: str, /, **values: Any) -> str:
        return encodable("".join(self.stream(template, **values)))
