"""The intents. Each is a function of its own name, from a `Draw` to a `Scenario`."""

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
