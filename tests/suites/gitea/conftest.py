import os

import pytest

from green_service.suites.gitea.site.program import find_gitea
from webassay.errors import InputError


@pytest.fixture(scope="session")
def gitea_program():
    try:
        return find_gitea()
    except InputError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))
