# The deployment targets, which docs/guides/deployment.md describes.
CONTROLLER_VENV ?= .cache/controller
CONTROLLER ?= $(CONTROLLER_VENV)/bin/agentbeats
ROLE ?= green

.PHONY: agentbeats containerize-agents check-images test-controller lint-deploy

agentbeats: $(if $(filter white,$(ROLE)),$(VENV)/.installed,install) $(CONTROLLER)
	exec $(BIN)/python deploy/agentbeats/launch.py --role $(ROLE) --controller $(CONTROLLER) \
		$(if $(PORT),--port $(PORT)) $(if $(PUBLIC_URL),--public-url $(PUBLIC_URL))

containerize-agents: $(VENV)/.installed
	$(BIN)/python deploy/containerize.py

check-images: $(VENV)/.installed
	$(BIN)/python deploy/check_images.py

test-controller: install-dev $(CONTROLLER)
	REAL_CONTROLLER=$(abspath $(CONTROLLER)) $(BIN)/pytest --capture=no tests/deploy/test_controller.py

lint: lint-deploy

lint-deploy: $(VENV)/.installed-dev
	$(BIN)/mypy deploy

# The controller needs Python 3.13 and the 0.3 SDK, so it cannot share our environment.
$(CONTROLLER_VENV)/bin/agentbeats: | $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --constraint deploy/constraints.txt uv
	if conda=$$(command -v micromamba || command -v mamba || command -v conda); then \
		rm -rf $(CONTROLLER_VENV) && "$$conda" create --quiet --yes \
			--prefix $(abspath $(CONTROLLER_VENV)) --override-channels --channel conda-forge python=3.13; \
	else $(BIN)/uv venv --clear --python 3.13 $(CONTROLLER_VENV); fi
	$(BIN)/uv pip install --quiet --python $(CONTROLLER_VENV)/bin/python \
		earthshaker==0.2.1 'a2a-sdk[http-server]==0.3.26'
