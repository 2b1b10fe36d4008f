PYTHON ?= python3
BIN := .venv/bin
# The slow files come first, so that no core waits for one at the end.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: install parser run test test-team test-long lint lock

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "relsift needs Python 3.11 or newer")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The English pipeline for iDepNN. It is not on PyPI, so it comes from conda-forge or from spaCy's releases.
parser: install
	$(BIN)/python -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("en_core_web_sm"))' || \
	if command -v micromamba >/dev/null; then \
	    micromamba create --yes --quiet --no-deps --prefix .venv/parser --channel conda-forge spacy-model-en_core_web_sm && \
	    cp -R .venv/parser/en_core_web_sm* "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')"; \
	else $(BIN)/python -m spacy download en_core_web_sm; fi

run: install
	$(BIN)/relsift serve --demo --open

test: install
	$(PYTEST)

# On PostgreSQL and Redis, with two workers: .ci/services make test-team
test-team: install
	TEST_SETUP=team $(PYTEST) -m 'not once' tests/browser/test_loop.py tests/app

# Accessibility of each kind of page, 100 kills, and more examples for the API.
test-long: install
	KILLS=100 EXAMPLES=100 $(PYTEST) -m '' tests/deployment/test_faults.py tests/browser/test_usability.py tests/app/test_api_schema.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed now. A local suffix such as +cpu names a build, not a version.
lock:
	$(BIN)/python -m pip freeze --exclude-editable --exclude en_core_web_sm | sed 's/+[a-z0-9]*$$//' > constraints.txt
