PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

# Debian's packages are installed only where that needs no password.
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo -n)
APT_INSTALL = $(AS_ROOT) apt-get update -qq && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq

.PHONY: run test lint data test-programs

run: data
	$(BIN)/lrsearch run quick

# The tests start hundreds of interpreters, and wait for them much of the time.
test: data test-programs $(VENV)/installed-dev
	env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -n 4 --dist worksteal

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

data: $(VENV)/installed
	@$(BIN)/python -m lrsearch_lenet.data || { \
		echo "Trying Debian's package instead." && \
		$(APT_INSTALL) dataset-fashion-mnist && $(BIN)/python -m lrsearch_lenet.data; }

test-programs:
	@command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || { $(APT_INSTALL) postgresql; }
	@PATH="$$PATH:/usr/sbin" command -v pgbouncer >/dev/null || { $(APT_INSTALL) pgbouncer; }
	@command -v chromium >/dev/null || { $(APT_INSTALL) chromium; }
	@command -v firefox-esr >/dev/null || command -v firefox >/dev/null || { $(APT_INSTALL) firefox-esr; }
	@docker compose version >/dev/null 2>&1 || command -v docker-compose >/dev/null || \
		{ $(APT_INSTALL) --no-install-recommends docker-compose; }

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install --editable '.[dev]'
	touch $@
