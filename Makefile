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

# held-out.onnx is the model that docs/benchmarks.md scores on real photos.
residue-model: HELD := --data "$(STOVER)" --rendered 0.6 --hold-out-group lowsun --hold-out-group timelapse
residue-model: .venv/installed-dev
	@test -d "$(STOVER)" || { echo "Name the stover photos' folder: make $@ STOVER=DIR"; exit 2; }
	$(TRAIN) residue --start imagenet $(HELD) --minutes 28 --out out/models/residue-first.onnx
	$(TRAIN) residue --start out/models/residue-first.onnx $(HELD) --seed 1 --minutes 45 --out out/models/held-out.onnx
	$(TRAIN) residue --start out/models/held-out.onnx --data "$(STOVER)" --rendered 0.6 --seed 2 --minutes 10 \
		--hold-out 0 --out out/models/residue.onnx
	cp out/models/held-out.onnx benchmarks/residue-held-out.onnx
	cp out/models/residue.onnx $(WEIGHTS)

survey-model: .venv/installed-dev
	$(TRAIN) survey --start benchmarks/residue-held-out.onnx --seed 3 --minutes 32 --out out/models/survey.onnx
	cp out/models/survey.onnx $(WEIGHTS)

# Two dates are left for docs/benchmarks.md to score on. On the last, a box holds a whole stretch of row.
weeds-model: .venv/installed-dev
	@test -d "$(SOY)" || { echo "Name the soy photos' folder: make $@ SOY=DIR"; exit 2; }
	$(TRAIN) weeds --start imagenet --minutes 62 --out out/models/weeds-first.onnx
	$(TRAIN) weeds --start out/models/weeds-first.onnx --data "$(SOY)" --unlabelled none --size 416 \
		--map caruru_weed=broadleaf_weed --map soy_plant=broadleaf_weed --map grassy_weed=grass_weed \
		--group-by '^\d{8}' --hold-out-group 20221227 --hold-out-group 20230110 --hold-out-group 20230114 \
		--rendered 0.9 --seed 1 --minutes 90 --out out/models/weeds.onnx
	cp out/models/weeds.onnx $(WEIGHTS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt $(wildcard scenarios/*/*) | $(BIN)/python
	$(PIP) --editable ".[search]"
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable ".[dev]"
	touch $@
