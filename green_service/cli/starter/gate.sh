#!/bin/sh
# Usage: sh gate.sh [COMMIT]
# Scores this folder as it was at COMMIT (default: HEAD) and as it is now, each with its own
# application and agent. Exits with 1 if it is worse now, and with 2 if either cannot be scored.
# The runs and the application's logs are kept in results/gate/.
set -eu
cd "$(dirname "$0")"
tasks=tasks.yaml
agent=agent.py:act
port=${GATE_PORT:-8301}
# It takes six lost episodes to rule out chance, so six repeats can show that one task broke.
repeats=${GATE_REPEATS:-6}
address=http://127.0.0.1:$port
runs=$PWD/results/gate

# Change this to start your own application on $port. It also runs in a copy of the earlier commit,
# which holds only what git tracks. So build the application and create its database here.
start_application() {
    python3 app.py "$port"
}

stop() {
    echo "$1" >&2
    exit 2
}

answers() {
    curl --silent --noproxy '*' --max-time 5 --output /dev/null "$address"
}

# Ends a process and its descendants, since `npm start` and the like run the server as a child.
end_process() {
    for child in $(pgrep -P "$1"); do
        end_process "$child"
    done
    kill "$1" 2>/dev/null || true
}

# Usage: score FOLDER NAME
score() (
    cd "$1"
    tries=0
    while answers; do # The server of the run before may still be closing.
        tries=$((tries + 1))
        [ $tries -le 15 ] || stop "Another server has port $port. Stop it, or set GATE_PORT."
        sleep 0.2
    done
    start_application >"$runs/$2.log" 2>&1 &
    server=$!
    trap 'end_process $server' EXIT
    trap 'exit 130' INT TERM
    until answers; do
        tries=$((tries + 1))
        if [ $tries -gt 300 ] || ! kill -0 $server 2>/dev/null; then
            tail "$runs/$2.log" >&2
            stop "The application did not start, so there is no '$2' score."
        fi
        sleep 0.2
    done
    webassay run "$tasks" --agent "$agent" --var base="$address" --repeats "$repeats" \
        --out "$runs/$2" >&2 || stop "The run did not finish, so there is no '$2' score."
)

commit=$(git rev-parse --verify --quiet "${1:-HEAD}^{commit}") ||
    stop "There is no commit ${1:-HEAD} to compare with. Commit this folder to git, or fetch more."
rm -rf "$runs"
mkdir -p "$runs"
score . after
if [ -z "$(git ls-tree "$commit" "$(basename "$0")")" ]; then
    echo "That commit has no gate, so there is nothing to compare with yet."
    exit 0
fi

# The whole repository is copied, since the application may lie outside this folder.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
trap 'exit 130' INT TERM
git -C "$(git rev-parse --show-toplevel)" archive "$commit" | tar -x -C "$copy"
earlier=$copy/$(git rev-parse --show-prefix)
if [ -f .env ] && [ ! -e "$earlier/.env" ]; then # The earlier agent needs its keys too.
    ln -s "$PWD/.env" "$earlier/.env"
fi
score "$earlier" before
webassay compare "$runs/before" "$runs/after" --fail-on-regression --format markdown
