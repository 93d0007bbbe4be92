"""The Python API: one environment to step by hand, or a whole evaluation. See docs/guides/python.md."""

from green_service.gym.arguments import Task
from green_service.gym.cla import (
    ClickAction,
    DragAction,
    MoveAction,
    Point,
    PressAction,
    ResponseAction,
    ScrollAction,
    TypeAction,
    WaitAction,
)
from green_service.gym.env import Env, make
from green_service.gym.evaluation import evaluate, resume
from green_service.gym.gymnasium_env import register
from green_service.gym.outputs import Evaluation, Observation
from green_service.records.result import Result
from webassay.policies import format_policy_context

__all__ = [
    "ClickAction",
    "DragAction",
    "Env",
    "Evaluation",
    "MoveAction",
    "Observation",
    "Point",
    "PressAction",
    "ResponseAction",
    "Result",
    "ScrollAction",
    "Task",
    "TypeAction",
    "WaitAction",
    "evaluate",
    "format_policy_context",
    "make",
    "resume",
]

register()
