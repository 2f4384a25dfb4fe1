PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-all test-quick test-windows lint benchmark

demo: $(VENV)/installed
	$(BIN)/grader demo --out reports

test: $(VENV)/installed
	$(BIN)/pytest -n auto --dist worksteal -m "not thorough"

test-all: $(VENV)/installed
	$(BIN)/pytest -n auto --dist worksteal

test-quick: $(VENV)/installed
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

test-windows: $(VENV)/installed
	tests/commands/under_wine.sh

benchmark: $(VENV)/installed
	$(BIN)/python benchmarks/run.py

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(BIN)/python -m compileall -q grader  # Workers write no bytecode of their own.
	touch $@
