"""A certificate authority for tests of TLS."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import NameOID

LOOPBACK = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
ELSEWHERE = x509.DNSName("elsewhere.invalid")


class Credentials(NamedTuple):
    certificate: Path
    key: Path


def new_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


class Authority:
    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.key = new_key()
        self.certificate = folder / f"{name}.crt"
        self.certificate.write_bytes(self.sign(name, self.key, x509.BasicConstraints(True, None)))

    def sign(self, name: str, key: rsa.RSAPrivateKey, extension: x509.ExtensionType) -> bytes:
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=subject(self.name),
            subject_name=subject(name),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        )
        signed = builder.add_extension(extension, critical=False).sign(self.key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM)

    def issue(self, folder: Path, name: str, host: x509.GeneralName = LOOPBACK) -> Credentials:
        key = new_key()
        files = Credentials(folder / f"{name}.crt", folder / f"{name}.key")
        files.certificate.write_bytes(self.sign(name, key, x509.SubjectAlternativeName([host])))
        files.key.touch(0o600)
        files.key.write_bytes(
            key.private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
        )
        return files
