PYTHON ?= python3
VENV ?= .venv
TESTS ?= tests
# The tests that start no browser, build nothing and grade no class.
QUICK := $(filter-out tests/test_docs.py tests/test_wheel.py,$(wildcard tests/test_*.py)) \
	$(addprefix tests/,trees datasets viz promises/test_public_names.py teaching/problems) \
	$(patsubst %,tests/grader/test_%.py,feedback framework judges last_cell time_limit) \
	$(patsubst %,tests/teaching/sets/test_%.py,drawn_sets reading) \
	$(patsubst %,tests/teaching/classroom/test_%.py,attempts collect layouts roster rubrics sheet_matching times)
BIN := $(VENV)/bin
READY := $(VENV)/.installed
PEERS := $(VENV)/.peers

.PHONY: course quick test lint

course: $(READY)
	$(BIN)/ensemble-lab book
	$(BIN)/python -m tests.corpus.demo _build/course
	@echo "The book:"
	@echo "  $(CURDIR)/_build/html/index.html"

# The tests start Python hundreds of times, and it may be set to write no bytecode by itself.
test: $(PEERS)
	$(BIN)/python -m compileall -q ensemble_lab
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(TESTS)

quick: lint $(PEERS)
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(QUICK)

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
