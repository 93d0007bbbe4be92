"""The bundled sites, each an ASGI app that a worker serves to one episode's browser."""
