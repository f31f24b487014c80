PYTHON ?= python3
CORES ?= all
JAQSI_PYTHON ?= $(shell command -v python3.12 || command -v python3.13)
SST2 ?= results/_shared/downloads/sst2/SST-2.zip
RESULTS ?= results
BIN := .venv/bin

.PHONY: quickstart install test test-cluster lint format docs study-tables bench gpu

quickstart: install
	$(BIN)/snakemake --cores $(CORES) quickstart

install: .venv/installed

test: install
	$(BIN)/pytest --numprocesses auto

test-cluster: install
	$(BIN)/pytest tests/cluster/test_slurm.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/snakefmt Snakefile rules

docs: install
	$(BIN)/python -m qstudy.studies.reference > docs/configuration.md
	$(BIN)/python -m qstudy.report.gallery docs
	$(BIN)/python -m qstudy.commands.python_reference > docs/python-reference.md

study-tables: install
	$(BIN)/python -m qstudy.studies.page_tables docs/studies.md "$(RESULTS)"

gpu: install
	$(BIN)/python benchmarks/gpu.py

bench: install .venv-peers/installed .venv-peers-catalyst/installed $(if $(JAQSI_PYTHON),.venv-peers-jaqsi/installed)
	$(BIN)/python benchmarks/speed.py .venv-peers/bin/python --catalyst .venv-peers-catalyst/bin/python \
		$(if $(JAQSI_PYTHON),--jaqsi .venv-peers-jaqsi/bin/python)
	$(BIN)/python benchmarks/stacks.py
	$(BIN)/python benchmarks/threads.py
	$(BIN)/python benchmarks/noise.py .venv-peers/bin/python
	$(BIN)/python benchmarks/wide.py
	$(BIN)/python benchmarks/first_call.py
	$(BIN)/python benchmarks/memory.py
	$(BIN)/python benchmarks/metrics.py .venv-peers/bin/python
	$(BIN)/python benchmarks/kernels.py .venv-peers/bin/python
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/estimators.py .venv-peers/bin/python
	$(BIN)/python benchmarks/folds.py
	$(BIN)/python benchmarks/studies.py
	$(BIN)/python benchmarks/manifold.py
	test -f "$(SST2)" || $(BIN)/snakemake "$(SST2)"
	$(BIN)/python benchmarks/embedding.py "$(SST2)"

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "qstudy needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt --editable .
	$(BIN)/python -m compileall -q lib
	touch $@

.venv-peers/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --requirement benchmarks/requirements.txt
	touch $@

.venv-peers-jaqsi/installed: override PYTHON := $(JAQSI_PYTHON)
.venv-peers-%/installed: benchmarks/requirements-%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --requirement $<
	touch $@
