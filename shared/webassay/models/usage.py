"""Counts the tokens of one answer, whichever way its provider reports them, and prices them."""

from contextlib import suppress
from typing import Any

import genai_prices

from webassay.models.addresses import OPENAI_URL
from webassay.protocol import Usage


def read_usage(reported: Any, model: str, base_url: str) -> Usage:
    """Reads a completion's `usage`. Input includes cached tokens, and output includes thinking."""
    prompt = count_at(reported, "prompt_tokens")
    completion = count_at(reported, "completion_tokens")
    total = count_at(reported, "total_tokens")
    # Gemini leaves `completion_tokens` out when thinking used up the whole limit.
    if prompt is None or (completion is None and total is None):
        return Usage(model=model)

    cache_read = (
        count_at(reported, "prompt_tokens_details", "cached_tokens")
        or count_at(
            reported, "cache_read_input_tokens"
        )  # Anthropic's name, which LiteLLM passes on
        or 0
    )
    cache_write = (
        count_at(reported, "prompt_tokens_details", "cache_write_tokens")
        or count_at(reported, "cache_creation_input_tokens")
        or 0
    )
    input_tokens = prompt
    if cache_read + cache_write > prompt:  # They cannot be part of it, so they were counted apart.
        input_tokens += cache_read + cache_write

    output_tokens = completion or 0
    thinking = count_at(reported, "completion_tokens_details", "reasoning_tokens") or 0
    if thinking > output_tokens:  # The same holds here.
        output_tokens += thinking
    # Gemini reports thinking in the total alone.
    output_tokens = max(output_tokens, (total or 0) - input_tokens)

    tokens = genai_prices.Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
    )
    return Usage(
        model=model,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost_usd=_price(tokens, model, base_url),
    )


def has_price(model: str, base_url: str) -> bool:
    """Returns whether the cost of this model's answers can be worked out."""
    return _price(genai_prices.Usage(input_tokens=1, output_tokens=1), model, base_url) is not None


def _price(tokens: genai_prices.Usage, model: str, base_url: str) -> float | None:
    """Returns the list price at the endpoint's provider, or else at OpenAI, or else None."""
    for url in (base_url, OPENAI_URL):
        with suppress(LookupError):  # That provider or model has no known price.
            return float(genai_prices.calc_price(tokens, model, provider_api_url=url).total_price)
    return None


def count_at(reported: Any, *path: str) -> int | None:
    """Returns the count at that path, or None if it is missing or is no count."""
    for name in path:
        reported = reported.get(name) if isinstance(reported, dict) else None
    if isinstance(reported, int | float) and 0 <= reported < 10**12:
        return int(reported)
    return None
