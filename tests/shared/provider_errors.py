"""Error replies in each provider's own shape and words, with the kind of failure that each is."""

from tests.support.model_server import Failure
from webassay.models.failures import FailureKind


def openai(status, message, code=None, type="invalid_request_error", param=None):
    error = {"message": message, "type": type, "param": param, "code": code}
    return Failure(status, body={"error": error})


def azure(status, code, message, **more):
    return Failure(status, body={"error": {"code": code, "message": message, **more}})


def anthropic(status, type, message, **more):
    error = {"type": type, "message": message, **more}
    return Failure(status, body={"type": "error", "error": error})


def gemini(code, status, message, *details):
    error = {"code": code, "message": message, "status": status, "details": details}
    return Failure(code, body=[{"error": error}])


def gemini_quota(quota_id):
    violation = {"@type": "google.rpc.QuotaFailure", "violations": [{"quotaId": quota_id}]}
    said = "You exceeded your current quota, please check your plan and billing details."
    return gemini(429, "RESOURCE_EXHAUSTED", said, violation)


def openrouter(code, message, status=None, headers=None, **metadata):
    error = {"code": code, "message": message, "metadata": metadata}
    return Failure(status or code, body={"error": error}, headers=headers or {})


def litellm(status, type, message):
    return openai(status, message, str(status), type)


def vllm(status, type, message):
    error = {"object": "error", "message": message, "type": type, "param": None, "code": status}
    return Failure(status, body=error)


def ollama(status, message):
    return openai(status, message, type="api_error")


def finished(reason, **choice):
    return Failure(200, body={"choices": [{"index": 0, "finish_reason": reason, **choice}]})


SPENDING_STOP = anthropic(
    400,
    "invalid_request_error",
    "You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.",
)
RETIRED = openai(
    404,
    "The model `gpt-4o` has been deprecated, learn more here: https://platform.openai.com/docs/deprecations",
    "model_not_found",
)
RESPONSES_ONLY = openai(
    404,
    "This model is only supported in v1/responses and not in v1/chat/completions.",
    param="model",
)
TOOLS_WITH_REASONING = openai(
    400,
    "Function tools with reasoning_effort are not supported for gpt-6-luna in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    param="reasoning_effort",
)
NO_EFFORT_NONE = openai(
    400,
    "Unsupported value: 'reasoning_effort' does not support 'none' with this model.",
    "unsupported_value",
)
NO_TOOLS = ollama(400, "registry.ollama.ai/library/smollm2:latest does not support tools")
FLAGGED = openrouter(
    403,
    'openai/gpt-6-luna requires moderation on OpenAI. Your input was flagged for "violence".',
    reasons=["violence"],
    flagged_input="Your credit balance is over the context length",
)
BROKEN_OFF = finished(
    "error",
    message={"role": "assistant", "content": "click("},
    error={"code": 502, "message": "Provider disconnected"},
)

ERRORS = {
    "openai key": (
        FailureKind.BAD_KEY,
        openai(401, "Incorrect API key provided: sk-te***77Xy.", "invalid_api_key"),
    ),
    "openai quota": (
        FailureKind.NO_QUOTA,
        openai(
            429,
            "You exceeded your current quota, please check your plan and billing details.",
            "insufficient_quota",
            "insufficient_quota",
        ),
    ),
    "openai rate": (
        FailureKind.RATE_LIMIT,
        openai(
            429,
            "Rate limit reached for gpt-4o on tokens per min (TPM): Limit 30000.",
            "rate_limit_exceeded",
            "tokens",
        ),
    ),
    "openai overflow": (
        FailureKind.OVERFLOW,
        openai(
            400, "This model's maximum context length is 128000 tokens.", "context_length_exceeded"
        ),
    ),
    "openai flagged": (
        FailureKind.PROMPT_REFUSED,
        openai(
            400,
            "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
            "invalid_prompt",
        ),
    ),
    "openai retired": (FailureKind.NO_SUCH_MODEL, RETIRED),
    "openai responses only": (FailureKind.NOT_A_CHAT_MODEL, RESPONSES_ONLY),
    "openai region": (
        FailureKind.DENIED,
        openai(
            403,
            "Country, region, or territory not supported",
            "unsupported_country_region_territory",
            "request_forbidden",
        ),
    ),
    "openai outage": (
        FailureKind.OUTAGE,
        openai(500, "The server had an error while processing your request.", type="server_error"),
    ),
    "azure key": (
        FailureKind.BAD_KEY,
        azure(401, "401", "Access denied due to invalid subscription key or wrong API endpoint."),
    ),
    "azure deployment": (
        FailureKind.NO_SUCH_MODEL,
        azure(404, "DeploymentNotFound", "The API deployment for this resource does not exist."),
    ),
    "azure path": (FailureKind.NO_SUCH_PATH, azure(404, "404", "Resource not found")),
    "azure filter": (
        FailureKind.PROMPT_REFUSED,
        azure(
            400,
            "content_filter",
            "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.",
            innererror={"code": "ResponsibleAIPolicyViolation"},
        ),
    ),
    "azure filtered answer": (
        FailureKind.PROMPT_REFUSED,
        finished("content_filter", message={"role": "assistant", "content": None}),
    ),
    "azure responses only": (
        FailureKind.NOT_A_CHAT_MODEL,
        azure(
            400,
            "OperationNotSupported",
            "The chatCompletion operation does not work with the specified model, o3-pro.",
        ),
    ),
    "anthropic spending stop": (FailureKind.NO_QUOTA, SPENDING_STOP),
    "anthropic tier's cap": (
        FailureKind.NO_QUOTA,
        anthropic(
            429,
            "rate_limit_error",
            "Try again next month.",
            details={"error_code": "enforced_spend_limit_reached"},
        ),
    ),
    "anthropic credit": (
        FailureKind.NO_QUOTA,
        anthropic(
            400,
            "invalid_request_error",
            "Your credit balance is too low to access the Anthropic API.",
        ),
    ),
    "anthropic key": (
        FailureKind.BAD_KEY,
        anthropic(401, "authentication_error", "invalid x-api-key"),
    ),
    "anthropic overflow": (
        FailureKind.OVERFLOW,
        anthropic(
            400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum"
        ),
    ),
    "anthropic model": (
        FailureKind.NO_SUCH_MODEL,
        anthropic(404, "not_found_error", "model: gpt-4o-mini"),
    ),
    "anthropic overloaded": (FailureKind.OUTAGE, anthropic(529, "overloaded_error", "Overloaded")),
    "gemini key": (
        FailureKind.BAD_KEY,
        gemini(
            400,
            "INVALID_ARGUMENT",
            "API key expired. Please renew the API key.",
            {"reason": "API_KEY_INVALID"},
        ),
    ),
    "gemini day's quota": (
        FailureKind.NO_QUOTA,
        gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
    ),
    "gemini minute's quota": (
        FailureKind.RATE_LIMIT,
        gemini_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"),
    ),
    "gemini overflow": (
        FailureKind.OVERFLOW,
        gemini(
            400,
            "INVALID_ARGUMENT",
            "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        ),
    ),
    "gemini model": (
        FailureKind.NO_SUCH_MODEL,
        gemini(404, "NOT_FOUND", "models/gpt-4o-mini is not found for API version v1beta."),
    ),
    "gemini blocked": (FailureKind.PROMPT_REFUSED, finished("content_filter: PROHIBITED_CONTENT")),
    "openrouter credit": (
        FailureKind.NO_QUOTA,
        openrouter(402, "This request requires more credits, or fewer max_tokens."),
    ),
    "openrouter in flight": (
        FailureKind.RATE_LIMIT,
        openrouter(402, "Too many requests are in flight.", reason="in_flight_budget_exhausted"),
    ),
    "openrouter 402 for a while": (
        FailureKind.RATE_LIMIT,
        openrouter(402, "Wait.", headers={"Retry-After": "0.1"}),
    ),
    "openrouter key's limit": (FailureKind.NO_QUOTA, openrouter(403, "Key limit exceeded.")),
    "openrouter flagged": (FailureKind.PROMPT_REFUSED, FLAGGED),
    "openrouter model": (
        FailureKind.NO_SUCH_MODEL,
        openrouter(400, "gpt-9 is not a valid model ID"),
    ),
    "openrouter outage in a 200": (
        FailureKind.OUTAGE,
        openrouter(502, "Provider returned error", 200),
    ),
    "openrouter rate in a 200": (
        FailureKind.RATE_LIMIT,
        openrouter(429, "Rate limit exceeded", 200),
    ),
    "openrouter overflow in a 200": (
        FailureKind.OVERFLOW,
        openrouter(400, "Provider returned error", 200, raw="prompt is too long"),
    ),
    "openrouter broken off": (FailureKind.OUTAGE, BROKEN_OFF),
    "openrouter broken off, unexplained": (
        FailureKind.OUTAGE,
        finished("error", message={"content": ""}),
    ),
    "litellm budget": (
        FailureKind.NO_QUOTA,
        litellm(
            400,
            "budget_exceeded",
            "Budget has been exceeded! Current cost: 10.51, Max budget: 10.0",
        ),
    ),
    "litellm user's budget": (
        FailureKind.NO_QUOTA,
        litellm(401, "auth_error", "ExceededBudget: End User=ann over budget."),
    ),
    "litellm overflow": (
        FailureKind.OVERFLOW,
        litellm(400, None, "litellm.ContextWindowExceededError: too long"),
    ),
    "litellm flagged": (
        FailureKind.PROMPT_REFUSED,
        litellm(400, None, "litellm.ContentPolicyViolationError: no"),
    ),
    "litellm model": (
        FailureKind.NO_SUCH_MODEL,
        litellm(403, "key_model_access_denied", "key not allowed to access model."),
    ),
    "vllm overflow": (
        FailureKind.OVERFLOW,
        vllm(
            400,
            "BadRequestError",
            "The decoder prompt (length 9001) is longer than the maximum model length of 8192.",
        ),
    ),
    "vllm model": (
        FailureKind.NO_SUCH_MODEL,
        vllm(404, "NotFoundError", "The model `gpt-4o-mini` does not exist."),
    ),
    "vllm key": (FailureKind.BAD_KEY, Failure(401, body={"error": "Unauthorized"})),
    "ollama model": (FailureKind.NO_SUCH_MODEL, ollama(404, "model 'gpt-4o-mini' not found")),
    "ollama memory": (
        FailureKind.OUT_OF_MEMORY,
        ollama(500, "model requires more system memory (9.1 GiB) than is available (4.2 GiB)"),
    ),
    "a gateway's own page": (FailureKind.NOT_A_COMPLETION, Failure(200, body="<p>Restarting</p>")),
    "ollama path": (FailureKind.NO_SUCH_PATH, Failure(404, body="404 page not found")),
}
