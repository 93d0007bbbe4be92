"""The forms' fields. Each follows from a setting, so a new setting needs no change here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from green_service.console import keys
from green_service.records.agent_settings import AgentSettings
from green_service.records.plan import Plan
from green_service.runs.settings import JUDGE_SETTINGS, SETTINGS
from webassay.settings import Section, SettingField


@dataclass(frozen=True)
class FormField:
    """One input, list of choices or checkbox."""

    name: str
    label: str
    help: str = ""
    hint: str = ""
    """What an empty field means."""
    setting: SettingField | None = None
    variable: str = ""
    """For a secret, which goes by the environment and is never stored."""
    turns_off: bool = False
    """Whether it is the checkbox of a switch that is on by default."""

    @classmethod
    def of(cls, setting: SettingField) -> Self:
        """Returns the field for a setting."""
        about = setting.about
        if setting.field.default is True:
            # A browser sends nothing for an empty checkbox, so a tick has to mean the change.
            label = f"No {about.label.lower()}"
            return cls(f"no_{setting.name}", label, setting=setting, turns_off=True)
        variable = f"WEBASSAY_{setting.name.upper()}" if about.is_secret else ""
        return cls(setting.name, about.label, about.help, setting.default_text, setting, variable)

    @property
    def is_switch(self) -> bool:
        return bool(self.setting and self.setting.is_switch)

    def text_for(self, value: object) -> str:
        """Returns what the field holds when its setting has this value."""
        if self.is_switch:
            return "" if value == self.turns_off else "on"
        if not isinstance(value, list):
            return str(value)
        # Without a comma, a list of one seed would be read as a count.
        is_one_number = len(value) == 1 and isinstance(value[0], int)
        return f"{value[0]}," if is_one_number else ",".join(map(str, value))


BY_SETTING = {
    name: FormField.of(setting)
    for name, setting in SETTINGS.items()
    if name not in ("tasks", "agent")  # The new-run page has controls of its own for these.
}


def _named(*names: str) -> list[FormField]:
    return [BY_SETTING[name] for name in dict.fromkeys(names) if name in BY_SETTING]


AGENT_TOKEN = BY_SETTING["agent_token"]
AUTO_JUDGE = BY_SETTING["auto_judge"]
API_KEY = FormField(
    "api_key", "API key", "The endpoint's key.", "the console's own", variable=keys.MODEL
)
"""The model agent's key. It is no setting, since the commands read it only from the environment."""

SPENDING = _named("max_cost", "max_tokens")
SHOWN_FIRST = _named("seeds", "repeats", "max_steps", "concurrency") + SPENDING
MODEL_NAME = replace(
    BY_SETTING["model_name"],
    help="The model agent's model, or else a label. Commas between names queue a run for each.",
)
"""It is offered for every agent, since it also labels the result."""
MODEL = [f for f in _named(*AgentSettings.settings()) if f is not AGENT_TOKEN]
MODEL.insert(MODEL.index(BY_SETTING["base_url"]) + 1, API_KEY)
JUDGE = _named("judge_model", "judge_base_url", "judge_api_key", *JUDGE_SETTINGS)
SECRETS = [field for field in (AGENT_TOKEN, *MODEL, *JUDGE) if field.variable]

AGENT_ADDRESS = FormField("address", "Agent address", setting=SETTINGS["agent"])
CONNECTIONS = {
    keys.AGENT: (AGENT_ADDRESS, replace(AGENT_TOKEN, label="The agent's token")),
    keys.MODEL: (BY_SETTING["base_url"], API_KEY),
    keys.JUDGE: (BY_SETTING["judge_base_url"], BY_SETTING["judge_api_key"]),
}
"""The field for each key's address and the field for the key, by the key's variable."""

_PLACED = [AGENT_TOKEN, AUTO_JUDGE, BY_SETTING["model_name"], *SHOWN_FIRST, *MODEL, *JUDGE]
MORE = [field for field in BY_SETTING.values() if field not in _PLACED and not field.variable]
"""Every other setting. A secret is offered only above, beside the address that it is sent to."""


def more_by_section() -> dict[Section, list[FormField]]:
    """Returns the fields of `MORE` under the headings that `--help` has."""
    return {s: [f for f in MORE if f.setting and f.setting.about.section is s] for s in Section}


def judge_fields(plan: Plan, environ: Mapping[str, str]) -> list[FormField]:
    """Returns the judge's fields for a stored run. Their hints show the judge that it recorded."""
    if not plan.judge:
        return JUDGE
    hints = {plan.judge.prefix + name: str(value) for name, value in plan.judge}
    hints["judge_base_url"] = keys.displayed(keys.judge_address(plan, environ))
    return [replace(field, hint=hints.get(field.name, field.hint)) for field in JUDGE]
