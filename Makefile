# Another Python, without torch:  make test PYTHON=python3.15 VENV=.venv-newest EXTRAS=test
PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= torch,dev

BIN := $(VENV)/bin
READY := $(VENV)/ready-$(EXTRAS)
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: run test quick test-oldest lint benchmark

run: $(VENV)/compiled
	$(BIN)/alignscope serve $(ARGS)

test: $(READY)
	$(BIN)/pytest $(ARGS)

quick: $(READY)
	$(BIN)/pytest --quick --numprocesses auto $(ARGS)

test-oldest: .venv-oldest/bounds.txt
	$(MAKE) test VENV=.venv-oldest EXTRAS=test INSTALL='--constraint $<'

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) lint --error-on-warnings

benchmark: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/ready-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install $(INSTALL) --editable '.[$*]'
	touch $@

$(VENV)/compiled: $(VENV)/ready-torch $(wildcard core/alignscope/trellis/kernels/*.py)
	@echo 'Compiling the aligner for this machine, once.'
	$(BIN)/python -m alignscope_explorer.server.warming
	touch $@

.venv-oldest/bounds.txt: pyproject.toml
	mkdir -p $(@D)
	grep -oE '"[a-z0-9-]+>=[0-9.]+' $< | sed 's/"//; s/>=/==/' > $@

.PRECIOUS: $(VENV)/ready-%
