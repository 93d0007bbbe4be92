import os

import pytest


@pytest.fixture(autouse=True)
def no_real_sites(monkeypatch):
    """A developer's own deployment must never be reached from a test."""
    for name in list(os.environ):
        if name.removeprefix("WA_").startswith(("GITLAB", "SUITECRM", "SHOPPING_ADMIN")):
            monkeypatch.delenv(name)
