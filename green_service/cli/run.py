"""`webassay run`, `resume` and `rerun`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from green_service.cli import options as opt
from webassay.errors import InputError


def run(
    tasks: opt.Tasks = None,
    task: Annotated[
        opt.Names, typer.Option("--task", "--tasks", "--task-name", hidden=True)
    ] = None,
    task_ids: opt.TaskIds = None,
    exclude: opt.Exclude = None,
    tag: opt.Tag = None,
    site: opt.Site = None,
    split: opt.Split = None,
    limit: opt.Limit = None,
    prompt: Annotated[
        opt.Names, opt.choosing("Try this goal, ungraded. Repeat the flag for more.")
    ] = None,
    start_url: Annotated[
        opt.Names, opt.choosing("Where the prompts start: once, or once for each.")
    ] = None,
    tasks_from: Annotated[
        str | None, opt.choosing("Play the very tasks of this earlier run: its folder or id.")
    ] = None,
    benchmark_module: opt.BenchmarkModules = None,
    seeds: opt.Seeds = None,
    seed: opt.Seed = None,
    repeats: Annotated[int | None, opt.choosing("Plays of each task and seed.")] = None,
    shard_index: Annotated[int | None, opt.choosing("Which shard to play, from 0.")] = None,
    num_shards: Annotated[int | None, opt.choosing("How many shards share the episodes.")] = None,
    num_instances: Annotated[
        int | None, opt.choosing("Keep the first N episodes, over all shards.")
    ] = None,
    agent: Annotated[
        str | None,
        opt.agent(
            "An A2A address, baseline, oracle, careless, noop, or a command agent in --config. "
            "Default: the bundled agent, with a model if "
            "OPENAI_API_KEY or OPENAI_BASE_URL is set, and otherwise the baseline."
        ),
    ] = None,
    agent_token: opt.AgentToken = None,
    model_name: Annotated[
        str | None, opt.agent("The bundled agent's model, and the result's label.")
    ] = None,
    base_url: Annotated[str | None, opt.agent("An OpenAI-compatible endpoint.")] = None,
    temperature: Annotated[float | None, opt.agent("Sent to the model only if given.")] = None,
    reasoning_effort: Annotated[str | None, opt.agent("Such as low or high.")] = None,
    max_output_tokens: Annotated[
        int | None, opt.agent("The longest answer of the model's.")
    ] = None,
    protocol: Annotated[
        str | None,
        opt.playing("'published' plays by the benchmark's own rules, whatever the card asks for."),
    ] = None,
    max_steps: Annotated[
        int | None, opt.playing("Default: the benchmark's limit, else 50.")
    ] = None,
    observe: Annotated[
        opt.Names, opt.playing("A comma list of axtree, html, screenshot, som, raw.")
    ] = None,
    actions: Annotated[
        opt.Names, opt.playing("A comma list of BrowserGym's action subsets.")
    ] = None,
    screenshots: Annotated[
        bool | None, opt.playing("Keep a screenshot of each step. Default: yes.")
    ] = None,
    drive: Annotated[
        bool | None,
        opt.playing("The agent drives the browser, over CDP. Default: as its card says."),
    ] = None,
    trace: Annotated[
        bool | None, opt.playing("Keep a Playwright trace of each episode.", "--trace")
    ] = None,
    stock_waits: Annotated[
        bool | None,
        opt.playing("Also sleep after each action, as BrowserGym does.", "--stock-waits"),
    ] = None,
    concurrency: opt.Concurrency = None,
    step_timeout: Annotated[
        float | None, opt.playing("Seconds for one reply. Default: 120.")
    ] = None,
    episode_timeout: Annotated[
        float | None, opt.playing("Seconds for one episode. Default: 1800.")
    ] = None,
    browser_timeout: Annotated[
        float | None, opt.playing("Seconds for one browser step. Default: 60.")
    ] = None,
    max_tokens: opt.MaxTokens = None,
    max_cost: opt.MaxCost = None,
    storage_state: opt.StorageState = None,
    allow_env: opt.AllowEnv = None,
    auto_judge: Annotated[
        bool | None, opt.judging("Judge the run as soon as it has finished.")
    ] = None,
    judge_model: opt.JudgeModel = None,
    judge_base_url: opt.JudgeBaseUrl = None,
    judge_api_key: opt.JudgeApiKey = None,
    judge_mode: opt.JudgeMode = None,
    judge_images: opt.JudgeImages = None,
    judge_concurrency: Annotated[int | None, opt.judging("Requests in flight. Default: 8.")] = None,
    judge_timeout: opt.JudgeTimeout = None,
    fail_under: opt.FailUnder = None,
    config: Annotated[
        Path | None, typer.Option(help="A YAML, JSON or TOML file of these settings.")
    ] = None,
    watch: opt.Watch = False,
    headed: opt.Headed = False,
    ray: opt.Ray = None,
    out: opt.Out = Path("results"),
    run_id: Annotated[str | None, typer.Option(hidden=True)] = None,
    as_json: opt.Json = False,
) -> None:
    """Evaluate an agent."""
    flags = dict(locals())
    from green_service.cli.playing import CliOptions, start_run
    from green_service.cli.settings import JUDGE_OPTIONS, PLAYING_OPTIONS, SCORING_OPTIONS, layered
    from green_service.runs.choosing import ADHOC, choose_tasks
    from green_service.store.folder import RunFolder

    opt.allow_modules(benchmark_module)
    opt.allow_variables(allow_env)
    if seed and seeds:
        raise InputError("Give --seeds (a count) or --seed (each seed), not both.")
    names = [*(tasks or []), *(task or []), *([ADHOC] if prompt else [])]
    earlier = RunFolder.find(tasks_from, out).plan if tasks_from else None
    names += [earlier.run_id] if earlier else []
    settings = layered(
        flags | {"tasks": names, "seeds": seed or seeds}, config, PLAYING_OPTIONS + SCORING_OPTIONS
    )
    if "auto_judge" not in settings and (
        given := [k for k in JUDGE_OPTIONS if flags[k] is not None]
    ):
        raise InputError(f"--{given[0].replace('_', '-')} has no effect without --auto-judge.")
    choose = partial(
        choose_tasks,
        storage_state=storage_state,
        prompts=prompt or [],
        start_urls=start_url or [],
        earlier=earlier,
    )
    manner = CliOptions(
        agent_token=agent_token, as_json=as_json, watch=watch, headed=headed, ray=ray
    )
    start_run(settings, choose, out, run_id, manner)


NewAddress = Annotated[str | None, opt.agent("The same agent's new address, if it has moved.")]
# The variable is read later, since a token from there may be meant for some other agent.
AgentTokenAgain = Annotated[
    str | None, opt.agent("A bearer token for the agent. Default: WEBASSAY_AGENT_TOKEN.")
]
ModelAddress = Annotated[
    str | None, opt.agent("The model's endpoint, if it has moved or has not had your key before.")
]
JudgeAddress = Annotated[
    str | None, opt.judging("The judge's endpoint, if it has moved or has not had your key before.")
]
OtherJudge = Annotated[str | None, opt.judging("A model to judge with, in place of the run's.")]


def resume(
    run: opt.Run,
    agent: NewAddress = None,
    config: opt.AgentsFile = None,
    agent_token: AgentTokenAgain = None,
    base_url: ModelAddress = None,
    concurrency: opt.Concurrency = None,
    max_tokens: opt.MaxTokens = None,
    max_cost: opt.MaxCost = None,
    judge_model: OtherJudge = None,
    judge_base_url: JudgeAddress = None,
    judge_api_key: opt.JudgeApiKey = None,
    allow_env: opt.AllowEnv = None,
    watch: opt.Watch = False,
    headed: opt.Headed = False,
    ray: opt.Ray = None,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Finish a run that was stopped. Finished episodes are not played again."""
    from green_service.cli.playing import CliOptions, Reconnection, continue_run
    from green_service.store.folder import RunFolder

    opt.allow_variables(allow_env)
    changes = {"concurrency": concurrency, "max_tokens": max_tokens, "max_cost": max_cost}
    manner = CliOptions(
        agent_token=agent_token, as_json=as_json, watch=watch, headed=headed, ray=ray
    )
    given = Reconnection(agent, base_url, config, judge_model, judge_base_url, judge_api_key)
    continue_run(RunFolder.find(run, out), [], changes, given, manner)


