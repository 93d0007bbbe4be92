"""The `modality` suite: questions that only the screenshot, or only the page's text, answers."""

from collections.abc import Mapping

from green_service.records.task import Task
from green_service.tasks.suite import Suite


class ModalitySuite(Suite):
    """Each kind of question in three tiers of policy. See docs/reference/suites/modality.md."""

    position = 60

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        # The questions import their site's libraries, which other suites need not wait for.
        from green_service.suites.modality.tasks import tasks

        return tasks(environ)

    def draw(self, task: Task, seed: int) -> Task:
        from green_service.suites.modality.tasks import draw

        return draw(task, seed)

    def needs_html(self, task: Task, axtree: str) -> bool:
        return True
