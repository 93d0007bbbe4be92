"""The three applications, which the user runs, and the demo accounts that their images publish."""

from collections.abc import Mapping
from dataclasses import dataclass

from green_service.records.setup import PageSetup

DRIVER = "st"


@dataclass(frozen=True)
class Application:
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
        """Which spelling of the address's variable, or of `_USERNAME` or `_PASSWORD`, is set."""
        spellings = (f"{self.variable}{suffix}", f"WA_{self.variable}{suffix}")
        return next((name for name in spellings if environ.get(name)), None)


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
