"""The certificate, key and first token that the settings name."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stg_api import InvalidArgumentError
from stg_daemon._settings import Settings, file_path

# A token is stored as a quick, unsalted hash, which protects only a secret too long to guess.
MIN_SECRET_LENGTH = 32
MAX_SECRET_LENGTH = 512


@dataclass(frozen=True, slots=True)
class Certificate:
    chain: bytes
    key: bytes = field(repr=False)
    context: ssl.SSLContext


def read_certificate(
    settings: Settings, home: Path, environment: Mapping[str, str]
) -> Certificate | None:
    """Returns the certificate, if there is one and it fits its key."""
    if not settings.tls.cert_file:
        return None
    chain_path = file_path(settings.tls.cert_file, home, environment)
    key_path = file_path(settings.tls.key_file, home, environment)
    chain, key = _read("tls.cert_file", chain_path), _read("tls.key_file", key_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(chain_path, key_path, password="")  # Or OpenSSL prompts for one.
    except OSError as error:
        raise InvalidArgumentError(
            f"tls.cert_file and tls.key_file: {chain_path} and {key_path} are not a PEM "
            f"certificate and its key with no password ({error})"
        ) from None
    return Certificate(chain, key, context)


def read_first_token(settings: Settings, home: Path, environment: Mapping[str, str]) -> str | None:
    if not settings.first_token_file:
        return None
    path = file_path(settings.first_token_file, home, environment)
    secret = _read("first_token_file", path).decode("utf-8-sig", errors="replace").strip()
    fits = MIN_SECRET_LENGTH <= len(secret) <= MAX_SECRET_LENGTH
    if not (fits and secret.isascii() and secret.isprintable()):
        raise InvalidArgumentError(
            f"first_token_file: {path} must hold one line of {MIN_SECRET_LENGTH} to "
            f"{MAX_SECRET_LENGTH} ASCII characters, such as `openssl rand -hex 32` prints"
        )
    return secret


def _read(setting: str, path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise InvalidArgumentError(f"{setting}: {error}") from None
