#!/bin/sh
# The AgentBeats controller runs this from its own folder. It publishes this text: keep keys out.
#   AGENT_PORT, AGENT_URL   from the controller
#   ROLE                    green (the default) or white
#   AGENT_HOME              where .env and results are (default: the repository)
set -eu

repository=$(cd "$(dirname "$(readlink -f "$0")")/../.." && pwd)
PATH=$PATH:$repository/.venv/bin
cd "${AGENT_HOME:-$repository}"

# A reset ends only the shell that the controller started this in. Debian's stays in between,
# so without this watcher every reset would leave a server and its browsers behind.
(
    while kill -0 $$; do
        kill -0 "$PPID" || { kill $$; exit; }
        sleep 1
    done 2>/dev/null
    echo "run.sh: the agent has exited." >&2
) &

# Loopback, whatever HOST says: the controller is the only caller, and it dials localhost.
exec webassay "${ROLE:-green}" --host 127.0.0.1 \
    --port "${AGENT_PORT:?the controller sets it}" ${AGENT_URL:+--card-url "$AGENT_URL"}
