PYTHON_VERSION := $(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
VENV_MARKER := $(VENV)/.python$(PYTHON_VERSION)

.PHONY: run test lint bench

run: $(VENV)/.installed
	$(BIN)/zygote serve $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.run $(ARGS)

# The target has the version in its name, so an environment of another Python version is replaced.
$(VENV_MARKER):
	@test -x $(BIN)/python$(PYTHON_VERSION) -a -x $(BIN)/pip || \
		{ python=$$(PYTHON='$(PYTHON)' sh deploy/find-python $(PYTHON_VERSION)) && "$$python" -m venv --clear $(VENV); }
	@touch $@

INSTALL = @echo "Installing Zygote's packages into $(VENV). The first time takes a minute or two." && \
	$(BIN)/pip install --quiet --disable-pip-version-check

$(VENV)/.installed: pyproject.toml requirements.txt $(VENV_MARKER)
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml requirements.txt $(VENV_MARKER)
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed
