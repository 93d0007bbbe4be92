"""Makes a command's flags from the fields that declare the settings."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Annotated, Any

import typer

from webassay.settings import SettingField

Command = Callable[..., None]


def setting_flags(
    settings: Iterable[SettingField],
    helps: Mapping[str, str] = {},
    aliases: Mapping[str, str] = {},
) -> Callable[[Command], Command]:
    """Gives a command a flag for each setting. Those that are used arrive in its `flags`.

    `helps` replaces a setting's own help, and `aliases` gives its flag a second spelling.
    """
    added = [_parameter(s, helps.get(s.name), aliases.get(s.name)) for s in settings]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            flags = {parameter.name: arguments.pop(parameter.name) for parameter in added}
            command({name: flag for name, flag in flags.items() if flag is not None}, **arguments)

        _flags, *own = inspect.signature(command).parameters.values()
        parameters = [*own, *added]
        # Typer reads both of these.
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_flags

    return decorate


def _parameter(setting: SettingField, help: str | None, alias: str | None) -> inspect.Parameter:
    """Returns a setting's flag. Its value is taken as text, since the setting's field validates it."""
    kind: Any = str
    if setting.is_switch:
        kind = bool
    elif setting.is_list:
        kind = list[str]
    if help is None:
        help = setting.about.help
        if setting.default_text:
            help += f" Default: {setting.default_text}."
    spellings = [alias, setting.flag] if alias else []
    option = typer.Option(
        *spellings,
        help=help,
        metavar="NUMBER" if setting.is_number else None,
        rich_help_panel=setting.about.section,
        show_default=False,
    )
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
