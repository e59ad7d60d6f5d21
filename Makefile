PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: install demo test test-slow test-experiments test-online lint

install: $(INSTALLED)

$(INSTALLED): setup.cfg pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[all,dev]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/a2text train data/sample.csv --out runs/demo --preset fast --overwrite
	printf '%s\n' 'Oh great, another Monday.' 'The train leaves at nine.' \
		'Wow, I just love waiting in the rain.' | $(BIN)/a2text predict runs/demo -
	$(BIN)/a2text export runs/demo --out serving/demo --overwrite

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m "not slow"

test-slow: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m slow

test-experiments: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 2 tests/experiments

test-online: $(INSTALLED)
	$(BIN)/python -m pytest tests/online

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
