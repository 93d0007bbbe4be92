#!/bin/sh
# Usage: sh gate.sh [COMMIT]
# Scores this folder as it was at COMMIT (default: HEAD) and as it is now, each with its own
# application and agent. Exits with 1 if it is worse now. The runs are kept in results/gate/.
set -eu
cd "$(dirname "$0")"
commit=$(git rev-parse --verify "${1:-HEAD}^{commit}")
port=${GATE_PORT:-8301}
address=http://127.0.0.1:$port
runs=$PWD/results/gate

# Usage: score FOLDER NAME. Change this function to start your own application.
score() (
    cd "$1"
    if curl --silent --noproxy '*' --output /dev/null "$address"; then
        echo "Another server has port $port. Stop it, or set GATE_PORT." >&2
        exit 2
    fi
    python3 app.py "$port" &
    server=$!
    trap 'kill $server; wait $server 2>/dev/null || true' EXIT
    trap 'exit 130' INT TERM
    curl --silent --noproxy '*' --output /dev/null --retry 5 --retry-connrefused "$address"
    webassay run tasks.yaml --agent agent.py:act --var base="$address" --out "$runs/$2" >&2
)

rm -rf "$runs"
score . after
if [ -z "$(git ls-tree "$commit" tasks.yaml)" ]; then
    echo "That commit has no tasks.yaml, so there is nothing to compare with yet."
    exit 0
fi
earlier=$(mktemp -d)
trap 'rm -rf "$earlier"' EXIT
git archive "$commit" | tar -x -C "$earlier"
score "$earlier" before
webassay compare "$runs/before" "$runs/after" --fail-on-regression --format markdown
