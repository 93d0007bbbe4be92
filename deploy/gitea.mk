# The Gitea that the `gitea` suite plays on. webassay looks for it in its own environment.
GITEA_VERSION := 1.25.5
GITEA := $(VENV)/gitea/bin/gitea
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)

.PHONY: install-bm-gitea

install-bm-gitea: $(GITEA)

test test-sweeps test-green: $(if $(CONDA),install-bm-gitea)

$(GITEA): | $(BIN)/python
	sh deploy/install_gitea.sh $(GITEA_VERSION) "$(abspath $(VENV))/gitea" "$(CONDA)"
