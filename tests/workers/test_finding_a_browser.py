import pytest

from green_service.workers.browsers import find_browser
from webassay.errors import InputError

BUILDS = ".cache/ms-playwright"
FOR_TESTING = "Google Chrome for Testing"


def test_browsers_are_tried_in_the_documented_order(tmp_path):
    environ = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path)}
    with pytest.raises(InputError, match="--install-browser"):
        find_browser(environ)
    for better in (
        "bin/google-chrome",
        "bin/chromium",
        f"{BUILDS}/chromium-1117/chrome-mac/Chromium.app/Contents/MacOS/Chromium",
        f"{BUILDS}/chromium-1260/chrome-mac-arm64/{FOR_TESTING}.app/Contents/MacOS/{FOR_TESTING}",
        f"{BUILDS}/chromium-1117/chrome-linux/chrome",
        f"{BUILDS}/chromium-1260/chrome-linux64/chrome",
        f"{BUILDS}/chromium_headless_shell-1155/chrome-linux/headless_shell",
        f"{BUILDS}/chromium_headless_shell-1260/chrome-headless-shell-linux64/chrome-headless-shell",
        "bin/chromium-headless-shell",
    ):
        (program := tmp_path / better).parent.mkdir(parents=True, exist_ok=True)
        program.touch(0o755)
        assert find_browser(environ) == str(program)
    assert find_browser(environ | {"WEBASSAY_BROWSER": "chromium"}) == str(
        tmp_path / "bin/chromium"
    )
