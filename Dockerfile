ARG GPU_TRITON=nvcr.io/nvidia/tritonserver:24.10-py3

FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY requirements/pins.txt requirements/
COPY model_repository model_repository
COPY services services
RUN python -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir --constraint requirements/pins.txt .

FROM python:3.11-slim AS triton-cpu
WORKDIR /opt/groundwatch
COPY requirements/triton.txt requirements/
COPY scripts/triton scripts/
COPY deploy/guard-triton deploy/
COPY model_repository model_repository
RUN python -m venv .tools/triton \
    && .tools/triton/bin/pip install --no-cache-dir --no-deps --requirement requirements/triton.txt \
    && scripts/triton --prepare
USER 10001:10001

# hadolint ignore=DL3006
FROM ${GPU_TRITON} AS triton-gpu
WORKDIR /opt/groundwatch
COPY deploy/guard-triton deploy/
COPY model_repository model_repository
USER 10001:10001

# Compose runs Redis as the owner of the secrets, who needs somewhere to write.
FROM redis:8.2 AS redis
RUN mkdir --mode 1777 /var/lib/groundwatch
USER 999:999

FROM python:3.11-slim AS app
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH
USER 10001:10001
ENTRYPOINT ["groundwatch"]
CMD ["--help"]
