"""Puts the green server together."""

from a2a.types import AgentSkill
from starlette.routing import WebSocketRoute

from green_service.episode.mcp_endpoints import MCP_PATH
from green_service.server.assessments import Assessments, OperatorRules
from green_service.server.outcomes import RunTaskStore
from green_service.server.requests import EXAMPLE
from green_service.server.unstarted import UnstartedTasks
from green_service.tasks.catalogue import Catalogue
from green_service.workers.pool import Pool
from webassay.serving.card import new_card
from webassay.serving.server import ServerSettings, Service, serve

MAX_REQUEST_BYTES = 1_000_000


def serve_green(
    settings: ServerSettings, rules: OperatorRules, catalogue: Catalogue, pool: Pool
) -> None:
    """Serves assessments over A2A, until the process is told to stop."""
    skill = AgentSkill(
        id="assess-web-agent",
        name="Assess a web agent",
        description=(
            "Plays browser tasks against one A2A agent and grades them. "
            f"Suites: {', '.join(catalogue.suites)}."
        ),
        tags=["evaluation", "web", "browsergym"],
        examples=[EXAMPLE],
    )
    unstarted = UnstartedTasks(rules.out)
    assessments = Assessments(rules, catalogue, pool, unstarted)
    cdp = WebSocketRoute("/cdp/{key}", assessments.cdp_routes.connect)
    service = Service(
        card=new_card("webassay green", "Finds out how good a web agent really is.", skill),
        executor=assessments,
        tasks=RunTaskStore(rules.out, unstarted, listable=bool(settings.token)),
        max_request_bytes=MAX_REQUEST_BYTES,
        on_shutdown=pool.close,
        sockets=[cdp] if rules.allow_drive else [],
        keyed_apps={MCP_PATH: assessments.mcp_routes},
    )
    serve(service, settings)
