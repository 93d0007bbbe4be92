"""Keeps each key to the addresses that its owner gave it for.

A run's folder names addresses, and anyone may have written it. So a key from the environment goes
to a stored address only if the environment names that address too, or if this user has already
sent that very key there. Those pairs are remembered, as hashes, in the user's own state folder.
"""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from webassay.errors import InputError
from webassay.models.addresses import (
    endpoint_identity,
    same_endpoint,
    storable,
    with_own_credentials,
)
from webassay.models.apis import OPENAI, Provider, provider_of
from webassay.text import clip


@dataclass(frozen=True)
class Key:
    """One of the keys that a run can use, and the settings that say where it goes."""

    variable: str
    address_variable: str
    address_flag: str
    is_for_a_model: bool = True
    """If so, its address defaults to the endpoint that the provider's own key is for."""
    provider: Provider = OPENAI
    has_fallback: bool = False
    """Whether the provider's own variable is read if `variable` is not set."""

    def variable_in(self, environ: Mapping[str, str]) -> str:
        """Returns the name of the variable that holds the key."""
        if self.has_fallback and not environ.get(self.variable, "").strip():
            return self.provider.key_variable(environ)
        return self.variable

    def value(self, environ: Mapping[str, str]) -> str:
        return environ.get(self.variable_in(environ), "").strip()

    def own_address(self, environ: Mapping[str, str]) -> str:
        """Returns the address that the environment gives the key for, or "" if there is none."""
        named = environ.get(self.address_variable, "").strip()
        if not named and self.is_for_a_model:
            return self.provider.endpoint(environ)
        return named

    def may_go_to(self, address: str, environ: Mapping[str, str]) -> bool:
        """Whether the environment's key, if it has one, was given for that address."""
        key = self.value(environ)
        # A key that is named after no maker is OpenAI's, unless its own address is given too.
        may_be_anothers = self.variable_in(environ) == self.variable and self.provider is not OPENAI
        is_paired = not may_be_anothers or environ.get(self.address_variable, "").strip()
        if not key or (is_paired and same_endpoint(address, self.own_address(environ))):
            return True
        marker = _marker(key, address, environ)
        return marker is not None and os.path.exists(marker)  # noqa: PTH110  (it never raises)

    def check_stored(self, address: str, environ: Mapping[str, str]) -> None:
        """Raises InputError unless the environment's key may go to an address from a plan."""
        try:
            shown = clip(storable(address), 300)
        except ValueError:
            raise InputError(f"The run's address is damaged. Give {self.address_flag}.") from None
        if not self.may_go_to(address, environ):
            variable = self.variable_in(environ)
            raise InputError(
                f"This run's folder names {shown}, and the key in {variable} was not given for "
                f"that address, so nothing was sent. If the key is meant for it, add "
                f"{self.address_flag} with that address. To go on with no key, set {variable} to "
                "an empty value."
            )

    def restored(self, address: str, environ: Mapping[str, str]) -> str:
        """Returns a stored address, with the credentials that the environment's copy of it has."""
        return with_own_credentials(
            address, [self.own_address(environ), self.provider.endpoint(environ)]
        )


MODEL_KEY = Key("WEBASSAY_MODEL_API_KEY", "WEBASSAY_BASE_URL", "--base-url", has_fallback=True)
JUDGE_KEY = Key("WEBASSAY_JUDGE_API_KEY", "WEBASSAY_JUDGE_BASE_URL", "--judge-base-url")
AGENT_TOKEN = Key("WEBASSAY_AGENT_TOKEN", "WEBASSAY_AGENT", "--agent", is_for_a_model=False)


def model_key(api: str | None) -> Key:
    """Returns the model agent's key for an API. One maker's key never goes to another's API."""
    return replace(MODEL_KEY, provider=provider_of(api))


def remember(key: str | None, address: str, environ: Mapping[str, str]) -> None:
    """Notes that the user gave this key for this address, so that resuming needs no flag."""
    if key and (marker := _marker(str(key).strip(), address, environ)):
        # Where nothing can be written, a resume asks for the address again.
        with suppress(OSError):
            marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            marker.touch()


def _marker(key: str, address: str, environ: Mapping[str, str]) -> Path | None:
    """Returns the empty file that stands for this key at this address, if there can be one."""
    if state := environ.get("XDG_STATE_HOME"):
        folder = Path(state)
    elif home := environ.get("HOME") or environ.get("USERPROFILE"):
        folder = Path(home, ".local", "state")
    else:
        return None
    try:
        pair = f"{endpoint_identity(address)}\n{key}".encode()
    except ValueError:
        return None
    return folder / "webassay" / "known-keys" / hashlib.sha256(pair).hexdigest()
