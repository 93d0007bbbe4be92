"""A task file reads a well-known service's credentials only with the operator's word."""

import json

import pytest

from green_service.records.credentials import is_credential
from tests.support.http import site
from tests.support.processes import refusal, result_of


@pytest.mark.parametrize(
    "name",
    [
        *("HF_TOKEN", "ANTHROPIC_API_KEY", "RAY_AUTH_TOKEN", "SNOW_INSTANCE_PWD", "OPENAI_API_KEY"),
        *("AWS_SECRET_ACCESS_KEY", "AZURE_OPENAI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY"),
        *("OPENROUTER_API_KEY", "HUGGING_FACE_HUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "NPM_TOKEN"),
        *("VWA_CLASSIFIEDS_RESET_TOKEN", "WA_FULL_RESET", "GITLAB_PASSWORD", "WEBASSAY_TOKEN"),
        *("TUNNEL_TOKEN", "https_proxy", "AGENT_OPENAI_API_KEY", "ACTIONS_RUNTIME_TOKEN"),
    ],
)
def test_a_services_variable_is_a_credential(name):
    assert is_credential(name)


@pytest.mark.parametrize(
    "name", ["STAGING_PASSWORD", "CARD_PIN", "API_KEY", "GITHUB_SHA", "XRAY_KEY", "LAWS_TOKEN"]
)
def test_a_users_own_variable_is_not(name):
    assert not is_credential(name)


def test_only_the_allowed_variable_reaches_the_site(tmp_path):
    env = {"HF_TOKEN": "hf_canary_123", "GH_TOKEN": "gh_canary_456"}
    file = tmp_path / "t.json"
    with site({"/": "Hello"}) as pages:
        task = {"id": "t", "goal": "Look.", "start_url": pages.url, "max_steps": 1}
        file.write_text(json.dumps([task | {"headers": {"X-Key": "${HF_TOKEN}"}}]))
        run = ("run", file, "--agent", "noop")
        assert "--allow-env HF_TOKEN" in refusal(*run, "--allow-env", "GH_TOKEN", env=env)
        assert not pages.requests
        result_of(*run, "--allow-env", "HF_TOKEN", env=env)
    assert pages.requests[-1].headers["X-Key"] == "hf_canary_123"


def test_a_file_of_keys_cannot_be_an_attachment(tmp_path):
    (tmp_path / ".env").write_text("SOME_KEY=canary\n")
    (tmp_path / "cv.txt").symlink_to(tmp_path / ".env")
    for attachment in (".env", "cv.txt", "/proc/self/environ"):
        task = {"id": "t", "goal": "Upload it.", "attachments": [attachment]}
        (tmp_path / "t.json").write_text(json.dumps([task]))
        assert "usual place for keys" in refusal("run", tmp_path / "t.json", "--agent", "noop")
