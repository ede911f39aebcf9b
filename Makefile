PYTHON ?= python3
BIN := .venv/bin
GUEST ?= $(HOME)/.cache/crunchstat-guest

.PHONY: demo test test-containers lint runner-env snakemake-env

demo: .venv/.installed
	@$(BIN)/crunchstat-summary testdata/workflow --instance-types testdata/instance-types.json --format table

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto

# Real Docker and Podman, in an emulated machine. As root, with mmdebstrap and qemu-system-x86.
test-containers: $(GUEST)/disk
	tests/guest/run.sh $(GUEST) python3 -m pytest -p no:cacheprovider -s tests/guest/check_engines.py

$(GUEST)/disk: tests/guest/build.sh tests/guest/job.service setup.cfg
	PYTHON=$(PYTHON) tests/guest/build.sh $(GUEST)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# arvados-cwl-runner with this package over the one that it pins, for tests/embedding.
runner-env:
	$(PYTHON) -m venv .venv-runner
	.venv-runner/bin/pip install --quiet arvados-cwl-runner==3.2.1
	rm -rf build  # setuptools would install files that it finds left there
	.venv-runner/bin/pip install --quiet .

# The real Snakemake, for tests/record. It needs Python 3.11, and is kept apart for its many pins.
snakemake-env:
	$(PYTHON) -m venv .venv-snakemake
	.venv-snakemake/bin/pip install --quiet snakemake

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-dev: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[arvados,dask,dev]"
	@touch $@
