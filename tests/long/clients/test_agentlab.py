"""AgentLab's real GenericAgent, served by the light distribution, with a scripted model."""

import re

import pytest

from tests.support.environments import LIGHT_DISTRIBUTION, new_environment
from tests.support.model_server import model_server
from tests.support.processes import refusal, result_of, serving

AGENTLAB = "agentlab==0.4.2"
NO_OUTSIDE_CALLS = {
    # LiteLLM then reads its own copy of the prices. It also brings the tokenizer of these models.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "RAY_USAGE_STATS_ENABLED": "0",
}


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    """The `webassay` command of an environment that also holds AgentLab."""
    folder = tmp_path_factory.mktemp("agentlab")
    # GenericAgent never imports PyTorch, whose default build is several gigabytes.
    (excluded := folder / "excluded.txt").write_text("torch\n")
    python = new_environment(folder / "env", AGENTLAB, LIGHT_DISTRIBUTION, "--excludes", excluded)
    return [python.with_name("webassay")]


def played(light, agent, model, home, *arguments):
    settings = NO_OUTSIDE_CALLS | {
        "OPENAI_BASE_URL": model.base_url,
        "OPENAI_API_KEY": "scripted",
        "AGENTLAB_EXP_ROOT": home,
    }
    reference = f"agentlab.agents.generic_agent:{agent}"
    with serving("white", "--agent-class", reference, command=light, env=settings) as white:
        return result_of("run", "miniwob.enter-text", "--agent", white.url, *arguments)


def enters_the_text(request):
    """Plays MiniWoB's enter-text from nothing but AgentLab's own prompt."""
    word = re.search(r'Enter "(.+?)" into the text field', request.text)[1]
    if f"value='{word}'" in request.text:
        button = re.search(r"\[(\w+)\] button 'Submit'", request.text)[1]
        return f"<think>It is typed.</think><action>click({button!r})</action>"
    box = re.search(r"\[(\w+)\] textbox", request.text)[1]
    return f"<think>The box is empty.</think><action>fill({box!r}, {word!r})</action>"


@pytest.mark.parametrize(("agent", "images"), [("AGENT_4o_MINI", 0), ("AGENT_4o_MINI_VISION", 1)])
def test_the_generic_agent_solves_a_miniwob_task(light, tmp_path, agent, images):
    with model_server(enters_the_text) as model:
        result = played(light, agent, model, tmp_path, "--seeds", 2, "--concurrency", 2)

    assert [episode["outcome"] for episode in result["episodes"]] == ["passed", "passed"], result
    assert [request.images for request in model.requests] == [images] * 4
    assert result["usage"]["input_tokens"] == 400 and result["usage"]["cost_usd"] > 0
    # AgentLab adds the HTML only when it is told that the benchmark is MiniWoB.
    assert all("## HTML:" in request.text for request in model.requests)


def test_the_generic_agent_is_told_of_an_action_that_failed(light, tmp_path):
    with model_server("<action>click('9999')</action>", enters_the_text) as model:
        result = played(light, "AGENT_4o_MINI", model, tmp_path)

    assert result["score"] == 1, result
    assert re.search(r"Error from previous action:\s+.*9999", model.requests[1].text)


def test_the_bundled_model_agent_refuses_agentlabs_old_openai(light):
    with model_server() as model:
        assert "'openai>=3'" in refusal("white", "--base-url", model.base_url, command=light)
