# Each target does whatever set-up it needs. On Windows, see the README.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
# On Linux, PyPI's torch brings 3.4 GB of CUDA, which zooming does not need.
CPU_TORCH := https://download.pytorch.org/whl/cpu/torch/

.PHONY: run test bench pictures

run: $(VENV)/.app
	@.ci/system-packages app
	$(BIN)/crispzoom $(or $(ARGS),--sample)

test: $(VENV)/.dev
	@.ci/system-packages app tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m engine.warm_up
	MALLOC_PERTURB_=165 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# make bench [NAME=frames|stages|gpu|window|live|commands|fidelity] [SCREENS=folder]
bench: $(VENV)/.dev
	@.ci/system-packages app tests
	$(BIN)/python -m tests.benchmarks $(or $(NAME),frames) $(if $(SCREENS),"$(SCREENS)") $(ARGS)

pictures: $(VENV)/.app
	@.ci/system-packages app
	$(BIN)/python docs/pictures.py

$(BIN)/pip:
	@$(PYTHON) -c "import ensurepip" 2>/dev/null || .ci/system-packages venv
	$(PYTHON) -m venv $(VENV)

$(VENV)/.app: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing CrispZoom and its Python packages into $(VENV)"
	$(INSTALL) . --find-links $(CPU_TORCH)
	@echo "Compiling the kernels for this processor"
	$(BIN)/python -m engine.warm_up
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing CrispZoom and its development tools into $(VENV)"
	$(INSTALL) ".[dev]"
	@touch $@
