import pytest

from green_service.workers.browsers import find_browser
from webassay.errors import InputError


def test_browsers_are_tried_in_the_documented_order(tmp_path):
    environ = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path)}
    with pytest.raises(InputError, match="--install-browser"):
        find_browser(environ)
    for better in (
        "bin/google-chrome",
        "bin/chromium",
        ".cache/ms-playwright/chromium-1117/chrome-linux/chrome",
        "bin/chromium-headless-shell",
    ):
        (program := tmp_path / better).parent.mkdir(parents=True, exist_ok=True)
        program.touch(0o755)
        assert find_browser(environ) == str(program)
    assert find_browser(environ | {"WEBASSAY_BROWSER": "chromium"}) == str(
        tmp_path / "bin/chromium"
    )
