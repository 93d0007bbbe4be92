"""Our catalogues are data, so they are compared with BrowserGym's own objects."""

import inspect

from browsergym.core.action import functions
from browsergym.core.action.highlevel import ACTION_SUBSETS
from browsergym.experiments.benchmark import DEFAULT_BENCHMARKS
from browsergym.miniwob import ALL_MINIWOB_TASKS

from green_service.records.config import Config
from green_service.runs.planning import plan_episodes
from green_service.suites.miniwob import STRICT_THRESHOLDS
from green_service.tasks.suite import suite_named
from webassay.actions import DIALOG_ACTIONS, NOT_IN_BROWSERGYM, SIGNATURES, SUBSETS, bind
from webassay.replies import read_reply


def test_the_subsets_are_browsergyms():
    theirs = {name: {f.__name__ for f in members} for name, members in ACTION_SUBSETS.items()}
    assert theirs == {name: SUBSETS[name] for name in SUBSETS.keys() - {"download", "gesture"}}


def test_the_signatures_are_browsergyms():
    for name in SIGNATURES.keys() - {"finish", *NOT_IN_BROWSERGYM, *DIALOG_ACTIONS}:
        parameters = inspect.signature(getattr(functions, name)).parameters.values()
        written = [
            p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in parameters
        ]
        assert SIGNATURES[name].usage == f"{name}({', '.join(written)})"


def test_each_example_in_the_prompt_is_a_valid_action():
    for name, signature in SIGNATURES.items():
        example = signature.help[signature.help.rindex(f"{name}(") :]
        assert bind(read_reply(example).call, SIGNATURES)[0] == name


def test_all_125_tasks_are_listed():
    names = [task.name for task in suite_named("miniwob").tasks({})]
    assert len(names) == 125
    assert set(names) == {task.get_task_id() for task in ALL_MINIWOB_TASKS}
    assert STRICT_THRESHOLDS.keys() < set(names)


def test_published_seeds_give_browsergyms_625_episodes():
    published, tasks = DEFAULT_BENCHMARKS["miniwob"](), suite_named("miniwob").tasks({})
    episodes = plan_episodes(Config(seeds="published"), tasks)
    assert [(e.task_name, e.seed) for e in episodes] == [
        (theirs.task_name, theirs.task_seed) for theirs in published.env_args_list
    ]
    assert len({(e.task_name, e.seed, e.repeat) for e in episodes}) == 625
    assert any(episode.repeat for episode in episodes)
    assert {task.max_steps for task in tasks} == {e.max_steps for e in published.env_args_list}
    assert tasks[0].actions == list(published.high_level_action_set_args.subsets)
