"""Runs model files on Triton replicas.

A file is loaded under a name made from its hash. Triton silently keeps the old weights when a version
number is used again, and a name like this can never mean two things.
"""

import asyncio
import hashlib
import json
import logging
import socket
from collections.abc import Collection
from typing import Any

import grpc
from tritonclient.grpc import InferInput, aio
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from groundwatch.channels import NO_PROXY
from groundwatch.errors import BadInput, Unavailable
from groundwatch.model.batching import Outputs, Tensors
from groundwatch.model.layout import OUTPUTS
from groundwatch.model.repository import BACKEND, NAME
from groundwatch.security.secrets import Secrets

log = logging.getLogger(__name__)

_CALL_S = 2.0
_LOAD_S = 60.0


class Replica:
    def __init__(self, address: str, tls: Secrets | None) -> None:
        self.address = address
        options: list[tuple[str, Any]] = [
            NO_PROXY,
            ("grpc.max_send_message_length", -1),
            ("grpc.max_reconnect_backoff_ms", 500),
            ("grpc.initial_reconnect_backoff_ms", 200),
            ("grpc.use_local_subchannel_pool", 1),
        ]
        credentials, self._headers = None, {}
        if tls:  # Replicas are called by address, and share one certificate.
            options.append(("grpc.ssl_target_name_override", "triton"))
            credentials = grpc.ssl_channel_credentials(tls.authority.read_bytes())
            self._headers = {"triton-grpc-protocol-token": tls.triton_token}
        self._client: Any = aio.InferenceServerClient(address, creds=credentials, channel_args=options)
        #: What this replica is known to serve: the name of each file, by hash.
        self.names: dict[str, str] = {}

    async def load(self, sha256: str, content: bytes) -> None:
        """Makes sure that the file is served. It takes its backend and batching from the stock model."""
        if sha256 in self.names and await self._ready(self.names[sha256]):
            return
        self.names.pop(sha256, None)
        if not await self._ready(NAME):
            await self._client.load_model(NAME, headers=self._headers, client_timeout=_LOAD_S)
        config = (
            await self._client.get_model_config(NAME, as_json=True, headers=self._headers, client_timeout=_CALL_S)
        )["config"]
        stock = config.get("parameters", {}).get("sha256", {}).get("string_value")
        name = NAME if stock == sha256 else f"{NAME}-{sha256[:16]}"
        if not await self._ready(name):
            files = {"file:1/model.onnx": content, "file:1/model.py": BACKEND.read_bytes()}
            await self._client.load_model(
                name, config=_renamed(config, name), files=files, headers=self._headers, client_timeout=_LOAD_S
            )
        self.names[sha256] = name

    async def unload_all_but(self, hashes: Collection[str]) -> None:
        kept = {f"{NAME}-{sha256[:16]}" for sha256 in hashes}
        self.names = {sha256: name for sha256, name in self.names.items() if sha256 in hashes}
        for model in (
            await self._client.get_model_repository_index(headers=self._headers, client_timeout=_CALL_S)
        ).models:
            if model.name.startswith(f"{NAME}-") and model.name not in kept and model.state == "READY":
                await self._client.unload_model(model.name, headers=self._headers, client_timeout=_CALL_S)

    async def run(self, name: str, tensors: Tensors) -> Outputs:
        inputs = [
            InferInput(key, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array)
            for key, array in tensors.items()
        ]
        result = await self._client.infer(
            name, inputs, headers=self._headers, client_timeout=_CALL_S + len(tensors["seismic"]) * 0.05
        )
        return [result.as_numpy(output) for output in OUTPUTS]

    async def close(self) -> None:
        await self._client.close()

    async def _ready(self, name: str) -> bool:
        return bool(await self._client.is_model_ready(name, headers=self._headers, client_timeout=_CALL_S))


def _renamed(config: dict[str, Any], name: str) -> str:
    """Triton writes 64-bit numbers as text, but reads them only as numbers."""
    kept = {key: config[key] for key in ("backend", "max_batch_size", "input", "output")}
    for tensor in kept["input"] + kept["output"]:
        tensor["dims"] = [int(size) for size in tensor["dims"]]
    groups = [{"kind": group["kind"], "count": group["count"]} for group in config["instance_group"]]
    return json.dumps({**kept, "name": name, "instance_group": groups, "dynamic_batching": {}})


class Triton:
    """Every replica behind `url`: addresses with commas between, each of which may resolve to several."""

    def __init__(self, url: str, secrets: Secrets | None = None) -> None:
        if url.startswith("grpcs://") and not secrets:
            raise BadInput("a grpcs:// Triton needs --secrets, for its certificate authority and token")
        self._tls = secrets if url.startswith("grpcs://") else None
        self._url = url.split("://")[-1]
        self._replicas: dict[str, Replica] = {}
        self._turn = 0

    async def serve(self, content: bytes, keep: Collection[str] = ()) -> None:
        """Loads the file on all replicas, since a load reaches only one and a restart forgets it."""
        sha256 = hashlib.sha256(content).hexdigest()
        await self._discover()

        async def reconcile(replica: Replica) -> str:
            try:
                fresh = sha256 not in replica.names
                await replica.load(sha256, content)
                if fresh:
                    await replica.unload_all_but({sha256, *keep})
            except InferenceServerException as error:
                return f"{replica.address}: {error.message()}"
            return ""

        problems = await asyncio.gather(*map(reconcile, self._replicas.values()))
        if all(problems):
            raise Unavailable(f"no Triton server serves the model: {'; '.join(problems) or self._url}")

    async def run(self, sha256: str, tensors: Tensors) -> Outputs:
        """Takes the replicas in turn, and goes on to the next if one fails."""
        ready = [(replica, replica.names[sha256]) for replica in self._replicas.values() if sha256 in replica.names]
        self._turn += 1
        for i in range(len(ready)):
            replica, name = ready[(self._turn + i) % len(ready)]
            try:
                return await replica.run(name, tensors)
            except InferenceServerException as error:
                log.warning("Triton at %s failed: %s", replica.address, error.message())
                replica.names.pop(sha256, None)
        raise Unavailable(f"no Triton server at {self._url} is serving the model")

    async def close(self) -> None:
        await asyncio.gather(*(replica.close() for replica in self._replicas.values()))

    async def _discover(self) -> None:
        addresses = set()
        for host, _, port in (each.strip().rpartition(":") for each in self._url.split(",")):
            try:
                found = await asyncio.get_running_loop().getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
            except OSError as error:
                raise Unavailable(f"cannot find Triton at {self._url!r}, which should be HOST:PORT: {error}") from error
            ips = [str(each[4][0]) for each in found]
            addresses |= {f"{ip}:{port}" for ip in ips if ":" not in ip} or {f"[{ip}]:{port}" for ip in ips}
        for address in self._replicas.keys() - addresses:
            await self._replicas.pop(address).close()
        self._replicas |= {address: Replica(address, self._tls) for address in addresses - self._replicas.keys()}
