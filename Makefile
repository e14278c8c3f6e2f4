PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint benchmark

run: .venv/run-ready
	$(BIN)/alignscope serve $(ARGS)

test: .venv/dev-ready
	$(BIN)/pytest $(ARGS)

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/dev-ready
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/run-ready: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[torch]'
	touch $@

.venv/dev-ready: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[torch,cluster,dev]'
	touch $@ .venv/run-ready
