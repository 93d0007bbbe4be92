# The benchmarks that need packages of their own (docs/reference/suites/benchmarks.md).
PUNKT := $(BIN)/python -m nltk.downloader -d $(VENV)/nltk_data punkt_tab
# HOSTNAME is the one in .env, as it is for webassay.
START_SITES := env -u HOSTNAME $(BIN)/dotenv --file $(firstword $(wildcard .env) sample.env) \
	run --no-override -- sh deploy/start_sites.sh

.PHONY: install-for-benchmarks
.PHONY: test-benchmarks $(addprefix install-bm-,miniwob webarena webarenalite webarena-verified \
	visualwebarena workarena assistantbench)

# Their packages bring BrowserGym's pins with them.
install-for-benchmarks: install
	@$(NEEDS_BROWSERGYMS_PINS)

# Its pages and tasks come with webassay.
install-bm-miniwob: install

install-bm-webarena install-bm-webarenalite: install-bm-%: install-for-benchmarks
	$(INSTALL) '.[$*]'
	$(PUNKT)
	$(START_SITES) webarena

# It pins pydantic and others to versions of its own, so the constraints are left out.
install-bm-webarena-verified: install-for-benchmarks
	@$(BIN)/python -c 'import sys; sys.exit(sys.version_info < (3, 12))' || { echo \
		"WebArena-Verified needs Python 3.12: make $@ VENV=.venv-verified PYTHON=python3.12"; exit 1; }
	$(PIP_INSTALL) --editable '.[webarena-verified]'
	$(PUNKT)
	$(START_SITES) webarena

install-bm-visualwebarena: install-for-benchmarks
	$(INSTALL) '.[visualwebarena]'
	$(PUNKT)
	$(START_SITES) visualwebarena

install-bm-workarena: install-for-benchmarks
	$(INSTALL) '.[workarena]'
	@echo "Set SNOW_INSTANCE_URL, _UNAME and _PWD. A new instance needs, once: $(BIN)/workarena-install"

install-bm-assistantbench: install-for-benchmarks
	$(INSTALL) '.[assistantbench]'
	$(BIN)/python -m green_service.suites.assistantbench

test-benchmarks: install-dev
	$(BIN)/pytest -rs --timeout 1800 tests/long/external
