"""Exports a run as JUnit XML, with a suite for each task and a case for each episode."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from green_service.records.result import EpisodeResult
from green_service.records.verdict import Outcome
from green_service.reports.exports.exported_run import ExportedRun, label, reasons
from green_service.store.results import violation_lines
from webassay.text import clip, printable

_MAX_TEXT = 20_000
_NONCHARACTERS = re.compile("[\ufffe\uffff]")
# An unplayed episode is no skip: a CI job must not turn green because its run was cut short.
_TAGS = {Outcome.PASSED: None, Outcome.FAILED: "failure", Outcome.AGENT_ERROR: "failure"}


def render(run: ExportedRun) -> bytes:
    """Returns the XML document."""
    by_task = defaultdict(list)
    for episode in run.result.episodes:
        by_task[episode.task_name].append(episode)
    root = Element("testsuites", _totals(f"webassay {run.result.run_id}", run.result.episodes))
    for name, episodes in by_task.items():
        SubElement(root, "testsuite", _totals(name, episodes)).extend(map(_case, episodes))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _totals(name: str, episodes: list[EpisodeResult]) -> dict[str, str]:
    tags = [_tag(episode) for episode in episodes]
    return {
        "name": _legal(name),
        "tests": str(len(tags)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "time": _seconds(episodes),
    }


def _case(episode: EpisodeResult) -> Element:
    name = _legal(label(episode))
    details = episode.details
    case = Element(
        "testcase", classname=_legal(episode.task_name), name=name, time=_seconds([episode])
    )
    if tag := _tag(episode):
        why = reasons(episode) or [episode.stop_reason.replace("_", " ")]
        cause = [f"{details.cause}: {details.cause.meaning}"] if details.cause else []
        problem = SubElement(
            case,
            tag,
            type=episode.outcome.value,
            message=_legal(" ".join(cause + why[:1])),
        )
        problem.text = _legal("\n".join(cause + why))
    if details.goal:
        actions = [f"{n}. {action}" for n, action in enumerate(details.action_history, 1)]
        story = [f"Goal: {details.goal}", *violation_lines(episode), *actions]
        SubElement(case, "system-out").text = _legal("\n".join(story))
    return case


def _tag(episode: EpisodeResult) -> str | None:
    return _TAGS.get(episode.outcome, "error")


def _seconds(episodes: list[EpisodeResult]) -> str:
    return f"{sum(episode.details.seconds for episode in episodes):.3f}"


def _legal(text: str) -> str:
    """Returns the text without the characters that XML cannot hold, even escaped."""
    return _NONCHARACTERS.sub("\N{REPLACEMENT CHARACTER}", printable(clip(text, _MAX_TEXT)))
