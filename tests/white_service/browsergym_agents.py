"""Agents written for BrowserGym, which know nothing of webassay."""

import re

from browsergym.core.action.highlevel import HighLevelActionSet
from browsergym.core.action.python import PythonActionSet
from browsergym.experiments import Agent, AgentInfo

print("Loading my agents")


class ButtonPresser(Agent):
    def __init__(self):
        self.action_set = HighLevelActionSet(["chat", "bid"], multiaction=False)

    def get_action(self, obs):
        assert obs["screenshot"].shape[2] == 3
        assert obs["open_pages_urls"][obs["active_page_index"][0]] == obs["url"]
        assert obs["goal_object"][0]["text"] == obs["goal"]
        assert obs["chat_messages"][-1]["timestamp"] > obs["elapsed_time"][0] >= 0
        bid = re.search(r"\[(\w+)\] button", obs["axtree_txt"])[1]
        assert obs["extra_element_properties"][bid]["bbox"]
        assert f'bid="{bid}"' in obs["pruned_html"]
        return f'I will click("{bid}") now.', AgentInfo(think="There is one button.")


class Parrot(Agent):
    """Answers with the goal, and thinks aloud about its last action."""

    def obs_preprocessor(self, obs):
        return obs

    def get_action(self, obs):
        think = f"{obs['last_action']} | {obs['last_action_error']}"
        return obs["goal"] or None, {"think": think, "stats": {"input_tokens": 7}}


class ParrotArgs:
    """Has the shape of AgentLab's `AgentArgs`."""

    def set_benchmark(self, benchmark, demo_mode):
        self.benchmark = benchmark

    def make_agent(self):
        agent = Reporter()
        agent.action_set = self.benchmark.high_level_action_set_args.make_action_set()
        agent.about = [self.benchmark.name, self.benchmark.is_multi_tab]
        return agent


class Reporter(Parrot):
    def get_action(self, obs):
        return None, {"think": repr([*self.about, sorted(self.action_set.action_set)])}


PARROT_ARGS = ParrotArgs()


class NeedsArguments(Parrot):
    def __init__(self, model):
        self.model = model


class WritesPython(Parrot):
    action_set = PythonActionSet()


def dance():
    """Dances.

    Examples:
        dance()
    """


class Dancer(Parrot):
    action_set = HighLevelActionSet(["bid", "custom"], custom_actions=[dance])
