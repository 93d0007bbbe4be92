import json
from contextlib import suppress

import pytest
from a2a.types import Part
from hypothesis import given
from hypothesis import strategies as st

from green_service.grading.stats.rates import wilson_interval
from green_service.records.config import DEFAULT_TASKS, Config
from green_service.runs.planning import plan_episodes
from green_service.server.requests import read_request
from green_service.tasks.catalogue import Catalogue
from webassay.errors import InputError
from webassay.text import MAX_NESTING, nests_too_deep
from webassay.wire import data_part

AGENT = {"purple": "http://127.0.0.1:8080/purple"}
CATALOGUE = Catalogue({})


def read(fields, bare=None):
    text = fields if isinstance(fields, str) else json.dumps(fields)
    return read_request([Part(text=text)], bare or {})


def chosen(**config):
    tasks = CATALOGUE.choose(read({"participants": AGENT, "config": config}).config)
    return [task.name.removeprefix("miniwob.") for task in tasks]


def test_a_request_needs_only_a_participant():
    request = read({"participants": AGENT})
    assert (request.agent_url, request.config.tasks) == (AGENT["purple"], DEFAULT_TASKS)


def test_a_data_part_is_read_although_its_integers_are_floats():
    config = {"task_name": "miniwob", "seeds": [3, 7], "max_steps": 4, "task_ids": [12]}
    read = read_request(
        [Part(text="Go."), data_part({"participants": AGENT, "config": config})], {}
    )
    assert (read.config.seeds, read.config.max_steps, read.config.task_ids) == ([3, 7], 4, ["12"])


def test_an_unknown_key_warns_with_the_nearest_name():
    request = read({"participants": AGENT, "seeds": 2, "config": {"max_step": 3}})
    assert request.warnings == [
        "Ignored the unknown request key 'seeds'. It belongs inside 'config'.",
        "Ignored the unknown config key 'max_step'. Did you mean 'max_steps'?",
    ]


def test_nested_config_is_merged_with_the_shard_keys_beside_it():
    config = {"assessment_config": {"seeds": 3}, "shard_index": 1, "num_shards": 2}
    merged = read({"participants": AGENT, "config": config}).config
    assert (merged.seeds, merged.shard_index) == (3, 1)


def test_the_operators_config_serves_bare_requests_only():
    kickoff = "Your task is to assess the agent located at:\n<white_agent_url>\nhttp://a:1\n</white_agent_url>\n"
    assert (read(kickoff, {"seeds": 4}).agent_url, read(kickoff, {"seeds": 4}).config.seeds) == (
        "http://a:1",
        4,
    )
    own = read(kickoff + '<env_config>{"max_steps": 2}</env_config>', {"seeds": 4}).config
    assert (own.seeds, own.max_steps) == (1, 2)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ("Hello", "not an assessment request"),
        ('{"participants": ', "not valid JSON"),
        ('{"config": ' + "[" * 100, "nests more than"),
        ({}, "no participants"),
        ({"participants": {"a": "http://a", "b": "http://b"}}, "2 participants"),
        ({"participants": ["http://a"]}, "'participants' must be a JSON object"),
        ({"participants": {"a": 5}}, "address"),
    ]
    + [
        ({"participants": AGENT, "config": {key: value}}, key)
        for key, value in [
            ("seeds", 0),
            ("seeds", "all"),
            ("seeds", [-1]),
            ("seeds", True),
            ("max_steps", 1.5),
            ("observe", ["video"]),
            ("actions", "bids"),
            ("step_timeout", float("nan")),
            ("tasks", []),
            ("shard_index", 1),
            ("agent_token", 5),
            ("concurrency", 10**6),
        ]
    ],
)
def test_a_bad_request_names_its_fault(fields, reason):
    with pytest.raises(InputError, match=reason):
        read(fields)


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(
    st.dictionaries(
        st.sampled_from([*Config.model_fields, "assessment_config"]), VALUES, max_size=2
    )
)
def test_any_config_is_refused_clearly_or_can_be_stored(config):
    with suppress(InputError):
        accepted = read({"participants": AGENT, "config": config}).config
        assert Config.model_validate_json(accepted.model_dump_json()) == accepted


def test_filters_narrow_the_choice():
    assert chosen(tasks=["miniwob.click-test", "miniwob.enter-t*"], exclude="*-2", limit=3) == [
        "click-test",
        "enter-text",
        "enter-text-dynamic",
    ]
    assert chosen(tasks="miniwob", task_ids=["terminal", "miniwob.hot-cold"]) == [
        "hot-cold",
        "terminal",
    ]
    assert (
        len(chosen(tasks="miniwob", split="train")) + len(chosen(tasks="miniwob", split="test"))
        == 125
    )
    assert len(chosen(tasks="miniwob", tag="nodelay", site="miniwob")) == 6


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"tasks": "miniwob.click-tset"}, "Did you mean 'miniwob.click-test'?"),
        ({"tasks": "/etc/hostname"}, "No task named"),
        ({"tasks": "os:getcwd"}, "No task named"),
        ({"tasks": "miniwob", "task_ids": "terminl"}, "Did you mean 'terminal'?"),
        ({"tasks": "miniwob", "tag": "nope"}, "filters leave none"),
    ],
)
def test_choosing_nothing_is_an_error(config, reason):
    with pytest.raises(InputError, match=reason):
        chosen(**config)


@given(st.integers(1, 20), st.integers(1, 4), st.integers(1, 3), st.none() | st.integers(1, 70))
def test_shards_cover_each_episode_exactly_once(shards, seeds, repeats, instances):
    settings = {"seeds": seeds, "repeats": repeats, "num_instances": instances}
    tasks = CATALOGUE.choose(Config())
    whole = plan_episodes(Config(**settings), tasks)
    shares = [
        plan_episodes(Config(**settings, num_shards=shards, shard_index=n), tasks)
        for n in range(shards)
    ]
    assert sorted((e for share in shares for e in share), key=lambda e: e.index) == whole
    assert len(whole) == min(len(tasks) * seeds * repeats, instances or 1000)
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_too_many_episodes_are_refused_before_they_are_listed():
    with pytest.raises(InputError, match="50000000000 episodes"):
        plan_episodes(Config(seeds=100_000, repeats=100_000), CATALOGUE.choose(Config()))


def test_the_interval_is_wilsons():
    assert wilson_interval(3, 4) == (30.1, 95.4)
    assert wilson_interval(0, 10) == (0, 27.8)


@given(st.text('"\\[]{}a', max_size=12), st.integers(MAX_NESTING - 2, MAX_NESTING + 2))
def test_only_brackets_outside_strings_count_as_nesting(text, depth):
    nested = "[" * depth + json.dumps(text) + "," + json.dumps(text + "[" * 40) + "]" * depth

    assert nests_too_deep(nested) == (depth > MAX_NESTING)
