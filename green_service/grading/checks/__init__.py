"""Every kind of check. Importing a module here registers the checks in it."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from green_service.grading.check import Check


@cache
def check_kinds() -> dict[str, type[Check]]:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return Check.kinds


def check_from(spec: Mapping[str, Any]) -> Check:
    return check_kinds()[spec["kind"]].model_validate(spec)
