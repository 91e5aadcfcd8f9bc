.DEFAULT_GOAL := help
.PHONY: help setup demo lint test test-slow notebooks bench screenshot paper

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
# A folder of real data, for the tests and benchmarks that can use one.
DATA ?= $(DQG_DATA)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

setup: $(READY) ## Make .venv, with dqg, transformers, the test tools and the English parser

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[transformers,launchers,dashboard,tensorboard,dev]'
	sh scripts/install-parser.sh $(BIN)/python
	touch $@

demo: $(READY) ## Train, probe and explain on the bundled sample
	$(BIN)/python train.py experiment=demo

lint: $(READY) ## Check style, types and the layers' imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint ## Lint, then run the tests
	DQG_DATA=$(DATA) $(BIN)/pytest

test-slow: $(READY) ## Run the long tests
	DQG_DATA=$(DATA) $(BIN)/pytest -m slow

notebooks: $(READY) ## Run the notebooks, and leave them without outputs
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter-execute notebooks/*.ipynb

screenshot: $(READY) ## Remake docs/report.png from the sample
	$(BIN)/python train.py experiment=demo hydra.run.dir=outputs/demo && $(BIN)/python scripts/screenshot.py outputs/demo

bench: $(READY) ## Time dqg, and write outputs/bench.json
	$(BIN)/python -m experiments.speed $(DATA)

# The study; docs/results.md explains these. Without DATA, it takes all of HotpotQA.
SIZE ?= published
SEEDS ?= 3
OUT ?= outputs/paper
PAGE ?= docs/results.md

paper: $(READY) ## Run or continue the paper's experiments, and write docs/results.md
	$(BIN)/python -m experiments.paper --data "$(or $(DATA),hotpotqa)" --size $(SIZE) \
		--seeds $(SEEDS) --out "$(OUT)" --page "$(PAGE)" $(ARGS)
