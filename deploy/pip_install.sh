#!/bin/sh
# Usage: pip_install.sh PYTHON [ARGUMENT...]
# Runs `pip install` with any arguments, and then puts the current Playwright in place.
# BrowserGym pins 1.44, so pip goes back to that whenever it installs webassay or a benchmark.
set -eu
python=$1
shift

pip_install() {
    "$python" -m pip install --quiet --disable-pip-version-check "$@"
}

if [ $# -gt 0 ]; then
    pip_install "$@"
fi

if "$python" -c 'import importlib.metadata as m; m.version("browsergym-workarena")' 2>/dev/null; then
    echo "This environment keeps Playwright 1.44, because WorkArena refuses to start on any other." >&2
    pip_install playwright==1.44.0
else
    pip_install --no-deps --requirement "$(dirname "$0")/overrides.txt"
fi
