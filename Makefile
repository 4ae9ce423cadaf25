PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements/pins.txt

.PHONY: setup demo test lint dev triton protos model model-repository pins

setup: .venv/.setup
	@scripts/install-program redis-server redis-server redis-server redis

demo: setup
	@exec $(BIN)/groundwatch demo

test: dev triton lint
	$(BIN)/pytest

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

dev: setup .venv/.dev

ifeq ($(shell uname -s),Linux)
triton: .tools/triton/.setup
endif

.venv/.setup: pyproject.toml requirements/pins.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@touch $@

.venv/.dev: .venv/.setup
	$(PIP) --editable '.[train,dev]'
	@touch $@

# Triton has an environment of its own, because under NumPy 2 it returns empty tensors.
.tools/triton/.setup: requirements/triton.txt
	$(PYTHON) -m venv --clear .tools/triton
	.tools/triton/bin/pip install --quiet --disable-pip-version-check --no-deps --requirement $<
	scripts/triton --help >/dev/null 2>&1 || test -d .tools/triton/backends/python
	@touch $@

protos: dev
	PATH=$(BIN):$$PATH python -m grpc_tools.protoc --proto_path=protos --python_out=services \
		--grpc_python_out=services --mypy_out=quiet:services protos/groundwatch/v1/*.proto

model: dev
	$(BIN)/groundwatch train model_repository/groundwatch/1/model.onnx --overwrite --work runs/default
	$(MAKE) model-repository

model-repository: setup
	$(BIN)/python -m groundwatch.model.repository

# Pins whatever is in .venv now.
pins:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements/pins.txt
