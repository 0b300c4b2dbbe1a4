"""How a daemon is reached: its gRPC address, and whether by TLS."""

import ipaddress
import os
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from stg_api import InvalidArgumentError, wire

_SOCKET_SCHEMES = ("unix:", "unix-abstract:")
# By default gRPC never pings, and a watch waits for ever on a host that lost its power.
_KEEPALIVE = (
    ("grpc.keepalive_time_ms", wire.KEEPALIVE_S * 1_000),
    ("grpc.http2.max_pings_without_data", 0),
)


class Target(NamedTuple):
    address: str
    credentials: grpc.ChannelCredentials | None = None

    @staticmethod
    def of(address: str, ca_file: str | os.PathLike[str] | None) -> "Target":
        """A token leaves this machine in the clear only if the address begins with `http://`."""
        if address.startswith(_SOCKET_SCHEMES):
            return Target(address)
        if address.startswith("http://"):
            return Target(address.removeprefix("http://").rstrip("/"))
        if not ca_file and _is_loopback(address):
            return Target(address)
        roots = _read_roots(Path(ca_file)) if ca_file else None
        return Target(
            address.removeprefix("https://").rstrip("/"), grpc.ssl_channel_credentials(roots)
        )

    def open(self, api: Any, options: tuple[tuple[str, int], ...]) -> Any:
        if not self.address.startswith(_SOCKET_SCHEMES):
            options += _KEEPALIVE
        if self.credentials is not None:
            return api.secure_channel(self.address, self.credentials, options)
        # An HTTP proxy named in the environment would see the token.
        return api.insecure_channel(self.address, (*options, ("grpc.enable_http_proxy", 0)))


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _read_roots(path: Path) -> bytes:
    try:
        roots = path.expanduser().read_bytes()
    except OSError as error:
        raise InvalidArgumentError(f"the CA file {path}: {error.strerror}") from None
    if b"-----BEGIN CERTIFICATE-----" not in roots:
        raise InvalidArgumentError(f"the CA file {path} holds no PEM certificate")
    return roots
