"""Plays an episode with the baseline's rules, and no model."""

from collections import Counter

from webassay.calls import Call
from webassay.protocol import NO_MODEL, AgentProfile, Observation, Reply, Usage
from white_service.baseline import rules
from white_service.baseline.dates import set_date
from white_service.baseline.goal import Goal
from white_service.baseline.page import Page

_PREPARING = (
    set_date,
    rules.fill_fields,
    rules.tick_boxes,
    rules.choose_option,
    rules.click_quoted,
)
_CONCLUDING = (rules.click_mentioned, rules.click_the_only_one)


class BaselineAgent:
    """Takes the first action that a rule proposes and that it has not tried yet."""

    profile = AgentProfile(
        name="webassay baseline agent (no model)",
        description="Follows a few fixed rules over the goal and the page. It uses no model.",
        observe=["axtree", "html"],
        model=f"{NO_MODEL} (baseline)",
    )

    def __init__(self) -> None:
        self._tried: list[int] = []
        self._failures: Counter[int] = Counter()

    def act(self, observation: Observation) -> Reply:
        # An action can time out on a busy machine, so one that failed gets a second try.
        if observation.last_action_error and self._tried:
            self._failures[self._tried[-1]] += 1
            if self._failures[self._tried[-1]] == 1:
                self._tried.pop()
        call, reason = self._choose(observation)
        return Reply(action=str(call), reasoning=reason, usage=Usage(model=self.profile.model))

    def _choose(self, observation: Observation) -> tuple[Call, str]:
        """Returns the next action, and the reason for it."""
        if observation.dialog:
            return Call("accept_dialog"), "Answer the open dialog."
        goal = Goal(observation.goal)
        page = Page(observation)
        # Pressing Submit with nothing done is a guess, and some tasks wrongly reward it.
        may_conclude = bool(self._tried) or not goal.has_several_parts
        usable_rules = _PREPARING + _CONCLUDING if may_conclude else _PREPARING
        for rule in usable_rules:
            for call in rule(goal, page):
                # Turning a calendar repeats one action, which is new while the page changes.
                attempt = hash((str(call), page.text if rule is set_date else ""))
                allowed = call.name in observation.actions or not observation.actions
                if allowed and attempt not in self._tried:
                    self._tried.append(attempt)
                    return call, rule.__doc__ or ""
        return Call("finish"), "No rule applies."
