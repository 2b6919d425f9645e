PYTHON ?= python3
VENV ?= .venv
TESTS ?= tests
BIN := $(VENV)/bin
READY := $(VENV)/.installed
PEERS := $(VENV)/.peers

.PHONY: course quick test lint

course: $(READY)
	$(BIN)/ensemble-lab book
	$(BIN)/python -m tests.corpus.demo _build/course
	@echo "The book:"
	@echo "  $(CURDIR)/_build/html/index.html"

test: $(PEERS)
	$(BIN)/pytest -n 2 --dist loadfile $(TESTS)

quick: lint $(PEERS)
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

$(PEERS): $(READY) requirements-peers.txt
	$(BIN)/python -m pip install --quiet -r requirements-peers.txt
	touch $@
