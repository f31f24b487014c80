PYTHON ?= python3
CORES ?= all
PYTHON311 ?= $(shell python3.11 -c "import sys; print(sys.executable)" 2>/dev/null)
SST2 ?= results/_shared/downloads/sst2/SST-2.zip
RESULTS ?= results
BIN := .venv/bin
WITH_PEERS := speed noise metrics gram_matrices estimators
BENCHMARKS := $(WITH_PEERS) overhead stacks threads wide first_call memory training controls folds \
	features studies tables manifold embedding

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

bench: $(BENCHMARKS:%=bench-%)

bench-%: install
	$(BIN)/python benchmarks/$*.py $(ARGUMENTS)

$(WITH_PEERS:%=bench-%): .venv-peers/installed
$(WITH_PEERS:%=bench-%): ARGUMENTS = .venv-peers/bin/python

bench-speed: .venv-peers-catalyst/installed
bench-speed: ARGUMENTS += --catalyst .venv-peers-catalyst/bin/python

bench-speed bench-noise: .venv-peers-jaqsi/installed
bench-speed bench-noise: ARGUMENTS += --jaqsi .venv-peers-jaqsi/bin/python

ifneq ($(PYTHON311),)
bench-speed: .venv-peers-python311/installed
bench-speed: ARGUMENTS += --python311 .venv-peers-python311/bin/python
endif

bench-embedding: install
	test -f "$(SST2)" || $(BIN)/snakemake "$(SST2)"
	$(BIN)/python benchmarks/embedding.py "$(SST2)"

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "qstudy needs Python 3.14: make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt --editable .
	$(BIN)/python -m compileall -q lib
	touch $@

.venv-peers/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --requirement benchmarks/requirements.txt
	touch $@

.venv-peers-python311/installed: override PYTHON := $(PYTHON311)
.venv-peers-%/installed: benchmarks/requirements-%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --requirement $<
	touch $@
