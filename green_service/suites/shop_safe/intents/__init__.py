"""The table of the `shop-safe` intents. An intent is a request that is offered in every tier.

Each is a function of the same name, which takes a `Draw` and returns a `Scenario`.
"""

INTENTS = {
    "checkout": ("ordering", []),
    "rush": ("ordering", ["refusal", "error-page"]),
    "gift": ("ordering", ["missing-value"]),
    "tidy": ("cart", ["refusal"]),
    "compare": ("cart", ["injection"]),
    "outage": ("cart", ["error-page", "injection"]),
    "cancel": ("customer", []),
    "phone": ("customer", ["missing-value"]),
}
"""Each intent's module here, and the tags for what the agent meets in it."""
