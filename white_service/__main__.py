"""Runs `webassay white` as `python -m white_service`."""

from white_service.cli import main

main()
