"""Finds tasks by the words in them."""

from green_service.records.task import Task


def with_words(tasks: list[Task], search: str) -> list[Task]:
    """Returns the tasks that have every word of the search in their id, goal or tags."""
    words = search.lower().split()
    found = []
    for task in tasks:
        text = " ".join([task.name, task.goal or "", *task.tags]).lower()
        if all(word in text for word in words):
            found.append(task)
    return found
