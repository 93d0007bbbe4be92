#!/bin/sh
# pi as a command agent, with Playwright's command line as its browser tool. See docs/guides/recipes.md.
set -e
# Episodes that run at once could otherwise share the session "default", and so one browser.
export PLAYWRIGHT_CLI_SESSION="episode-$$" NO_UPDATE_NOTIFIER=1
playwright-cli attach --cdp="$WEBASSAY_CDP_URL" >&2 </dev/null
exec pi --print --offline --no-session --provider "$WEBASSAY_PROVIDER" --model "$WEBASSAY_MODEL" \
    --append-system-prompt "Use the browser through playwright-cli, which is already attached to it.
Begin with 'playwright-cli --help' and 'playwright-cli snapshot'."
