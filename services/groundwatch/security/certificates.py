"""A private certificate authority, and one certificate that all of a site's servers share."""

import ipaddress
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from groundwatch.errors import BadInput

#: Apple's systems refuse a server certificate that lasts longer.
SERVER_DAYS = 825
_AUTHORITY = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Groundwatch site authority")])
_SIGNING_ONLY = x509.KeyUsage(
    False, False, False, False, False, key_cert_sign=True, crl_sign=True, encipher_only=False, decipher_only=False
)


def new_authority() -> tuple[bytes, bytes]:
    """The certificate and its key, in PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    extensions = [(x509.BasicConstraints(ca=True, path_length=0), True), (_SIGNING_ONLY, True)]
    return _sign(_AUTHORITY, key, key, 20 * 365, extensions)


def new_certificate(authority_key: bytes, hosts: Iterable[str]) -> tuple[bytes, bytes]:
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "groundwatch")])
    extensions = [
        (x509.SubjectAlternativeName([_alternative(host) for host in hosts]), False),
        (x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), False),
    ]
    signer = serialization.load_pem_private_key(authority_key, None)
    return _sign(name, ec.generate_private_key(ec.SECP256R1()), signer, SERVER_DAYS, extensions)


def hosts_of(certificate: bytes) -> list[str]:
    names = x509.load_pem_x509_certificate(certificate).extensions.get_extension_for_class(x509.SubjectAlternativeName)
    return [str(name.value) for name in names.value]


def _alternative(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        if not host or not host.isascii() or not all(each.isalnum() or each in "-._*" for each in host):
            raise BadInput(f"{host!r} is not a host name or an address; give it without a scheme or port") from None
        return x509.DNSName(host)


def _sign(subject: x509.Name, key: Any, signer: Any, days: int, extensions: list[Any]) -> tuple[bytes, bytes]:
    start = datetime.now(UTC) - timedelta(days=1)
    builder = x509.CertificateBuilder(
        _AUTHORITY, subject, key.public_key(), x509.random_serial_number(), start, start + timedelta(days=days)
    )
    identifiers = [
        (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
        (x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False),
    ]
    for extension, critical in extensions + identifiers:
        builder = builder.add_extension(extension, critical)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return builder.sign(signer, hashes.SHA256()).public_bytes(pem), private
