PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

WEIGHTS := models/harvest_models/runtime/weights
TRAIN := $(BIN)/harvest-hil train --threads 1

.PHONY: run test lint bench impurity-model residue-model survey-model weeds-model

run: .venv/installed
	$(BIN)/harvest-hil run scenarios/harvest

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# BENCH="--help" tells how to choose rows.
bench: .venv/installed-dev
	@$(BIN)/python benchmarks/bench.py $(BENCH)

impurity-model: .venv/installed-dev
	$(TRAIN) impurity --start scratch --minutes 40 --out out/models/impurity.onnx
	cp out/models/impurity.onnx $(WEIGHTS)
	$(BIN)/python -m harvest_hil.harness.harvest.surrogate

# The first stage is the model that docs/benchmarks.md scores on real photos.
residue-model: .venv/installed-dev
	@test -d "$(STOVER)" || { echo "Name the stover photos' folder: make $@ STOVER=DIR"; exit 2; }
	$(TRAIN) residue --start imagenet --data "$(STOVER)" --rendered 0.6 --minutes 28 \
		--hold-out-group lowsun --hold-out-group timelapse --out out/models/held-out.onnx
	$(TRAIN) residue --start out/models/held-out.onnx --data "$(STOVER)" --rendered 0.6 --seed 2 --minutes 9 \
		--hold-out 0 --out out/models/residue.onnx
	cp out/models/held-out.onnx benchmarks/residue-held-out.onnx
	cp out/models/residue.onnx $(WEIGHTS)

survey-model: .venv/installed-dev
	$(TRAIN) survey --start benchmarks/residue-held-out.onnx --seed 3 --minutes 22 --out out/models/survey.onnx
	cp out/models/survey.onnx $(WEIGHTS)

weeds-model: .venv/installed-dev
	$(TRAIN) weeds --start imagenet --minutes 62 --out out/models/weeds.onnx
	cp out/models/weeds.onnx $(WEIGHTS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt $(wildcard scenarios/*/*) | $(BIN)/python
	$(PIP) --editable ".[search]"
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable ".[dev]"
	touch $@
