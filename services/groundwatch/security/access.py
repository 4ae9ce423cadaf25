"""Who may do what. Servers keep only hashes of tokens."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from groundwatch.errors import BadInput, Forbidden


class Caller(BaseModel):
    name: str
    role: Literal["gateway", "operator"]
    #: What a gateway may send. None allows all.
    sources: list[str] | None = None

    def require_source(self, source: str) -> None:
        if self.sources is not None and source not in self.sources:
            raise Forbidden(f"the credential of {self.name!r} may not send {source[:64]!r}")


#: Without credentials the services listen on loopback, and trust whoever reaches them.
LOCAL = Caller(name="operator", role="operator")


class AccessList(BaseModel):
    version: Literal[1] = 1
    #: By the hash of each one's token.
    callers: dict[str, Caller] = {}

    @classmethod
    def load(cls, path: Path) -> "AccessList":
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise BadInput(f"{path}: not an access list from `groundwatch credentials`") from error


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Access:
    """Follows the list on disk, so adding or revoking a caller needs no restart."""

    def __init__(self, path: Path) -> None:
        self._path, self._stamp = path, path.stat().st_mtime_ns
        self._listed = AccessList.load(path).callers
        #: Callers within this process, by token hash.
        self.own: dict[str, Caller] = {}

    def identify(self, token: str) -> Caller | None:
        if (stamp := self._path.stat().st_mtime_ns) != self._stamp:
            self._listed, self._stamp = AccessList.load(self._path).callers, stamp
        return self._listed.get(token_hash(token)) or self.own.get(token_hash(token))
