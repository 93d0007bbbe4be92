"""An agent under `serve_agent` may return whatever a function agent may."""

import sys

import pytest

from tests.support.processes import result_of, serving

AGENT = r"""
import re, sys
from webassay import AgentProfile, Reply, serve_agent

class Typist:
    '''Plays MiniWoB's enter-text, and gives each step's answer in another form.'''

    profile = AgentProfile(observe=["axtree"], actions=["bid", "coord"], max_batch=2)

    def act(self, observation):
        word = re.search('"(.+)"', observation.goal)[1]
        box, button = re.findall(r"\[(\w+)\] (?:textbox|button)", observation.axtree_txt)
        return [
            Reply(action="noop(0)", reasoning="Half of a pair: \ud83d"),
            [f"click({box!r})", {"type": "type", "text": word[0]}],
            {"type": "type", "text": word[1:]},
            (f"click({button!r})",),
        ][observation.step]

class Silent:
    profile = None

    def act(self, observation):
        pass

if __name__ == "__main__":
    agent = globals()[sys.argv[1]]
    serve_agent(agent, agent.profile, port=int(sys.argv[-1]))
"""


@pytest.fixture(params=["as a function", "served"])
def play(request, tmp_path):
    """Returns the function that plays one episode with a class of AGENT."""
    (file := tmp_path / "agent.py").write_text(AGENT)

    def episode_of(agent):
        return result_of("run", "miniwob.enter-text", "--agent", agent)["episodes"][0]

    def play(name):
        if request.param == "as a function":
            return episode_of(f"{file}:{name}")
        with serving(file, name, command=[sys.executable]) as server:
            return episode_of(server.url)

    return play


def test_a_reply_a_list_and_a_cla_action_are_all_carried_out(play):
    episode = play("Typist")
    assert episode["outcome"] == "passed", episode


def test_anything_else_is_the_agents_error_and_says_what_an_action_is(play):
    episode = play("Silent")
    assert episode["outcome"] == "agent_error"
    assert "returned no action" in episode["error"] and "not NoneType" in episode["error"]
