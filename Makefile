PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check bench faults soak requirements

run: .venv/requirements.txt
	$(BIN)/python manage.py serve --demo

# The second run repeats the in-process tests on PostgreSQL and Redis.
test: .venv/requirements-dev.txt
	$(BIN)/pytest -q
	LUMIBASE_TEST_SERVICES=1 $(BIN)/pytest -q

check: .venv/requirements-dev.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	LUMIBASE_DATA_DIR=.venv $(BIN)/python manage.py makemigrations --check --dry-run

# make bench ARGS="--cached rival=urls.tsv --uncached rival=urls.tsv"
bench: .venv/requirements-dev.txt
	$(BIN)/python -m tests.bench.delivery $(ARGS)
	$(BIN)/python -m tests.bench.precision

faults soak: .venv/requirements-dev.txt
	$(BIN)/python -m tests.bench.$@ $(ARGS)

# Pins what pyproject.toml declares. Needs uv.
requirements:
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml --extra dev \
		-c requirements.txt -o requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("LumiBase needs Python 3.11 or newer." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/%.txt: %.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement $<
	cp $< $@
