"""`webassay green`, which serves the evaluator over A2A."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from green_service.cli import options as opt
from green_service.records.config import Config
from green_service.records.judgement import JudgeSettings
from green_service.runs.settings import (
    ALLOW_CODE,
    JUDGE_SETTINGS,
    SETTINGS,
    ScoringSettings,
    allows_code,
    ignored_warnings,
    read_settings,
)
from webassay.command import CardUrl, Host, Port, Token, Tunnel, show_server_log
from webassay.errors import InputError
from webassay.flags import setting_flags


def _limit(name: str, help: str, least: int = 1) -> Any:
    return typer.Option(min=least, envvar=f"WEBASSAY_{name}", help=help, rich_help_panel="Limits")


@setting_flags(SETTINGS[name] for name in JUDGE_SETTINGS)
def green(
    flags: dict[str, Any],
    host: Host = "127.0.0.1",
    port: Port = 8000,
    card_url: CardUrl = None,
    tunnel: Tunnel = False,
    token: Token = None,
    out: opt.Out = Path("results"),
    config: Annotated[
        Path | None,
        typer.Option(envvar="WEBASSAY_CONFIG", help="Settings for requests that bring none."),
    ] = None,
    tasks: Annotated[
        list[Path] | None,
        typer.Option(
            envvar="WEBASSAY_TASK_FILES", help="Offer a task file, or a folder of them, by name."
        ),
    ] = None,
    benchmark_module: opt.BenchmarkModules = None,
    var: opt.Vars = None,
    allow_env: opt.AllowEnv = None,
    allow_code: opt.AllowCode = False,
    allow_agent: Annotated[
        opt.Names,
        opt.agent(
            "Evaluate only agents at these hosts (a comma list of host, host:port or *.domain).",
            envvar="WEBASSAY_ALLOW_AGENT",
        ),
    ] = None,
    agent_token: opt.AgentToken = None,
    allow_drive: Annotated[
        bool,
        opt.agent(
            "Let agents drive over CDP, with which they can read this machine's files.",
            "--allow-drive",
            envvar="WEBASSAY_ALLOW_DRIVE",
        ),
    ] = False,
    ray: opt.Ray = None,
    max_running: Annotated[int, _limit("MAX_RUNNING", "Assessments at once.")] = 4,
    max_queued: Annotated[int, _limit("MAX_QUEUED", "Assessments waiting.", least=0)] = 16,
    max_episodes: Annotated[int, _limit("MAX_EPISODES", "Episodes in one request.")] = 10_000,
    max_concurrency: Annotated[int, _limit("MAX_CONCURRENCY", "Episodes in flight in one.")] = 32,
) -> None:
    """Serve the evaluator over A2A."""
    from green_service.agents.transport import AgentAccess
    from green_service.cli import display
    from green_service.server.app import serve_green
    from green_service.server.assessments import OperatorRules
    from green_service.server.requests import REQUEST_SETTINGS
    from green_service.tasks.catalogue import Catalogue
    from green_service.workers.browsers import find_browser
    from green_service.workers.pool import Pool
    from webassay.serving.server import ServerSettings

    show_server_log(os.environ)
    hosts = tuple(_host(given) for given in opt.split_commas(allow_agent) if given)
    if agent_token and not hosts:
        raise InputError(
            "--agent-token needs --allow-agent: without it, any caller could collect the token."
        )
    settings = read_settings(flags, config, SETTINGS)
    warnings = ignored_warnings(settings, [*SETTINGS, "agents", ALLOW_CODE])
    bare_config = {name: settings[name] for name in REQUEST_SETTINGS if name in settings}
    bare_config.pop("model_name", None)  # It is for the operator's own agent, and not a caller's.
    opt.allow_modules(benchmark_module)
    opt.allow_variables(allow_env)
    catalogue = Catalogue(os.environ, opt.read_vars(var))
    for path in tasks or []:
        catalogue.offer(path)
    catalogue.choose(Config.from_values(bare_config))
    catalogue.preload()
    try:
        if not ray:
            find_browser(os.environ)
    except InputError as problem:  # The card is served all the same, and each request says so too.
        warnings.append(str(problem))
    if allow_drive and not (token or hosts):
        warnings.append(
            "With --allow-drive, any caller can read this machine's files. Set --token."
        )
    for warning in warnings:
        display.warn(warning)
    rules = OperatorRules(
        out=out,
        max_running=max_running,
        max_queued=max_queued,
        max_episodes=max_episodes,
        max_concurrency=max_concurrency,
        access=AgentAccess(agent_token, hosts),
        bare_config=bare_config,
        allow_drive=allow_drive,
        allow_code=allow_code or allows_code(config),
        user_model=Config.from_values({"user_model": settings.get("user_model")}).user_model,
        judge=JudgeSettings.from_values(settings),
        judge_key=ScoringSettings.from_values(settings).judge_api_key,
    )
    listening = ServerSettings(host=host, port=port, card_url=card_url, token=token, tunnel=tunnel)
    with Pool(os.environ, ray=ray) as pool:
        serve_green(listening, rules, catalogue, pool)


def _host(given: str) -> str:
    """Returns the host and port of an entry, which people also write as a whole address."""
    return given.strip().rpartition("://")[2].partition("/")[0].replace("[", "").replace("]", "")
