"""How a setting is declared: once, as a field of a settings group.

Its flag, its `WEBASSAY_*` variable, its help, its field in the console and its row in the docs all
follow from that field.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, Field, create_model
from pydantic.fields import FieldInfo

from webassay.errors import validating


class Section(StrEnum):
    """The heading under which a setting is shown."""

    CHOOSING = "Choosing episodes"
    PLAYING = "Playing"
    AGENT = "The agent"
    MODEL = "The model agent"
    JUDGE = "The judge"


@dataclass(frozen=True)
class Setting:
    """Describes one field of a settings group to the user. It goes in the field's `Annotated`."""

    section: Section
    label: str
    """A few words, for a form."""
    help: str
    unset: str = ""
    """What happens if it is not given, where the field's default does not say that."""
    is_secret: bool = False


@dataclass(frozen=True)
class SettingField:
    """One setting as the front ends see it."""

    name: str
    group: "type[SettingsGroup]"
    field: FieldInfo
    about: Setting

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def is_switch(self) -> bool:
        return bool in self._types

    @property
    def is_list(self) -> bool:
        return all(get_origin(kind) is list for kind in self._types)

    @property
    def is_number(self) -> bool:
        return all(kind in (int, float) for kind in self._types)

    @property
    def choices(self) -> tuple[str, ...]:
        """The values that it can take, if it takes nothing else."""
        [first, *others] = self._types
        return get_args(first) if get_origin(first) is Literal and not others else ()

    @property
    def default_text(self) -> str:
        """What happens if it is not given, in words. Empty if nothing does."""
        default = self.field.default
        if self.about.unset or default in (None, []):
            return self.about.unset
        if isinstance(default, bool):
            return "yes" if default else "no"
        return str(default)

    @property
    def _types(self) -> list[Any]:
        return _alternatives(self.field.annotation)


def _alternatives(annotation: Any) -> list[Any]:
    """Returns the members of a union, without None and without their constraints."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _alternatives(get_args(annotation)[0])
    if origin in (None, list, Literal):
        return [] if annotation is type(None) else [annotation]
    return [kind for member in get_args(annotation) for kind in _alternatives(member)]


class SettingsGroup(BaseModel, protected_namespaces=(), hide_input_in_errors=True):
    """Settings that belong together. Users give those of all groups in one flat namespace."""

    prefix: ClassVar[str] = ""
    """What goes before a field's name in that namespace."""

    @classmethod
    def settings(cls) -> dict[str, SettingField]:
        """Returns the group's settings, by the names that users give."""
        return {
            cls.prefix + name: SettingField(cls.prefix + name, cls, field, about)
            for name, field in cls.model_fields.items()
            for about in field.metadata
            if isinstance(about, Setting)
        }

    @classmethod
    def own_values(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the values that are for this group, by field name. None counts as not given."""
        own = {name: values.get(cls.prefix + name) for name in cls.model_fields}
        return {name: value for name, value in own.items() if value is not None}

    @classmethod
    def from_values(cls, values: Mapping[str, Any], base: Self | None = None) -> Self:
        """Builds the group from its own values, over those of `base`. Raises InputError."""
        kind = cls.prefix.replace("_", " ")
        with validating(f"Bad {kind}setting. {{problems}}."):
            return cls.model_validate(dict(base or {}) | cls.own_values(values))


def read_variables(names: Iterable[str]) -> dict[str, str]:
    """Returns the text of each named setting whose `WEBASSAY_*` variable is set."""
    # The groups are plain models, so that opening a stored plan never reads the environment.
    from pydantic_settings import BaseSettings, EnvSettingsSource

    fields: dict[str, Any] = dict.fromkeys(names, (str, ""))
    model = create_model("Variables", __base__=BaseSettings, **fields)
    texts = EnvSettingsSource(model, env_prefix="WEBASSAY_")()
    # Compose passes a variable that is not set as an empty one.
    return {name: text.strip() for name, text in texts.items() if text.strip()}


def _refuse_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def one_or_many(value: Any) -> Any:
    """Makes a list of a single value, and text of numbers."""
    items = value if isinstance(value, list) else [value]
    # An id such as 12 arrives from a data part as 12.0.
    return [
        f"{item:.15g}" if type(item) in (int, float) and abs(item) < 1e15 else item
        for item in items
    ]


def comma_list(value: Any) -> Any:
    """Makes one list of a text, or of texts, whose items are separated by commas."""
    items = one_or_many(value)
    if not all(isinstance(item, str) for item in items):
        return items
    return [word.strip() for item in items for word in item.split(",") if word.strip()]


Whole = Annotated[int, BeforeValidator(_refuse_bool)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_refuse_bool)]
Seconds = Annotated[Amount, Field(le=86_400)]
