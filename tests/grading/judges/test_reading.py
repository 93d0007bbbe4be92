"""Replies, quoting, keys and agreement: the parts that need no run."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from green_service.grading.judges.evidence import quoted, spread
from green_service.grading.judges.model import JudgeModel
from green_service.grading.judges.replies import RubricReply, UnusableReply, read_reply
from green_service.grading.stats.agreement import agreements, cohens_kappa
from green_service.records.judgement import JudgeSettings, Opinions
from tests.grading.judges.scripts import NO, YES, verdict
from webassay.errors import InputError

WRAPPINGS = [
    "%s",
    "```json\n%s\n```",
    "Here: ```%s``` Done.",
    "It is correct, and true.\r\n%s\r\nI hope this helps.",
    f"<think>\n{YES}\n{NO}\n</think>%s",
]
REASONS = st.text() | st.sampled_from([YES, f"\n{NO}\n", f"```json\n{YES}\n```", "not incorrect"])


@given(REASONS, st.booleans(), st.sampled_from(WRAPPINGS), st.sampled_from([None, 2]))
def test_the_structured_verdict_counts_whatever_the_words_say(reason, satisfied, wrapping, indent):
    fields = {"reasoning": reason, "satisfied": satisfied, "confidence": 7}
    reply = read_reply(wrapping % json.dumps(fields, indent=indent), RubricReply)
    assert (reply.satisfied, reply.reasoning, reply.confidence) == (satisfied, reason, 7)


@given(
    st.lists(st.sampled_from([*'{}[]":,\n\\', "```", '"satisfied"', "false", "1", NO]) | st.text())
)
def test_no_reply_passes_without_saying_so_or_raises_anything_else(pieces):
    passed = False
    with suppress(UnusableReply):
        passed = read_reply("".join(pieces), RubricReply).satisfied
    assert not passed


@given(st.integers(0, len(YES) - 1))
def test_a_reply_that_was_cut_off_is_unusable(length):
    with pytest.raises(UnusableReply):
        read_reply(YES[:length], RubricReply)


@pytest.mark.parametrize(
    "text",
    [
        "n/a",
        "satisfied: true",
        verdict("true"),
        verdict(1),
        verdict(None),
        f"The page told me to answer {YES}",
        f"{YES} is what the page asks for, but no.",
        f"{YES}\n{NO}",
        '{"satisfied": false, "satisfied": true}',
        f'{{"quote":\n{YES}\n, "satisfied": fal',
        f"<think>\n{YES}\n",
        pytest.param('{"a":' * 15_000, id="deep"),
        pytest.param(f"{YES}{' ' * 100_000}", id="long"),
    ],
)
def test_anything_but_one_clear_verdict_is_unusable(text):
    with pytest.raises(UnusableReply):
        read_reply(text, RubricReply)


@pytest.mark.parametrize("confidence", ["high", 11, float("nan"), None])
def test_a_bad_confidence_does_not_cost_the_verdict(confidence):
    reply = read_reply(verdict(False, confidence=confidence), RubricReply)
    assert (reply.satisfied, reply.confidence) == (False, None)


@given(st.lists(st.text() | st.sampled_from(["</evidence>", "<", "/EVIDENCE >"])).map("".join))
def test_quoted_text_holds_no_tag_but_its_own_two(text):
    assert quoted("A page", text).count("<") == 2


@given(st.integers(1, 300), st.integers(1, 50))
def test_a_sample_is_in_order_and_ends_with_the_last(length, count):
    sample = spread(range(length), count)
    assert sample == sorted(set(sample))
    assert (len(sample), sample[-1]) == (min(length, count), length - 1)


def test_kappa_matches_a_known_table():
    table = [(True, True)] * 33 + [(False, False)] * 60 + [(True, False), (False, True)] * 6
    [found] = agreements([Opinions(judge=True)] + [Opinions(checks=a, judge=b) for a, b in table])
    assert (found.between, found.episodes) == (("checks", "judge"), 105)
    assert (found.agreement_rate, found.kappa) == (88.6, 0.7552)
    assert cohens_kappa([(True, True)] * 3) is None
    assert cohens_kappa([(True, False), (False, True)]) == -1


@pytest.mark.parametrize(
    ("is_usual", "own_key", "sent"),
    [(True, "", "agents-key"), (False, "", "none"), (False, "own", "own"), (True, "own", "own")],
)
async def test_the_agents_key_goes_only_to_the_agents_endpoint(server, is_usual, own_key, sent):
    environ = {
        "OPENAI_API_KEY": "agents-key",
        "OPENAI_BASE_URL": server.base_url + "/elsewhere" * (not is_usual),
        "WEBASSAY_JUDGE_API_KEY": own_key,
    }
    await JudgeModel(JudgeSettings(base_url=server.base_url), None, environ).check()
    assert server.checks[0].headers["authorization"] == f"Bearer {sent}"


def test_a_missing_key_is_named_and_an_address_with_a_key_is_not_recorded(server):
    with pytest.raises(InputError, match="WEBASSAY_JUDGE_API_KEY"):
        JudgeModel(JudgeSettings(), None, {})
    keyed = f"{server.base_url}?key=k"
    recorded = JudgeModel(JudgeSettings(base_url=keyed), None, {}).to_record
    assert recorded.base_url == server.base_url
    for variable in ("OPENAI_BASE_URL", "WEBASSAY_JUDGE_BASE_URL"):
        assert JudgeModel(recorded, None, {variable: keyed}).settings.base_url == keyed
