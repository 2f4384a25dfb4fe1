PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all test-quick test-windows lint benchmark

demo: .venv/installed
	$(BIN)/grader demo --out reports

test: .venv/installed
	$(BIN)/pytest -n auto --dist worksteal -m "not thorough"

test-all: .venv/installed
	$(BIN)/pytest -n auto --dist worksteal

test-quick: .venv/installed
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

test-windows: .venv/installed
	tests/commands/under_wine.sh

benchmark: .venv/installed
	$(BIN)/python benchmarks/run.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(BIN)/python -m compileall -q grader  # Workers write no bytecode of their own.
	touch $@
