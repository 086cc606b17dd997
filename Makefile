PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
# Quicker than pip's compiling, which uses one core and includes the libraries' own tests.
# A library may hold a file for another version of Python, so a failure is no error.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests?/' .venv/lib || true

# An editable install is not compiled ahead, so without cached bytecode every process starts slowly.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-lowest test-newest test-release audit lint docs benchmarks leaderboards

run: .venv/installed
	$(BIN)/arena tournament --game go9

test: .venv/installed-for-tests
	$(BIN)/pytest --numprocesses auto --dist worksteal

test-lowest test-newest:
	.ci/versions $(@:test-%=%) $(TESTS)

test-release:
	.ci/release

audit: .venv/installed-for-tests
	$(BIN)/python -m benchmarks.bridges sweep

lint: .venv/installed-for-tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-for-tests
	$(BIN)/python docs/generate.py

benchmarks: .venv/installed-for-tests
	$(INSTALL) '.[benchmarks]'
	$(COMPILE)
	$(BIN)/python -m benchmarks $(TOPICS)

leaderboards: .venv/installed-for-tests
	$(BIN)/python -m benchmarks.leaderboards

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("arena needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	$(COMPILE)
	@touch $@

.venv/installed-for-tests: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[test]'
	$(COMPILE)
	@touch $@ .venv/installed
