"""The benchmarks with none of their packages, and no site."""

import csv
import re
import sys
from importlib.metadata import distribution

import pytest

from green_service.records.config import Config
from green_service.runs.preflight import preflight
from green_service.suites.webarena.deployments import ARENAS
from green_service.tasks.catalogue import Catalogue
from green_service.tasks.suite import suite_of
from green_service.workers.forwarding import forwarded
from tests.support.http import site
from tests.support.processes import ROOT, free_port, refusal, result_of, webassay
from webassay.errors import InputError

CATALOGUE = Catalogue({})


def chosen(*names, environ=None, **config):
    catalogue = CATALOGUE if environ is None else Catalogue(environ)
    return catalogue.choose(Config(tasks=list(names), **config))


async def problems(*names, **environ):
    with pytest.raises(InputError) as raised:
        await preflight(chosen(*names, environ=environ), environ)
    return str(raised.value)


@pytest.mark.parametrize(
    ("suite", "count"),
    [
        ("webarena", 812),
        ("webarenalite", 165),
        ("visualwebarena", 910),
        ("assistantbench", 214),
    ],
)
def test_each_has_the_settings_that_browsergym_publishes(suite, count):
    from browsergym.experiments.benchmark import DEFAULT_BENCHMARKS

    theirs, tasks = DEFAULT_BENCHMARKS[suite.replace("lite", "_lite")](), chosen(suite)
    assert len(tasks) == count
    assert [(t.name, *t.published_seeds, t.max_steps) for t in tasks] == [
        (env.task_name, env.task_seed, env.max_steps) for env in theirs.env_args_list
    ]
    assert {tuple(t.actions) for t in tasks} == {tuple(theirs.high_level_action_set_args.subsets)}
    assert [t.split for t in tasks] == list(theirs.task_metadata["browsergym_split"])


def test_verified_has_webarenas_tasks_and_settings():
    """BrowserGym itself lists them only where their package is installed."""
    fields = {"published_seeds", "max_steps", "actions", "split", "site"}
    verified, plain = (
        [task.model_dump(include=fields) for task in chosen(suite)]
        for suite in ("webarena_verified", "webarena")
    )
    assert verified == plain


def test_workarenas_levels_have_their_own_limits_and_actions():
    levels = [chosen("workarena", tag=[level]) for level in ("l1", "l2", "l3")]
    assert [(len(tasks), *{(t.max_steps, *t.actions) for t in tasks}) for tasks in levels] == [
        (33, (15, "workarena")),
        (341, (50, "workarena++")),
        (341, (50, "workarena++")),
    ]
    with pytest.raises(InputError, match="make install-bm-workarena"):
        chosen("workarena", tag=["l2"], seeds="published")


@pytest.mark.parametrize("suite", ARENAS)
def test_a_task_ranks_after_and_shares_a_site_with_all_that_it_depends_on(suite):
    tasks = {task.name: task for task in chosen(suite)}
    place = f"browsergym/experiments/benchmark/metadata/{suite}.csv"
    rows = csv.DictReader(
        distribution("browsergym-experiments").locate_file(place).read_text().splitlines()
    )
    pairs = [
        (tasks[name], tasks[row["task_name"]]) for row in rows for name in row["depends_on"].split()
    ]
    assert all(a.rank < b.rank and set(a.holds) & set(b.holds) for a, b in pairs)
    assert sorted(task.rank for task in tasks.values()) == list(range(len(tasks)))


def test_a_site_and_a_number_name_a_task():
    names = [
        "webarena.shopping.0",
        "webarena.reddit.1",
        "webarena.gitlab.2",
        "webarena.wikipedia.3",
    ]
    assert [task.name for task in chosen(*names)] == [f"webarena.{n}" for n in (21, 28, 46, 267)]
    with pytest.raises(InputError, match=r"webarena\.SITE\.N names a site's N-th task"):
        chosen("webarena.shopping.900")
    with pytest.raises(InputError, match=r"numbers and no names.*--search TEXT"):
        chosen("assistantbench.find-gym")


def test_listing_them_all_imports_no_benchmark_and_bears_a_bad_address():
    command = (sys.executable, "-X", "importtime", "-m", "green_service")
    done = webassay("tasks", command=command, env={"WA_GITLAB": "not an address"})
    assert "visualwebarena.909" in done.stdout
    assert not re.search(r"\| +(browsergym|nltk|torch|datasets|playwright)\b", done.stderr)


def test_finding_the_suites_imports_no_web_library():
    command = (sys.executable, "-X", "importtime", "-m", "green_service")
    done = webassay("tasks", "miniwob.click-test", command=command)
    assert "miniwob.click-test" in done.stdout
    assert not re.search(r"\| +(starlette|jinja2|httpx|openai|PIL)\b", done.stderr)


