"""Works out where each of a job's keys would go, and keeps each key to its own address."""

from collections.abc import Mapping

from green_service.agents.keys import AGENT_TOKEN, JUDGE_KEY, MODEL_KEY, Key, model_key
from green_service.records.plan import Plan
from webassay.models.addresses import NO_KEY, same_endpoint, storable, usual_endpoint

KEYS = {
    "OPENAI_API_KEY": MODEL_KEY,
    JUDGE_KEY.variable: JUDGE_KEY,
    AGENT_TOKEN.variable: AGENT_TOKEN,
}
"""The keys, by the variable that stands for each in forms and in the stored queue."""
MODEL, JUDGE, AGENT = KEYS
ADDRESS_SETTINGS = {MODEL: "base_url", JUDGE: "judge_base_url", AGENT: "agent"}
"""The setting that names the address of each key."""

TypedKeys = dict[tuple[str, str], str]
"""The keys that were typed for one run, by their variable and the address they were typed for."""


def key_for(variable: str, api: object) -> Key:
    """Returns the key that a variable stands for, in a run with this `model_api`."""
    return model_key(str(api)) if variable == MODEL else KEYS[variable]


def stored_api(plan: Plan) -> str | None:
    """Returns the `model_api` of a stored run."""
    return (plan.agent.bundled or {}).get("model_api")


def stored_addresses(plan: Plan, environ: Mapping[str, str]) -> dict[str, str]:
    """Returns the address to which resuming a stored run would send each key."""
    addresses = {}
    bundled = plan.agent.bundled or {}
    if plan.agent.url:
        addresses[AGENT] = plan.agent.url
    elif bundled.get("agent") == "model":
        addresses[MODEL] = bundled.get("base_url") or model_key(stored_api(plan)).own_address(
            environ
        )
    if plan.judge:
        addresses[JUDGE] = plan.judge.base_url or JUDGE_KEY.own_address(environ)
    return addresses


def judge_address(plan: Plan, environ: Mapping[str, str]) -> str:
    """Returns the endpoint that `webassay judge` asks if it is given none."""
    if environ.get(JUDGE_KEY.address_variable, "").strip():
        return JUDGE_KEY.own_address(environ)
    return stored_addresses(plan, environ).get(JUDGE) or usual_endpoint(environ)


def displayed(address: str) -> str:
    """Returns an address as a page or the stored queue may hold it."""
    try:
        return storable(address)
    except ValueError:
        return "an address that cannot be read"


def refusal(key: Key, address: str, environ: Mapping[str, str]) -> str | None:
    """Returns why the console's own key cannot go to an address from a run's folder, if so."""
    if key.may_go_to(address, environ):
        return None
    return (
        f"The run's folder names {displayed(address)}, and the console's {key.variable_in(environ)} "
        "was not given for that address. Type the key for it, or any word if it needs none."
    )


def typed_for(typed: TypedKeys, variable: str, address: str) -> str | None:
    """Returns the key that was last typed for this very address."""
    for (its_variable, its_address), key in reversed(typed.items()):
        if its_variable == variable and same_endpoint(its_address, address):
            return key
    return None


def job_environment(
    environ: Mapping[str, str],
    settings: Mapping[str, object],
    addresses: Mapping[str, str],
    typed: TypedKeys,
) -> dict[str, str]:
    """Returns the console's environment, changed so that each key reaches only its own address."""
    changed = dict(environ)
    # The judges fall back on OPENAI_API_KEY, so a typed key goes there only if it is for the
    # endpoint that belongs to that variable.
    if shared := typed_for(typed, MODEL, usual_endpoint(environ)):
        changed["OPENAI_API_KEY"] = shared
    for variable, address in addresses.items():
        key = key_for(variable, settings.get("model_api"))
        if value := typed_for(typed, variable, address):
            changed[key.variable] = value
            changed[key.address_variable] = key.restored(address, environ)
        elif ADDRESS_SETTINGS[variable] in settings and _is_for_another(key, address, changed):
            # The command would take the setting as permission to send this key there.
            # An empty model key would fall back on OPENAI_API_KEY, which the judge may need.
            changed[key.variable] = NO_KEY if key.has_fallback else ""
    return changed


def _is_for_another(key: Key, address: str, environ: Mapping[str, str]) -> bool:
    """Returns whether the environment pairs this key with an address, and it is a different one."""
    names = [key.address_variable]
    if key.has_fallback:
        names.append(key.provider.address_variable)
    is_paired = any(environ.get(name, "").strip() for name in names)
    return is_paired and not key.may_go_to(address, environ)
