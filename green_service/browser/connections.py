"""Explains a failed connection. The browser says only that it failed, and the gateway knows why."""

from green_service.browser.engine.gateway import Gateway
from green_service.browser.engine.tabs import ERROR_PAGE, Tabs
from green_service.net.addresses import describe
from green_service.records.worker_messages import EnvironmentFault, SiteDown

_GATEWAY_ERROR = "ERR_SOCKS"
"""How Chromium's error code begins when the gateway has turned a connection down."""


def raise_if_site_is_down(gateway: Gateway, fault: EnvironmentFault) -> None:
    """Raises SiteDown if a task's set-up failed because its site could not be reached."""
    if down := gateway.required_host_down():
        reason = gateway.unreachable[down]
        raise SiteDown(f"{down[0]}:{down[1]} could not be reached ({reason}).") from None
    if _GATEWAY_ERROR in str(fault) and gateway.unreachable:  # As after a redirect.
        raise SiteDown(gateway.why_unreachable()) from None


def explain_connections(gateway: Gateway, tabs: Tabs, error: str) -> str:
    """Returns why an action's address failed, or else the action's own error.

    Raises EnvironmentFault if the task's site went down.
    """
    is_error_page = any(page.url.startswith(ERROR_PAGE) for page in tabs.pages)
    down = gateway.required_host_down()
    if is_error_page and down:
        reason = gateway.unreachable[down]
        raise SiteDown(f"The site {down[0]}:{down[1]} went down ({reason}).")
    if gateway.socket_fault:
        raise EnvironmentFault(gateway.socket_fault)
    has_failed = is_error_page or _GATEWAY_ERROR in error
    if has_failed and gateway.refused:
        reach = describe(gateway.reach)
        return f"That led to an address that was refused. This task allows {reach}."
    if has_failed and gateway.unreachable:
        return gateway.why_unreachable()
    return error
