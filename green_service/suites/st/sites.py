"""Describes the three applications that the user runs, and the demo accounts of their images."""

from collections.abc import Mapping
from dataclasses import dataclass

from green_service.records.setup import PageSetup
from webassay.errors import InputError

DRIVER = "st"


@dataclass(frozen=True)
class Application:
    """One application: the variable that gives its address, and how to sign in to it."""

    title: str
    variable: str
    login_path: str
    username_label: str
    username: str
    password: str

    @property
    def placeholder(self) -> str:
        return f"__{self.variable}__"

    def variable_in(self, environ: Mapping[str, str], suffix: str = "") -> str | None:
        """Returns the spelling that is set of the address's variable, or of one with a suffix."""
        spellings = (f"{self.variable}{suffix}", f"WA_{self.variable}{suffix}")
        return next((name for name in spellings if environ.get(name)), None)

    def address_in(self, environ: Mapping[str, str]) -> str | None:
        """Returns the address that the environment gives. Raises InputError for a bad one."""
        from green_service.tasks.formats.native import whole_address

        if not (variable := self.variable_in(environ)):
            return None
        try:
            return whole_address(environ[variable], variable).rstrip("/")
        except ValueError as error:
            raise InputError(f"{error}.") from None


APPLICATIONS = {
    "gitlab": Application(
        "GitLab", "GITLAB", "/users/sign_in", "Username or email", "byteblaze", "hello1234"
    ),
    "suitecrm": Application("SuiteCRM", "SUITECRM", "", "Username", "user", "bitnami"),
    "shopping_admin": Application(
        "Magento's admin", "SHOPPING_ADMIN", "", "Username", "admin", "admin1234"
    ),
}


class StSetup(PageSetup):
    """The `st` driver's parameters. They hold no credentials."""

    addresses: dict[str, str | None]
    """By application. None where no variable gave one."""
    require_login: bool = True
    start_urls: list[str]
    scripts: list[str]
    """Bodies of JavaScript functions, run once in the last tab."""
