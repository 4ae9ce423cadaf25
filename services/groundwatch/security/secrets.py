"""The two things that `groundwatch credentials` hands out: the servers' folder, and a file for each caller."""

import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, StringConstraints, ValidationError

from groundwatch.errors import BadInput


@dataclass(frozen=True)
class Secrets:
    folder: Path

    @property
    def authority(self) -> Path:
        return self.folder / "ca.pem"

    @property
    def certificate(self) -> Path:
        return self.folder / "cert.pem"

    @property
    def key(self) -> Path:
        return self.folder / "key.pem"

    @property
    def access(self) -> Path:
        return self.folder / "access.json"

    @property
    def triton_token(self) -> str:
        return (self.folder / "triton-token").read_text().strip()

    def server_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self.certificate, self.key)
        return context


def _pem(text: str) -> str:
    if "BEGIN CERTIFICATE" not in text:
        raise ValueError("not a certificate")
    return text


class Credential(BaseModel):
    version: Literal[1] = 1
    name: str
    token: Annotated[str, StringConstraints(pattern=r"^[\w-]+$")]
    #: The certificate that the servers' own is signed with.
    authority: Annotated[str, AfterValidator(_pem)]

    @classmethod
    def load(cls, path: Path) -> "Credential":
        try:
            return cls.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
        except ValidationError:  # Its text would quote the token.
            raise BadInput(f"{path}: not a credential file from `groundwatch credentials`") from None
