"""Collects a page's commands while the workbook is busy."""

from green_service.suites.sheets.site.commands import Command, ExchangeRequest


class Inbox:
    """Holds what one load of the page has asked for, and has not been given yet.

    Each command and each view takes a process to calculate. So that fast typing or a spin of the
    wheel builds no backlog, only an entry's last keystroke and the latest view are kept.
    """

    def __init__(self, first: ExchangeRequest) -> None:
        self.latest = first
        self._last_number = 0
        self._waiting: list[Command] = []

    def add(self, request: ExchangeRequest) -> None:
        """Takes in a request's new commands. Requests may arrive in any order."""
        if request.number >= self.latest.number:
            self.latest = request
        for command in request.commands:
            if command.number <= self._last_number:
                continue
            self._last_number = command.number
            if command.draft and self._waiting and self._waiting[-1].draft == command.draft:
                self._waiting.pop()
            self._waiting.append(command)

    def take_commands(self) -> list[Command]:
        """Returns the commands that are waiting, and forgets them."""
        commands = self._waiting
        self._waiting = []
        return commands
