# Needs Python 3.11 or later. Every target does its own set-up, in .venv.
#
#   make demo      take the tour
#   make console   open the web console on the tour's data; ARGS="--port 8001"
#   make test      run the quick tests; ARGS="-k abort -n0" goes to pytest
#   make test-slow run all the others, which also use PgBouncer, Patroni, Chromium and Node; ARGS= too
#   make chaos     run under faults, then audit; SEED=, and the minimums SECONDS=, FAULTS=, TASKS=
#                  CLUSTER=synchronous or asynchronous runs it under Patroni, with FAILOVERS=
#   make recovery  time how soon work goes on after a fault; ARGS=--help lists the options
#   make mutants   remove each safeguard from a copy of the source, and see the tests notice
#   make bench     measure perdure beside its peers; ARGS=--help lists the options
#   make surface   record additions to the public API; ARGS=--break records breaks too
#   make store     rewrite the stored database of the newest revision, while that is unreleased
#   make check     lint, formatting, types and import layers
#   make format    fix what ruff can
#   make install   only the set-up

PYTHON ?= python3
ARGS ?=
SEED ?= 1
SECONDS ?= 60
FAULTS ?= 0
TASKS ?= 0
CLUSTER ?=
FAILOVERS ?= 0

# Tests and examples start many processes, which would each compile SQLAlchemy anew.
unexport PYTHONDONTWRITEBYTECODE

VENV := .venv
BIN := $(VENV)/bin
PIP_INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check --no-compile
PYTEST := $(BIN)/pytest --numprocesses=4 --dist=loadfile --no-loadscope-reorder

CHAT_CLIENTS := examples/chat/node_modules/.package-lock.json

PACKAGE_FOLDERS := harness tasks docs_store migrations storage
LIST_PACKAGE_FILES := find $(PACKAGE_FOLDERS) -name __pycache__ -prune -o -type f ! -name '.*' -print | sort

.PHONY: install demo console test test-slow chaos recovery mutants bench surface store check format always
.DELETE_ON_ERROR:
.NOTPARALLEL:

install: $(VENV)/dev-tools.stamp $(VENV)/package.stamp

demo: $(VENV)/package.stamp
	@$(BIN)/python examples/tour.py

console: $(VENV)/package.stamp $(VENV)/web.stamp
	@$(BIN)/python examples/tour_console.py $(ARGS)

test: install
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: install $(CHAT_CLIENTS)
	$(PYTEST) -m slow $(ARGS)

chaos: install
	@$(BIN)/python -m tests.chaos --seed $(SEED) --seconds $(SECONDS) \
		--min-faults $(FAULTS) --min-tasks $(TASKS) \
		--min-failovers $(FAILOVERS) $(if $(CLUSTER),--cluster $(CLUSTER))

recovery: install
	@$(BIN)/python -m tests.chaos.recovery $(ARGS)

mutants: install
	@$(BIN)/python -m tests.chaos.mutants $(ARGS)

bench: install
	@$(BIN)/python -m benchmarks $(ARGS)

surface: install
	@$(BIN)/python -m tests.promises.surface $(ARGS)

store: install
	@$(BIN)/python -m tests.promises.$(notdir $(lastword $(sort $(wildcard tests/promises/store_*)))).make

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict --package perdure
	$(BIN)/lint-imports --no-logo

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

$(VENV)/created.stamp:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "perdure needs Python 3.11 or later, and '$(PYTHON)' is older or missing." >&2; \
		echo "Name another one: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; \
		exit 1; }
	@echo "Creating $(VENV)"
	@$(PYTHON) -m venv $(VENV)
	@# With setuptools at hand, a relink needs no build environment and no network.
	@$(PIP_INSTALL) --constraint requirements-dev.txt --upgrade setuptools
	@touch $@

$(VENV)/dev-tools.stamp: requirements-dev.txt $(VENV)/created.stamp
	@echo "Installing the development tools"
	@$(PIP_INSTALL) --requirement requirements-dev.txt
	@touch $@

# A strict editable install is a tree of links in build/, one per file, which lets type checkers
# see the folders as one package. It goes stale when a file comes or goes, or build/ is deleted.
$(VENV)/package.stamp: pyproject.toml $(VENV)/package-files.txt $(if $(wildcard build/__editable__.*),,always)
	@echo "Installing perdure"
	@$(PIP_INSTALL) --constraint requirements-dev.txt --no-build-isolation \
		--config-settings editable_mode=strict --editable '.[local]'
	@touch $@

# The `web` extra, which the tour does without.
$(VENV)/web.stamp: requirements-dev.txt $(VENV)/created.stamp
	@$(PIP_INSTALL) --constraint requirements-dev.txt fastapi jinja2 uvicorn
	@touch $@

$(CHAT_CLIENTS): examples/chat/package-lock.json
	@cd examples/chat && npm ci --silent --no-audit --no-fund

# Rewritten only when the list changes, so that its date tells make when that was.
$(VENV)/package-files.txt: $(VENV)/created.stamp always
	@$(LIST_PACKAGE_FILES) | cmp -s - $@ || $(LIST_PACKAGE_FILES) > $@