def rerun(
    run: opt.Run,
    tasks: opt.Tasks = None,
    task: Annotated[opt.Names, typer.Option("--task", "--tasks", "--task-ids", hidden=True)] = None,
    errors: Annotated[
        bool,
        opt.choosing(
            "Only agent and environment errors. The default when no task is named.", "--errors"
        ),
    ] = False,
    agent: NewAddress = None,
    config: opt.AgentsFile = None,
    agent_token: AgentTokenAgain = None,
    base_url: ModelAddress = None,
    concurrency: opt.Concurrency = None,
    max_tokens: opt.MaxTokens = None,
    max_cost: opt.MaxCost = None,
    judge_model: OtherJudge = None,
    judge_base_url: JudgeAddress = None,
    judge_api_key: opt.JudgeApiKey = None,
    allow_env: opt.AllowEnv = None,
    watch: opt.Watch = False,
    headed: opt.Headed = False,
    ray: opt.Ray = None,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Play chosen tasks, or the errors, again. The earlier attempts are kept."""
    from green_service.cli.playing import CliOptions, Reconnection, continue_run
    from green_service.runs.reruns import choose_episodes
    from green_service.store.folder import RunFolder

    folder = RunFolder.find(run, out)
    names = [name for given in [*(tasks or []), *(task or [])] for name in given.split(",")]
    again = choose_episodes(folder, names, only_errors=errors or not names)
    opt.allow_variables(allow_env)
    changes = {"concurrency": concurrency, "max_tokens": max_tokens, "max_cost": max_cost}
    manner = CliOptions(
        agent_token=agent_token, as_json=as_json, watch=watch, headed=headed, ray=ray
    )
    given = Reconnection(agent, base_url, config, judge_model, judge_base_url, judge_api_key)
    continue_run(folder, again, changes, given, manner)
