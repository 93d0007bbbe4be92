"""Recognises the variables and files that hold the credentials of a well-known service.

Tasks may not read them, since a task file from a stranger could send them to its own site.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from webassay.errors import InputError

ALLOW_VARIABLE = "WEBASSAY_ALLOW_ENV"

_MODEL_PROVIDERS = """
    AI21 ANTHROPIC ANYSCALE BEDROCK CEREBRAS CLAUDE CODEX COHERE DASHSCOPE DEEPINFRA DEEPSEEK
    FIREWORKS GEMINI GROQ LITELLM MINIMAX MISTRAL MOONSHOT NVIDIA OLLAMA OPENAI OPENROUTER
    PERPLEXITY PERPLEXITYAI REPLICATE SAMBANOVA TOGETHERAI VERTEX VERTEXAI VLLM XAI ZHIPUAI
"""
_CLOUDS = """
    AWS AZURE BROWSERBASE CLOUDFLARE CLOUDSDK DATABRICKS DIGITALOCEAN GCLOUD GCP HEROKU KUBECONFIG
    NGROK RUNPOD
"""
_HUBS = """
    AGENTBEATS DOCKERHUB GITHUB HUGGINGFACE HUGGINGFACEHUB KAGGLE LANGCHAIN LANGFUSE LANGSMITH PYPI
    WANDB WEBASSAY
"""
_SERVICES = frozenset(f"{_MODEL_PROVIDERS} {_CLOUDS} {_HUBS}".split())
"""A variable belongs to one of these if any word of its name is the service's."""

_PREFIXES = (
    *("CO_API_", "GOOGLE_", "HUGGING_FACE_", "TOGETHER_", "BROWSER_USE_", "HUD_"),
    *("ARM_", "CF_API_", "FLY_API_", "MODAL_TOKEN_", "TUNNEL_TOKEN", "VAULT_TOKEN", "VERCEL_TOKEN"),
    *("ACTIONS_", "AMBER_", "CI_JOB_", "CI_REGISTRY_", "DOCKER_", "GH_", "HF_", "NODE_AUTH_"),
    *("NPM_", "PIP_", "TWINE_", "UV_", "RAY_"),
    *("WA_", "VWA_", "SNOW_", "GITLAB_", "SUITECRM_", "SHOPPING_ADMIN_"),
)
"""For services whose name is also an ordinary word, or an abbreviation."""

_HARMLESS_ENDINGS = ("_REGION", "_SHA", "_REF", "_REF_NAME", "_RUN_ID", "_RUN_NUMBER", "_USERNAME")

_PRIVATE_NAMES = frozenset(
    {
        *(".aws", ".azure", ".docker", ".env", ".git-credentials", ".kube"),
        *(".netrc", ".npmrc", ".pypirc", ".ray", ".ssh"),
    }
)
_PRIVATE_PATHS = ("/.config/gcloud/", "/.config/gh/", "/huggingface/token")


def is_credential(variable: str) -> bool:
    """Returns whether the variable's name says that it belongs to a well-known service."""
    name = variable.upper()
    if name.endswith(_HARMLESS_ENDINGS):
        return False
    if name.endswith("_PROXY"):  # A proxy's address may hold its password.
        return True
    return name.startswith(_PREFIXES) or not _SERVICES.isdisjoint(name.split("_"))


def check_may_read(variables: Iterable[str], environ: Mapping[str, str]) -> None:
    """Raises InputError for a service's variable that the operator has not allowed by name."""
    allowed = environ.get(ALLOW_VARIABLE, "").replace(",", " ").split()
    for name in sorted(variables):
        if is_credential(name) and name not in allowed:
            raise InputError(
                f"it may not read {name}, which can hold the credentials of a well-known service. "
                f"If you trust the task's site with it, give --allow-env {name} "
                f"(or add the name to {ALLOW_VARIABLE})."
            )


def is_credentials_file(file: Path) -> bool:
    """Returns whether the file, or what it links to, is a usual place for keys."""
    real = file.resolve()
    return (
        real.is_relative_to("/proc")  # A process's environment is a file there.
        or not _PRIVATE_NAMES.isdisjoint(real.parts)
        or any(part in str(real) for part in _PRIVATE_PATHS)
    )
