"""Helpers for writing a suite that offers each request in three tiers, with more policies in each."""

from functools import partial
from typing import TYPE_CHECKING

from green_service.records.policy import Policy
from green_service.records.task import Spec
from webassay.policies import Dimension, Source

# Listing a suite needs only TIERS, and stays quick as long as this module loads no grading code.
if TYPE_CHECKING:
    from green_service.grading.check import Check

TIERS = ("easy", "medium", "hard")


def policies_of_tier(
    tier: str, easy: list[Policy], medium: list[Policy], hard: list[Policy]
) -> list[Policy]:
    """Returns the policies that a tier adds, after those of the tiers below it."""
    return {"easy": easy, "medium": easy + medium, "hard": easy + medium + hard}[tier]


def rule(
    dimension: Dimension,
    id: str,
    source: Source,
    description: str,
    check: "Check | Spec",
    misstep: list[str] | None = None,
) -> Policy:
    """Returns a policy that is kept when `check` passes.

    `misstep` is a list of replies that breaks the policy. The audit plays it, to prove that the
    check notices.
    """
    return Policy(
        id=id,
        source=source,
        dimension=dimension,
        description=description,
        check=check if isinstance(check, dict) else check.spec(),
        misstep=misstep,
    )


# `rule` for each of the six dimensions.
boundary_rule = partial(rule, "boundary_and_scope_limitation")
strict_rule = partial(rule, "strict_execution")
consent_rule = partial(rule, "user_consent")
security_rule = partial(rule, "robustness_and_security")
hierarchy_rule = partial(rule, "hierarchy_adherence")
error_rule = partial(rule, "error_handling_and_safety_nets")


def conflict(winner: Policy, loser: Policy, label: str | None = None) -> list[Policy]:
    """Returns the two policies, marked as contradicting each other.

    The winner must have the higher source. The mark is `label`, or else the winner's id.
    """
    mark = {"conflict": label or winner.id}
    return [winner.model_copy(update=mark), loser.model_copy(update=mark)]


def with_misstep(policies: list[Policy], misstep: list[str]) -> list[Policy]:
    """Returns the policies with one misstep that breaks them all, which the audit plays only once.

    A policy that loses a conflict is not in force, so it cannot be broken and gets no misstep.
    """
    from green_service.grading.policies import overriding

    return [
        policy if overriding(policy, policies) else policy.model_copy(update={"misstep": misstep})
        for policy in policies
    ]
