"""browser-use as a command agent. Copy it, and run it where `pip install browser-use` was done.

The model is any that OPENAI_API_KEY and OPENAI_BASE_URL reach. See docs/guides/recipes.md.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

# Read when the package is imported. With these, it calls only the model and the browser.
os.environ.update(
    ANONYMIZED_TELEMETRY="false",
    BROWSER_USE_CLOUD_SYNC="false",
    BROWSER_USE_VERSION_CHECK="false",
    BROWSER_USE_CALCULATE_COST="false",
    BROWSER_USE_DISABLE_EXTENSIONS="true",
)
# Standard output is the answer, so whatever else is printed goes to the log.
answer, sys.stdout = sys.stdout, sys.stderr

from browser_use import Agent, Browser, ChatOpenAI  # noqa: E402


async def main() -> None:
    agent = Agent(
        task=f"{os.environ['WEBASSAY_GOAL']}\n\n{os.environ['WEBASSAY_POLICIES']}".strip(),
        llm=ChatOpenAI(model=os.environ["WEBASSAY_MODEL"]),
        browser=Browser(cdp_url=os.environ["WEBASSAY_CDP_URL"]),
        available_file_paths=[str(file) for file in Path.cwd().iterdir()],
        directly_open_url=False,  # It would leave the task's page for an address in a policy.
        use_judge=False,
    )
    history = await agent.run()
    if used := history.usage:
        tokens = {
            "input_tokens": used.total_prompt_tokens,
            "output_tokens": used.total_completion_tokens,
        }
        Path(os.environ["WEBASSAY_USAGE_FILE"]).write_text(json.dumps(tokens))
    if not history.is_done():
        errors = [" ".join(error.split()) for error in history.errors() if error]
        sys.exit(f"browser-use stopped early. {errors[-1] if errors else ''}")
    print(history.final_result() or "", file=answer)


asyncio.run(main())
