"""The bundled agents and their server."""
