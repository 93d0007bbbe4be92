import pytest

from green_service.workers.browsers import NoBrowser, find_browser, is_old
from webassay.errors import InputError

BUILDS = ".cache/ms-playwright"
FOR_TESTING = "Google Chrome for Testing"


def test_browsers_are_tried_in_the_documented_order(tmp_path):
    environ = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path)}
    with pytest.raises(NoBrowser, match="--install-browser"):
        find_browser(environ)
    for better in (
        f"{BUILDS}/chromium-1117/chrome-mac/Chromium.app/Contents/MacOS/Chromium",
        f"{BUILDS}/chromium-1117/chrome-linux/chrome",
        f"{BUILDS}/chromium_headless_shell-1155/chrome-linux/headless_shell",
        "bin/google-chrome",
        "bin/chromium",
        f"{BUILDS}/chromium-1260/chrome-mac-arm64/{FOR_TESTING}.app/Contents/MacOS/{FOR_TESTING}",
        f"{BUILDS}/chromium-1200/chrome-linux64/chrome",
        f"{BUILDS}/chromium-1260/chrome-linux64/chrome",
        f"{BUILDS}/chromium_headless_shell-1260/chrome-headless-shell-linux64/chrome-headless-shell",
        "bin/chromium-headless-shell",
    ):
        (program := tmp_path / better).parent.mkdir(parents=True, exist_ok=True)
        program.touch(0o755)
        assert find_browser(environ) == str(program)
    assert find_browser(environ | {"WEBASSAY_BROWSER": "chromium"}) == str(
        tmp_path / "bin/chromium"
    )


def test_a_window_gets_the_full_browser_and_never_a_headless_shell(tmp_path):
    environ = {"PATH": str(tmp_path), "HOME": str(tmp_path), "DISPLAY": ":0"}
    (tmp_path / "chromium-headless-shell").touch(0o755)
    (tmp_path / "chromium").touch(0o755)

    assert find_browser(environ, windowed=True) == str(tmp_path / "chromium")


def test_a_wrongly_named_browser_is_not_cured_by_installing_one(tmp_path):
    with pytest.raises(InputError, match="WEBASSAY_BROWSER is") as raised:
        find_browser({"WEBASSAY_BROWSER": str(tmp_path / "nothing")})

    assert not isinstance(raised.value, NoBrowser)


@pytest.mark.parametrize(
    ("version", "expected"),
    [("99.0.4844.51", True), ("142.0.7444.175", True), ("143.0.7499.4", False)],
)
def test_a_browser_is_old_by_its_major_version(version, expected):
    assert is_old(version) == expected
