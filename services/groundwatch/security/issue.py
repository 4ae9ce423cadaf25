"""Fills a folder with what a deployment needs. Running it again adds to it, and replaces nothing unasked."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from secrets import token_hex

from groundwatch.errors import BadInput, UnknownName
from groundwatch.security import certificates
from groundwatch.security.access import AccessList, Caller, token_hash
from groundwatch.security.secrets import Credential, Secrets

#: The names under which Compose and Kubernetes reach the servers.
_OWN_HOSTS = (
    *("localhost", "127.0.0.1", "::1"),
    *("seismic", "flow", "fusion", "adaptation", "console", "triton", "redis", "redis.groundwatch.svc"),
)


def issue(folder: Path, hosts: Sequence[str], callers: Sequence[Caller], revoked: Sequence[str]) -> list[str]:
    """Returns what was done, a line each."""
    secrets, done = Secrets(folder / "server"), []
    access = AccessList.load(secrets.access) if secrets.access.exists() else AccessList()
    known = {caller.name for caller in access.callers.values()}
    if unknown := set(revoked) - known:
        raise UnknownName(f"{folder} has no credential called {min(unknown)!r}")
    _check_names(callers, known - set(revoked))
    if not secrets.authority.exists():
        done += _found(folder, secrets)
    if hosts or not secrets.certificate.exists():
        old = certificates.hosts_of(secrets.certificate.read_bytes()) if secrets.certificate.exists() else _OWN_HOSTS
        certificate, key = certificates.new_certificate((folder / "ca-key.pem").read_bytes(), sorted({*old, *hosts}))
        _write(secrets.key, key)
        _write(secrets.certificate, certificate)
        done.append(f"{secrets.folder}: for the services' --secrets, valid for {certificates.SERVER_DAYS} days")
    access.callers = {key: caller for key, caller in access.callers.items() if caller.name not in revoked}
    for name in revoked:
        (folder / f"{name}.json").unlink(missing_ok=True)
        done.append(f"revoked {name}")
    for caller in callers:
        credential = Credential(name=caller.name, token=token_hex(24), authority=secrets.authority.read_text())
        _write(folder / f"{caller.name}.json", credential.model_dump_json(indent=2).encode())
        access.callers[token_hash(credential.token)] = caller
        done.append(f"{folder / caller.name}.json: for that {caller.role}'s --credential")
    _write(secrets.access, access.model_dump_json(indent=2).encode())
    return done


def _check_names(callers: Sequence[Caller], taken: set[str]) -> None:
    for caller in callers:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", caller.name):
            raise BadInput(f"{caller.name!r}: a credential's name takes letters, digits, dots, dashes and underscores")
        if caller.name.lower() in {name.lower() for name in taken}:
            raise BadInput(f"{caller.name!r} already has a credential; add `--revoke {caller.name}` to replace it")
        taken.add(caller.name)


def _found(folder: Path, secrets: Secrets) -> list[str]:
    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty; choose a new folder")
    for each in (folder, secrets.folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    _write(folder / ".gitignore", b"*\n")
    certificate, key = certificates.new_authority()
    values = {name: token_hex(24) for name in ("REDIS_PASSWORD", "TRITON_TOKEN", "GRAFANA_PASSWORD")}
    _write(folder / "ca-key.pem", key)
    _write(secrets.folder / "triton-token", values["TRITON_TOKEN"].encode())
    values["SECRETS_OWNER"] = f"{os.getuid()}:{os.getgid()}"
    _write(folder / "deploy.env", "".join(f"{name}={value}\n" for name, value in values.items()).encode())
    _write(secrets.authority, certificate)
    return [f"{folder / 'deploy.env'}: passwords for Compose and Kubernetes"]


def _write(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.touch(0o600)
    partial.write_bytes(content)
    partial.replace(path)
