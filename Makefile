# Each target does its own set-up: the environment, the packages and a browser.
VENV ?= .venv
BIN := $(VENV)/bin
TASKS ?=
APPS ?=
ENGINE ?=
ROWS ?=
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
# This ends by putting the current Playwright in place. With no arguments, it does only that.
PIP_INSTALL := sh deploy/pip_install.sh $(BIN)/python
INSTALL := $(PIP_INSTALL) --constraint deploy/constraints.txt --editable
NEEDS_BROWSERGYMS_PINS = $(BIN)/python -c 'import sys; sys.exit(sys.version_info >= (3, 13))' || { \
	echo "This needs Python 3.11 or 3.12. Add: VENV=.venv-3.12 PYTHON=python3.12"; exit 1; }
# A wheel's users get BrowserGym's Playwright. This folder holds it, for the tests.
OLD_PLAYWRIGHT := $(VENV)/old-playwright
OLD_PLAYWRIGHT_TESTS := tests/browser tests/episode/test_driving.py tests/long/parity \
	tests/reports/test_trace.py tests/suites/test_published.py tests/workers
# Many tests wait on other processes, so three workers keep two cores busy.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder
# The tests start hundreds of Python processes, and uv compiles nothing ahead.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve install install-dev build lint docs settings-tables constraints
.PHONY: test test-sweeps test-old-playwright test-green test-llm test-clients test-apps serve-apps
.PHONY: soak parity bench bench-quick bench-memory bench-report bench-scale

demo: install
	set -f; $(BIN)/webassay run $(TASKS)

serve: install
	$(BIN)/webassay console

install: $(VENV)/.installed
	$(PIP_INSTALL)
	$(BIN)/webassay doctor --install-browser

install-dev: $(VENV)/.installed-dev install

build: $(VENV)/.installed-dev
	$(BIN)/python -m build

test: lint docs install-dev
	$(PYTEST) -m 'not sweep'

test-sweeps: install-dev
	$(PYTEST) -m sweep

test-old-playwright: install-dev $(OLD_PLAYWRIGHT)/.installed
	PYTHONPATH="$(abspath $(OLD_PLAYWRIGHT))" TEST_PLAYWRIGHT=1.44 \
		$(PYTEST) -m 'not sweep' $(OLD_PLAYWRIGHT_TESTS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site, in .cache/site. A broken link or anchor fails the build.
docs: $(VENV)/.installed-dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict --config-file deploy/mkdocs.yml

test-green: install-dev
	$(PYTEST) -m 'not sweep' --ignore tests/white_service

test-llm: install-dev
	bash tests/long/llm/run.sh

test-clients: install-dev
	TEST_CLIENTS=1 $(BIN)/pytest tests/long/clients

test-apps: install-dev
	$(BIN)/python -m tests.long.apps.play $(APPS) $(if $(ENGINE),--engine $(ENGINE))

serve-apps: install-dev
	$(BIN)/python -m tests.long.apps.play $(APPS) --serve

soak: install-dev
	SOAK_EPISODES=500 $(BIN)/pytest --capture=no tests/long/soak

parity: install-dev
	PARITY_TASKS=all $(BIN)/pytest --capture=no tests/long/parity

bench: install-dev install-bm-gitea
	$(BIN)/python -m tests.long.benchmarks.speed $(ROWS)

bench-quick: install-dev
	$(BIN)/python -m tests.long.benchmarks.speed --quick $(ROWS)

bench-scale: install-dev
	$(BIN)/python -m tests.long.benchmarks.scale

bench-report: install-dev
	$(BIN)/python -m tests.long.benchmarks.report
	$(BIN)/python -m tests.long.benchmarks.leaderboard

bench-memory: install-dev
	$(BIN)/python -m tests.long.benchmarks.memory

settings-tables: $(VENV)/.installed-dev
	$(BIN)/python -m tests.support.settings_table

constraints: $(VENV)/.installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header \
		--no-annotate --output-file deploy/constraints.txt pyproject.toml

include deploy/benchmarks.mk
include deploy/deploy.mk
include deploy/gitea.mk

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "webassay needs Python 3.11 or later. Install one" \
		"(for example: uv python install 3.12), or name it: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -rf $(BIN)/python; exit 1; }

$(VENV)/.installed: pyproject.toml deploy/constraints.txt deploy/overrides.txt | $(BIN)/python
	$(INSTALL) '.[sheets]'
	@touch $@

# uv is several times faster. pip remains for an index that only pip's settings name.
$(VENV)/.installed-dev: pyproject.toml deploy/constraints.txt deploy/overrides.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint deploy/constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint deploy/constraints.txt \
		--editable '.[dev]' || $(INSTALL) '.[dev]'
	$(PIP_INSTALL)
	@touch $@ $(VENV)/.installed

$(OLD_PLAYWRIGHT)/.installed: deploy/constraints.txt | $(VENV)/.installed-dev
	@$(NEEDS_BROWSERGYMS_PINS)
	rm -rf $(OLD_PLAYWRIGHT)
	$(BIN)/python -m pip install --quiet --constraint deploy/constraints.txt --no-deps \
		--target $(OLD_PLAYWRIGHT) playwright greenlet pyee
	@touch $@
