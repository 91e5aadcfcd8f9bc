.DEFAULT_GOAL := help
.PHONY: help setup demo lint test test-slow test-gpu notebooks bench screenshot paper

PYTHON ?= python3
BIN := .venv/bin
# A folder of real data, for the tests and benchmarks that can use one.
DATA ?= $(DQG_DATA)
# For another build of torch, such as https://download.pytorch.org/whl/cu126 for a V100.
TORCH_INDEX ?=
# Named after the index, so that giving one installs again.
READY := .venv/ready$(if $(TORCH_INDEX),-$(notdir $(TORCH_INDEX:/=)))

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

setup: $(READY) ## Make .venv, with dqg, transformers, the test tools and the English parser

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
ifneq ($(TORCH_INDEX),)
	$(BIN)/pip uninstall --quiet --yes torch
	$(BIN)/pip install --quiet --index-url '$(TORCH_INDEX)' "$$(grep '^torch==' constraints.txt)"
endif
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[transformers,launchers,dashboard,tensorboard,dev]'
	sh scripts/install-parser.sh $(BIN)/python
	$(BIN)/python scripts/try-gpu.py
	touch .venv/ready $@

demo: $(READY) ## Train, probe and explain on the bundled sample
	$(BIN)/python train.py experiment=demo

lint: $(READY) ## Check style, types and the layers' imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint ## Lint, then run the tests
	DQG_DATA=$(DATA) $(BIN)/pytest --numprocesses=2 --dist=loadfile

test-slow: $(READY) ## Run the long tests
	DQG_DATA=$(DATA) $(BIN)/pytest -m slow

test-gpu: $(READY) ## Compare a GPU with the CPU, and time an epoch on it; skips without one
	HF_HUB_OFFLINE=1 $(BIN)/pytest -m gpu
	$(BIN)/python -m experiments.full_epoch $(DATA)

notebooks: $(READY) ## Run the notebooks, and leave them without outputs
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter-execute notebooks/*.ipynb

screenshot: $(READY) ## Remake docs/report.png from the sample
	$(BIN)/python train.py experiment=demo hydra.run.dir=outputs/demo && $(BIN)/python scripts/screenshot.py outputs/demo

bench: $(READY) ## Time dqg, and write outputs/bench.json
	$(BIN)/python -m experiments.speed $(DATA)

# The study; docs/results.md explains these. Without DATA, it takes all of HotpotQA.
SIZE ?= published
SEEDS ?= 10
OUT ?= outputs/paper
PAGE ?= docs/results.md

paper: $(READY) ## Run or continue the paper's experiments, and write docs/results.md
	$(BIN)/python -m experiments.paper --data "$(or $(DATA),hotpotqa)" --size $(SIZE) \
		--seeds $(SEEDS) --out "$(OUT)" --page "$(PAGE)" $(ARGS)
