PYTHON ?= python3
TRITON_PYTHON ?= $(or $(shell for p in python3.11 python3.12; do $$p -V >/dev/null 2>&1 && echo $$p && break; done),\
	$(error The tests' Triton needs python3.11 or python3.12 on PATH: install one beside yours))
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements/pins.txt

.PHONY: setup demo test lint dev triton programs protos model model-repository pins

setup: .venv/.setup
	@scripts/install-program redis-server redis-server redis-server redis

demo: setup
	@exec $(BIN)/groundwatch demo

# Many tests wait on real time, so there are more workers than a small machine has cores.
test: setup
	$(MAKE) --jobs 3 lint triton programs
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

# The real servers and tools that the tests run against.
programs: setup
	@scripts/install-program mediamtx mediamtx mediamtx
	@scripts/install-program grpcurl grpcurl grpcurl
	@scripts/install-program mosquitto - mosquitto
	@scripts/install-program chromium - chromium
	@scripts/install-program promtool - prometheus
	@scripts/install-program docker-compose docker-compose docker-compose
	@scripts/install-program etcd etcd etcd-server etcd
	@scripts/install-program kubectl kubernetes-client kubernetes-client kubernetes-cli
	@scripts/install-program kube-apiserver kubernetes-server kube-apiserver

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
	$(TRITON_PYTHON) -m venv --clear .tools/triton
	.tools/triton/bin/pip install --quiet --disable-pip-version-check --no-deps --requirement $<
	scripts/triton --prepare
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
