PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
# Checks never touch the data of a real installation.
SCRATCH_HOME := RUBRICATOR_HOME=$(CURDIR)/.venv/scratch-home

FAST_TESTS := corpus actions views jobs api/test_annotating.py api/test_leading.py \
	mlbackend/test_loop.py mlbackend/test_selection.py python_api/test_without_a_server.py
TEMPLATES = $(shell find templates annotator -path '*templates/*' -type f)

.PHONY: run install data test test-fast test-team lint

run: install
	@exec $(BIN)/rubricator serve $(if $(HOST),--host $(HOST)) $(if $(PORT),--port $(PORT))

install: .venv/installed

# The public corpora that some tests and benchmarks read.
data:
	$(PYTHON) -m tests.corpora

test: .venv/installed-dev node_modules/.package-lock.json .venv/has-browser
	node --test tests/js/*.test.js
	$(PYTEST) -m "not team" $(ARGS)

# The tests that need no browser, server or neural network, less the one that tries every route in every role.
test-fast: .venv/installed-dev node_modules/.package-lock.json
	node --test tests/js/*.test.js
	$(PYTEST) -m "not team" $(addprefix tests/,$(FAST_TESTS)) --ignore tests/views/test_access.py $(ARGS)

# On PostgreSQL and Redis, which must be installed. The tests start their own.
test-team: .venv/installed-dev
	$(BIN)/python -m tests.services $(PYTEST) --team $(ARGS)

lint: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH_HOME) $(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djhtml --check --tabwidth 2 $(TEMPLATES)
	@# No line of a template is over 120 characters, except a confirmation, whose dialog would show the break.
	! LC_ALL=C.UTF-8 grep -nE '.{121}' $(TEMPLATES) | grep -v hx-confirm
	npx eslint static tests/js eslint.config.js
	npx prettier --check static/*.js static/editor tests/js eslint.config.js

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Rubricator needs Python 3.11 or later. Name one with PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	@touch $@

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

# The system's Chromium where there is one, or it can be installed; otherwise Playwright's own.
.venv/has-browser: .venv/installed-dev
	@if [ -n "$$RUBRICATOR_TEST_BROWSER" ] || command -v chromium || command -v chromium-browser || command -v google-chrome; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get; then apt-get update -q && apt-get install -qy chromium; \
	else $(BIN)/playwright install chromium; fi
	@touch $@