def test_search_finds_tasks_by_goal(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("- {id: a, goal: Book a hotel}\n- {id: b, goal: Find a GYM nearby}\n")
    found = result_of("tasks", file, "--search", "gym find", "--limit", 1)
    assert [task["task_name"] for task in found] == ["b"]
    said = refusal("tasks", "assistantbench", "--search", "gym", env={"XDG_CACHE_HOME": tmp_path})
    assert "The goals of 214 are not known here" in said


async def test_the_preflight_names_all_that_is_missing_at_once(tmp_path):
    down = f"http://127.0.0.1:{free_port()}"
    said = await problems(
        *(
            "webarena.shopping.0",
            "webarena.gitlab.0",
            "visualwebarena.4",
            "workarena",
            "assistantbench",
        ),
        HOME=str(tmp_path),
        WA_GITLAB=down,
        WA_FULL_RESET=down.replace("//", "//me:hunter2@"),
        SNOW_INSTANCE_URL=down.replace("//", "//me:hunter2@"),
    )
    for expected in [
        *(
            f"make install-bm-{name}"
            for name in ("webarena", "visualwebarena", "workarena", "assistantbench")
        ),
        "Set WA_SHOPPING to",
        f"WA_GITLAB: {down} does not answer",
        "The reset server at WA_FULL_RESET does not answer",
        "Set VWA_CLASSIFIEDS_RESET_TOKEN",
        "Set SNOW_INSTANCE_PWD",
        "hold no password",
        "The data set AssistantBench/AssistantBench is not in",
    ]:
        assert expected in said
    assert "hunter2" not in said


async def test_the_preflight_leaves_out_the_sites_that_are_up_or_not_needed():
    with site({"/": "Up"}) as maps:
        assert "WA_" not in await problems("webarena.map.0", WA_MAP=maps.url)


async def test_the_preflight_names_a_reset_server_whose_address_is_malformed():
    said = await problems("webarena.0", WA_FULL_RESET="http://127.0.0.1:99999")
    assert "Set WA_FULL_RESET to its reset server's whole" in said


async def test_a_stored_plan_is_not_played_against_another_address():
    with site({"/": "Up"}) as old, site({"/": "Up"}) as new:
        tasks = chosen("workarena", environ={"SNOW_INSTANCE_URL": old.url}, limit=1)
        with pytest.raises(InputError, match=f"Set SNOW_INSTANCE_URL to {old.url}, as when"):
            await preflight(tasks, {"SNOW_INSTANCE_URL": new.url})


async def test_a_stored_plan_cannot_choose_the_address_of_a_site_that_its_task_does_not_need():
    with site({"/": "Up"}) as maps, site({"/": "Up"}) as other:
        tasks = chosen("webarena.map.0", environ={"WA_MAP": maps.url, "WA_GITLAB": other.url})
        with pytest.raises(InputError, match=f"Set WA_GITLAB to {other.url}, as when"):
            await preflight(tasks, {"WA_MAP": maps.url, "WA_GITLAB": maps.url})
    assert other.requests == []


def test_a_task_stored_without_its_suite_is_known_by_its_driver():
    names = ["miniwob.click-test", "visualwebarena.0", "webarenalite.4", "assistantbench.test.0"]
    for task in chosen(*names):
        assert suite_of(task.model_copy(update={"suite": None})).name == task.name.split(".")[0]
        with pytest.raises(InputError, match="No installed suite has the driver"):
            suite_of(task.model_copy(update={"suite": "shop"}))


def test_remote_workers_get_the_variables_that_the_suites_ask_for_and_no_others():
    wanted = ["WA_MAP", "SNOW_INSTANCE_PWD", "GITLAB_PASSWORD", "OPENAI_API_KEY", "HF_TOKEN"]
    assert list(forwarded(dict.fromkeys([*wanted, "AWS_SECRET", "WEBASSAY_TOKEN"], "x"))) == wanted


def test_the_released_command_still_fetches_assistantbench(tmp_path):
    (tmp_path / "datasets.py").write_text("load_dataset = lambda _: {'validation': [], 'test': []}")
    command = (sys.executable, "-m", "green_service.suites.benchmarks.assistantbench")
    done = webassay(command=command, env={"PYTHONPATH": tmp_path, "XDG_CACHE_HOME": tmp_path})
    assert done.stdout == f"Saved {tmp_path}/webassay/assistantbench.json\n"


def test_the_sample_lists_every_variable():
    listed = set(re.findall(r"^# (\w+)=", (ROOT / "sample.env").read_text(), re.MULTILINE))
    sources = "".join(f.read_text() for f in (ROOT / "green_service/suites").rglob("*.py"))
    wanted = {a.variable(name) for a in ARENAS.values() for name in (*a.sites, "full_reset")}
    wanted |= set(re.findall(r'"(WEBASSAY_[A-Z_]+[A-Z])"', sources))
    assert (
        wanted | {"DATASET", "SNOW_INSTANCE_URL", "SNOW_INSTANCE_UNAME", "SNOW_INSTANCE_PWD"}
        <= listed
    )
