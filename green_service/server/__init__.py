"""Green as an A2A server."""
