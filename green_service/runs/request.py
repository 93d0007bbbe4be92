"""The request from which every front end starts a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from green_service.agents import AgentClient
from green_service.agents.choice import AgentChoice, check_can_play, choose_agent, is_model_agent
from green_service.records.agent_settings import AgentSettings
from green_service.records.config import Config
from green_service.records.judgement import JudgeSettings
from green_service.records.task import Task
from green_service.runs.planning import count_episodes
from green_service.runs.settings import (
    ALLOW_CODE,
    SETTINGS,
    ScoringSettings,
    Values,
    ignored_warnings,
)


@dataclass(kw_only=True)
class RunRequest:
    """What to play, with which agent, and who judges it. Making one starts nothing."""

    config: Config
    tasks: list[Task]
    agent: AgentChoice | None
    """None if the caller will take the steps itself."""
    judge: JudgeSettings | None = None
    """Set for a run that is judged as soon as it finishes."""
    judge_key: str | None = field(default=None, repr=False)
    warnings: list[str] = field(default_factory=list)
    shows_screenshots: bool = False
    """Whether the agent gets screenshots even though nothing says what it observes."""
    run_id: str | None = None
    a2a_task_id: str | None = None
    a2a_context_id: str | None = None

    @classmethod
    def from_settings(
        cls,
        settings: Values,
        tasks: list[Task],
        environ: Mapping[str, str],
        agent: AgentClient | None = None,
    ) -> Self:
        """Validates a user's settings. `agent` takes the place of the one that they name.

        Raises InputError for every mistake that shows before anything is started.
        """
        config = Config.from_values(settings)
        scoring = ScoringSettings.from_values(settings)
        warnings = ignored_warnings(settings, [*SETTINGS, "agents", ALLOW_CODE])
        agent_settings = AgentSettings.from_values(settings)
        choice = agent or choose_agent(agent_settings, config.model_name, environ)
        if agent_settings.model_options and not is_model_agent(choice):
            unused = ", ".join(sorted(agent_settings.model_options))
            warnings.append(f"Ignored {unused}, which only the bundled model agent takes.")
        check_can_play(choice, tasks, config)
        count_episodes(config, tasks)
        return cls(
            config=config,
            tasks=tasks,
            agent=choice,
            judge=JudgeSettings.from_values(settings) if scoring.auto_judge else None,
            judge_key=scoring.judge_api_key,
            warnings=warnings,
        )
