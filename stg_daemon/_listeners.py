"""Where the daemon listens.

The Unix socket and TCP each have a gRPC server of their own, so which of them a call came by is
never a guess, and a reload can open, move or close TCP.
"""

import os
import socket
from typing import Any

import grpc
import trio
from grpc_health.v1 import health, health_pb2

from stg_api import METHODS, FailedPreconditionError, StorageError, wire
from stg_daemon._bridge import in_asyncio
from stg_daemon._calls import Daemon
from stg_daemon._home import file_errors
from stg_daemon._secrets import Certificate
from stg_daemon._servicer import Servicer
from stg_daemon._settings import Settings, split_address
from stg_daemon._standard import StandardServices

_LAST_REPLIES_S = 1.0  # How long replies get to leave a server that stops.
# When calls come faster than Python can even refuse them, gRPC cancels a method's past these.
# That takes a burst as large as a mailbox, and is read in about two seconds.
_UNREAD_CALLS = 5_000
# Even cancelling takes time, so past these a client keeps its calls. All its watches count too.
_CONNECTION_CALLS = 16_384

_OPTIONS = (
    ("grpc.max_receive_message_length", wire.MAX_REQUEST_BYTES),
    ("grpc.server.max_pending_requests", _UNREAD_CALLS),
    ("grpc.server.max_pending_requests_hard_limit", _UNREAD_CALLS),
    ("grpc.max_concurrent_streams", _CONNECTION_CALLS),
    ("grpc.so_reuseport", 0),
    ("grpc.enable_channelz", 0),
)
# Measuring a connection's bandwidth takes pings, which only a real network repays.
_UNIX_OPTIONS = (*_OPTIONS, ("grpc.http2.bdp_probe", 0))
_TCP_OPTIONS = (
    *_OPTIONS,
    # By default a peer that vanished keeps its upload or its skill's place for two hours.
    ("grpc.keepalive_time_ms", wire.KEEPALIVE_S * 1_000),
    ("grpc.http2.max_pings_without_data", 0),
    # And a client that pings more often than every five minutes is sent away.
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
)


class Listeners:
    def __init__(self, daemon: Daemon, servicer: Servicer, nursery: trio.Nursery) -> None:
        self._daemon = daemon
        self._servicer = servicer
        self._nursery = nursery
        self._checks = health.aio.HealthServicer()
        self._certificate: Certificate | None = None
        self._unix: grpc.aio.Server | None = None
        self._tcp: grpc.aio.Server | None = None
        self._tcp_asked = ("", False)  # The setting, and whether with TLS.
        self._metrics_asked = ""
        self._metrics: tuple[trio.CancelScope, trio.Event] | None = None

    async def open_unix(self) -> None:
        await in_asyncio(self._open_unix())

    async def configure(self, settings: Settings, certificate: Certificate | None) -> None:
        """Brings the TCP listeners in line. A renewed certificate breaks no connection."""
        status, asked = self._daemon.status, (settings.listen, certificate is not None)
        if self._tcp is not None and asked != self._tcp_asked:
            await in_asyncio(self._tcp.stop(_LAST_REPLIES_S))
            self._tcp, status.address = None, ""
        self._certificate, status.tls = certificate, certificate is not None
        if settings.metrics_listen != self._metrics_asked:
            await self._close_metrics()
        if self._tcp is None and settings.listen:
            self._tcp, status.address = await in_asyncio(self._open_tcp(settings.listen))
            self._tcp_asked = asked
        if settings.metrics_listen != self._metrics_asked:
            status.metrics_address = self._open_metrics(settings.metrics_listen)
            self._metrics_asked = settings.metrics_listen

    async def withdraw(self) -> None:
        """Tells newcomers and load balancers that the daemon is stopping."""
        await in_asyncio(self._checks.enter_graceful_shutdown())
        self._daemon.home.socket.unlink(missing_ok=True)
        await self._close_metrics()

    async def close(self) -> None:
        for server in filter(None, (self._tcp, self._unix)):
            await in_asyncio(server.stop(_LAST_REPLIES_S))

    async def _server(self, *, local: bool) -> grpc.aio.Server:
        services = self._servicer.handlers(METHODS.values(), local=local)
        for name in services:
            await self._checks.set(name, health_pb2.HealthCheckResponse.SERVING)
        tokens = None if local else self._daemon.tokens
        standard = StandardServices(self._checks, list(services), tokens)
        server = grpc.aio.server(options=_UNIX_OPTIONS if local else _TCP_OPTIONS)
        for name, handlers in (services | standard.handlers()).items():
            # Each registered method has its own queue, so a flood of one leaves the others free.
            server.add_registered_method_handlers(name, handlers)
        return server

    async def _open_unix(self) -> None:
        home, server = self._daemon.home, await self._server(local=True)
        # gRPC unlinks the path that it bound as it stops, when the next daemon may have the socket.
        bound = home.scratch / str(os.getpid())
        with file_errors(), wire.socket_address(bound) as address:
            try:
                server.add_insecure_port(address)
            except RuntimeError:
                raise StorageError(f"cannot make a Unix socket in {home.socket.parent}") from None
            await server.start()
            self._unix = server
            bound.chmod(0o600)
            bound.replace(home.socket)

    async def _open_tcp(self, setting: str) -> tuple[grpc.aio.Server, str]:
        _bind("listen", setting).close()  # gRPC would not say why it cannot.
        host, port = split_address(setting)
        server = await self._server(local=False)
        try:
            if self._certificate is None:
                port = server.add_insecure_port(_joined(host, port))
            else:
                port = server.add_secure_port(_joined(host, port), self._credentials())
        except RuntimeError:
            raise FailedPreconditionError(
                f"listen: gRPC cannot serve {setting}: the port is taken, or it does not support "
                "this kind of certificate"
            ) from None
        await server.start()
        return server, _joined(host, port)

    def _credentials(self) -> grpc.ServerCredentials:
        served = self._certificate

        def if_renewed() -> Any:  # gRPC asks before each handshake.
            nonlocal served
            present = self._certificate
            if present is None or present is served:
                return None
            served = present
            return grpc.ssl_server_certificate_configuration([(present.key, present.chain)])

        assert served is not None
        first = grpc.ssl_server_certificate_configuration([(served.key, served.chain)])
        return grpc.dynamic_ssl_server_credentials(first, if_renewed)

    def _open_metrics(self, setting: str) -> str:
        from stg_daemon._metrics import Exporter

        exporter = Exporter(
            self._daemon.agents,
            self._daemon.tokens,
            lambda: self._certificate.context if self._certificate else None,
        )
        bound, scope, closed = _bind("metrics_listen", setting), trio.CancelScope(), trio.Event()
        address = _joined(*bound.getsockname()[:2])

        async def serve() -> None:
            with bound, scope:
                await exporter.serve(bound)
            closed.set()

        self._nursery.start_soon(serve)
        self._metrics = scope, closed
        return address

    async def _close_metrics(self) -> None:
        if self._metrics is not None:
            (scope, closed), self._metrics = self._metrics, None
            scope.cancel()
            await closed.wait()
        self._metrics_asked = self._daemon.status.metrics_address = ""


def _bind(name: str, setting: str) -> socket.socket:
    host, port = split_address(setting)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError) as error:
        raise FailedPreconditionError(f"{name}: cannot listen on {setting}: {error}") from None


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
