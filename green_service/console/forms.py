"""Reads a posted form into a job, and finds what is wrong with each of its fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from green_service.console.context import FormError, RequestContext
from green_service.console.fields import FormField
from green_service.console.job_request import JobRequest
from green_service.console.jobs import Job
from webassay.errors import InputError
from webassay.models.addresses import storable
from webassay.models.client import ModelSettings

_MAX_CHARACTERS = 20_000
_ENDPOINTS = ("base_url", "judge_base_url")
_MESSAGES = {
    "int_parsing": "It must be a valid integer",
    "float_parsing": "It must be a valid number",
    "finite_number": "It must be a finite number",
    "greater_than": "It must be greater than {gt:g}",
    "greater_than_equal": "It must be greater than or equal to {ge:g}",
    "less_than_equal": "It must be less than or equal to {le:g}",
    "literal_error": "It must be {expected}",
    "value_error": "{error}",
}
"""What to say beside a field, by the type of pydantic's error."""


class JobForm:
    """A form that asks for a job. It collects the request, the typed keys and the mistakes."""

    def __init__(self, context: RequestContext, request: JobRequest) -> None:
        self._context = context
        self.request = request
        self.secrets: dict[str, str] = {}
        """The keys that were typed, by variable."""
        self.addresses: dict[str, str] = {}
        """Where the key of each variable would go."""
        self.model_api: str | None = None
        """The API of a stored run's model, which decides whose key it uses."""
        self.episodes = 0
        """How many the job would play or judge. It stays 0 until the form is valid."""
        self.notices: list[str] = []
        """What was typed or uploaded, and will have no effect."""
        self.mistakes: dict[str, str] = {}
        for name, value in context.form.multi_items():
            # No command could be started with such an argument.
            if isinstance(value, str) and (len(value) > _MAX_CHARACTERS or "\0" in value):
                self.mistakes[name] = f"Give at most {_MAX_CHARACTERS} characters of text."

    def read(self, fields: Sequence[FormField]) -> None:
        """Adds the fields that were filled in, and validates them with their settings groups."""
        filled = [field for field in fields if self._context.value(field.name)]
        for field in filled:
            text = self._context.value(field.name)
            if field.variable:
                self._read_secret(field, text)
            elif field.setting:
                value = not field.turns_off if field.is_switch else text
                self.request.settings[field.setting.name] = value
            if field.name in _ENDPOINTS:
                self._check_endpoint(field.name, text)
        # A group is validated whole, since some of its settings depend on each other.
        for group in {field.setting.group for field in filled if field.setting}:
            for error in _errors(group, group.own_values(self.request.settings)):
                # An error that is of no one field shows beside the form's button.
                has_field = bool(error["loc"])
                name = f"{group.prefix}{error['loc'][0]}" if has_field else self._context.action
                self.mistakes.setdefault(name, _message(error))

    def queue(
        self, title: str, run_id: str, form: Iterable[tuple[str, str]] = (), replaces: str = ""
    ) -> None:
        """Adds the job to the queue. Raises FormError if the form has mistakes."""
        if self.mistakes:
            raise FormError(self.mistakes)
        job = Job(
            title=title,
            run_id=run_id,
            request=self.request,
            form=list(form),
            addresses=self.addresses,
            model_api=self.model_api,
            episodes=self.episodes,
            notices=self.notices,
        )
        self._context.queue.add(job, self.secrets, replaces)

    @contextmanager
    def blaming(self, field_name: str) -> Iterator[None]:
        """Ends the block at an InputError, and shows its message beside this field."""
        try:
            yield
        except InputError as problem:
            self.mistakes[field_name] = str(problem)

    def _read_secret(self, field: FormField, text: str) -> None:
        self.secrets[field.variable] = text
        if not (text.isascii() and text.isprintable()) or " " in text:
            self.mistakes[field.name] = "It must be one word of ASCII. Copy it again."

    def _check_endpoint(self, name: str, url: str) -> None:
        if _may_hold_a_secret(url):
            self.mistakes[name] = (
                "It may hold a secret, and the queue is stored. Use the key's own field."
            )
        elif errors := _errors(ModelSettings, {"base_url": url}):
            self.mistakes[name] = _message(errors[0])


def _may_hold_a_secret(url: str) -> bool:
    try:
        return ("@" in url or "?" in url) and storable(url) != url
    except ValueError:
        return False  # It is no address at all, and is refused as that.


def _errors(model: type[BaseModel], values: Mapping[str, object]) -> list[ErrorDetails]:
    try:
        model.model_validate(values)
    except ValidationError as error:
        return error.errors()
    return []


def _message(error: ErrorDetails) -> str:
    template = _MESSAGES.get(error["type"])
    text = template.format(**error.get("ctx", {})) if template else error["msg"]
    return f"{text[0].upper()}{text[1:]}."
