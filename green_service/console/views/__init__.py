"""The console's pages, one module for each."""

from starlette.routing import BaseRoute


def routes() -> list[BaseRoute]:
    """Returns the routes of the whole console."""
    # Imported here, so that a live view alone loads neither the A2A SDK nor a model's client.
    from green_service.console.views import (
        downloads,
        episode,
        live,
        login,
        new,
        queue,
        ranking,
        run,
        runs,
    )

    modules = (runs, ranking, new, queue, run, episode, downloads, live, login)
    return [route for module in modules for route in module.ROUTES]
