PYTHON ?= python3
BIN := .venv/bin
# The release of PyTorch that the tests are known to pass with.
TORCH ?= torch==2.13.0

.PHONY: run quick test lint docs

run: .venv/installed
	$(BIN)/sudmad-bench run quick

quick: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal -m 'not slow'

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-docs
	$(BIN)/mkdocs build

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-docs: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[docs]'
	touch $@ .venv/installed

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet $(INSTALL_OPTIONS) $(TORCH) --editable '.[dev]'
	touch $@ .venv/installed .venv/installed-docs
