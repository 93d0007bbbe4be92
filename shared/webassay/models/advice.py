"""Words a model's failure for the user: its cause, and its cure in the settings of that role."""

from dataclasses import dataclass, replace

from webassay.models.apis import provider_of
from webassay.models.defaults import Role
from webassay.models.failures import FailureKind


@dataclass(frozen=True)
class _SettingNames:
    """What the user calls each setting of one role."""

    key: str
    model: str
    concurrency: str
    timeout: str
    otherwise: str
    """What to try when the provider's reason is not recognised."""


_SETTING_NAMES = {
    Role.AGENT: _SettingNames(
        key="OPENAI_API_KEY",
        model="--model-name",
        concurrency="--concurrency",
        timeout="both WEBASSAY_MODEL_TIMEOUT and --step-timeout",
        otherwise="Check the account and the settings.",
    ),
    Role.JUDGE: _SettingNames(
        key="WEBASSAY_JUDGE_API_KEY",
        model="--judge-model",
        concurrency="--judge-concurrency",
        timeout="--judge-timeout",
        otherwise="Check the account. A model that reads no images needs --judge-images 0, and "
        "one that calls no tools needs --judge-mode single.",
    ),
    Role.WEBARENA_JUDGE: _SettingNames(
        key="WEBASSAY_BENCHMARK_JUDGE_API_KEY",
        model="WEBASSAY_BENCHMARK_JUDGE_MODEL",
        concurrency="--concurrency",
        timeout="--browser-timeout",
        otherwise="Check the account and the settings.",
    ),
    Role.USER: _SettingNames(
        key="WEBASSAY_USER_API_KEY",
        model="--user-model",
        concurrency="--concurrency",
        timeout="its endpoint's speed",
        otherwise="Check the account and the settings.",
    ),
}

_NO_TOOLS = (
    "{model} calls no tools over chat completions. Give --judge-mode single, or name another "
    "model with {settings.model}."
)
_ADVICE = {
    FailureKind.OVERFLOW: "The prompt is too long for {model}.",
    FailureKind.PROMPT_REFUSED: "{where} refused this prompt.",
    FailureKind.RATE_LIMIT: "The rate limit at {where} does not lift. Lower {settings.concurrency}.",
    FailureKind.OUTAGE: "{where} keeps failing with HTTP {status}. Try again later.",
    FailureKind.UNREACHABLE: "Cannot reach {where}. Check the base URL, and that its server runs.",
    FailureKind.PROXY: "Cannot reach {where}: the proxy failed, or refused the call. Check HTTP_PROXY "
    "and HTTPS_PROXY, with any password in them, or add the model's host to NO_PROXY.",
    FailureKind.PROXY_LOGIN: "Cannot reach {where}: the proxy refused the call. Check the user name "
    "and password in HTTP_PROXY and HTTPS_PROXY.",
    FailureKind.NOT_A_COMPLETION: "The answer from {where} is not a chat completion. Check the base URL, "
    "which usually ends in /v1.",
    FailureKind.BAD_KEY: "{where} refused the API key. Set {settings.key} to a valid one.",
    FailureKind.NO_QUOTA: "The account at {where} has no quota left. Add credit, or raise its limit.",
    FailureKind.NO_SUCH_MODEL: "{where} has no model {model}. Name one that it serves with "
    "{settings.model}.",
    FailureKind.NO_SUCH_PATH: "{where} has no model {model}, or no such path. Check {settings.model}, and "
    "the base URL, which usually ends in /v1.",
    FailureKind.NOT_A_CHAT_MODEL: "{where} does not serve {model} over chat completions, which is the "
    "only API that this role uses. Name a chat model with {settings.model}, or use a gateway "
    "that translates between the two.",
    FailureKind.OUT_OF_MEMORY: "{where} has too little memory for {model}. Name a smaller model with "
    "{settings.model}.",
    FailureKind.CERTIFICATE: "The certificate of {where} is not trusted. If your own authority signed "
    "it, set SSL_CERT_FILE to that authority's certificate.",
    FailureKind.OLD_LIMIT_NAME: "{model} refuses --max-output-tokens. Leave it out.",
    FailureKind.TOOLS_WITH_REASONING: _NO_TOOLS,
    FailureKind.TOOLS: _NO_TOOLS,
    FailureKind.RESPONSE_FORMAT: "{model} takes no response format.",
    FailureKind.TEMPERATURE: "{model} refuses --temperature. Change it or leave it out.",
    FailureKind.REASONING_EFFORT: "{model} refuses --reasoning-effort. Change it or leave it out.",
    FailureKind.OUTPUT_LIMIT: "{model} refuses --max-output-tokens. Change it or leave it out.",
    FailureKind.DENIED: "{where} denies access to {model}. Check the key's rights.",
    FailureKind.UNKNOWN: "{where} refuses requests for {model} with HTTP {status}. {settings.otherwise}",
    FailureKind.TIMEOUT: "{model} gave no answer in time, and seems to be down or overloaded. Lower "
    "{settings.concurrency}, or raise {settings.timeout}.",
}


_AGENT_ADVICE = {
    FailureKind.NOT_A_CHAT_MODEL: "{where} does not serve {model} over this API. Give --model-api "
    "{needed_api}, or name another model with {settings.model}.",
    FailureKind.TOOLS_WITH_REASONING: "{model} calls tools over chat completions only without "
    "reasoning. Give --model-api responses, or --reasoning-effort none.",
    FailureKind.TOOLS: "{model} does not take the tools of --model-api {api}. Give another API, "
    "such as chat, or name another model with {settings.model}.",
}
"""Only the agent can be called over another API."""
_OTHER_API_ADVICE = {
    FailureKind.NOT_A_COMPLETION: "The answer from {where} is not in the form of --model-api {api}. "
    "Check the base URL.",
    FailureKind.NO_SUCH_PATH: "{where} has no model {model}, or does not serve --model-api {api}. "
    "Check {settings.model} and the base URL.",
}


def advice(
    kind: FailureKind,
    role: Role,
    *,
    where: str,
    model: str,
    status: int | None,
    api: str | None = None,
    needed_api: str | None = None,
) -> str:
    """Returns the cause and cure of a failure of `model` at the endpoint `where`."""
    texts, settings = _ADVICE, _SETTING_NAMES[role]
    if role is Role.AGENT:
        texts = texts | _AGENT_ADVICE
        settings = replace(settings, key=provider_of(api).key_variables[0])
    if api not in (None, "chat"):
        texts = texts | _OTHER_API_ADVICE
    return texts[kind].format(
        where=where,
        model=model,
        status=status,
        settings=settings,
        api=api,
        needed_api=needed_api or "responses",
    )
