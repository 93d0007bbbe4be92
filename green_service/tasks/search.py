"""Finds tasks by the words in them."""

from green_service.records.task import Task


def with_words(tasks: list[Task], search: str) -> list[Task]:
    """Returns the tasks that have every word of the search in their id, goal or tags."""
    return [task for task in tasks if has_words([task.name, task.goal or "", *task.tags], search)]


def has_words(texts: list[str], search: str) -> bool:
    """Returns whether each word of the search is in one of the texts, in any case."""
    text = " ".join(texts).lower()
    return all(word in text for word in search.lower().split())
