#!/bin/sh
# Usage: sh gate.sh [COMMIT]
# Scores this folder as it was at COMMIT (default: HEAD) and as it is now, each with its own
# application and agent. Exits with 1 if it is worse now, and with 2 if either cannot be scored.
# The runs are kept in results/gate/.
set -eu
cd "$(dirname "$0")"
port=${GATE_PORT:-8301}
# It takes six lost episodes to rule out chance. With three repeats, two broken tasks are enough.
repeats=${GATE_REPEATS:-3}
address=http://127.0.0.1:$port
runs=$PWD/results/gate

stop() {
    echo "$1" >&2
    exit 2
}

answers() {
    curl --silent --noproxy '*' --max-time 5 --output /dev/null "$address"
}

# Usage: score FOLDER NAME. Change this function to start your own application.
score() (
    cd "$1"
    if answers; then
        stop "Another server has port $port. Stop it, or set GATE_PORT."
    fi
    python3 app.py "$port" >&2 &
    server=$!
    trap 'kill $server 2>/dev/null && wait $server 2>/dev/null || true' EXIT
    trap 'exit 130' INT TERM
    tries=0
    until answers; do
        tries=$((tries + 1))
        if [ $tries -gt 300 ] || ! kill -0 $server 2>/dev/null; then
            stop "The application did not start, so there is no '$2' score."
        fi
        sleep 0.2
    done
    webassay run tasks.yaml --agent agent.py:act --var base="$address" --repeats "$repeats" \
        --out "$runs/$2" >&2 || stop "The run did not finish, so there is no '$2' score."
)

commit=$(git rev-parse --verify --quiet "${1:-HEAD}^{commit}") ||
    stop "There is no commit ${1:-HEAD} to compare with. Commit this folder to git, or fetch more."
rm -rf "$runs"
score . after
if [ -z "$(git ls-tree "$commit" tasks.yaml)" ]; then
    echo "That commit has no tasks.yaml, so there is nothing to compare with yet."
    exit 0
fi

# The whole repository is copied, since the application may lie outside this folder.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
trap 'exit 130' INT TERM
git -C "$(git rev-parse --show-toplevel)" archive "$commit" | tar -x -C "$copy"
earlier=$copy/$(git rev-parse --show-prefix)
if [ -f .env ]; then # git does not keep it, and the earlier agent needs its keys too.
    ln -sf "$PWD/.env" "$earlier/.env"
fi
score "$earlier" before
webassay compare "$runs/before" "$runs/after" --fail-on-regression --format markdown
