"""The daemon's life: claim the home, listen, serve, drain."""

import logging
import os
import resource
import signal
from collections.abc import Mapping
from pathlib import Path

import grpc
import msgspec
import trio
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from stg_api import METHODS, StorageError, wire
from stg_daemon._agents import Agents
from stg_daemon._bridge import in_asyncio, on_signal
from stg_daemon._calls import Daemon
from stg_daemon._home import Home, file_errors
from stg_daemon._residency import agents_within
from stg_daemon._servicer import Servicer
from stg_daemon._settings import Settings
from stg_daemon._stores import AgentFiles

_WANTED_OPEN_FILES = 10_240  # The most that macOS grants.
_LAST_REPLIES_S = 1.0  # How long replies get to leave once all else has stopped.

_OPTIONS = (
    ("grpc.max_receive_message_length", wire.MAX_REQUEST_BYTES),
    # Past these, gRPC cancels calls of a burst before the mailboxes can take or refuse them.
    ("grpc.server.max_pending_requests", 50_000),
    ("grpc.server.max_pending_requests_hard_limit", 50_000),
    ("grpc.so_reuseport", 0),
)

_log = logging.getLogger(__name__)


async def serve(path: Path, settings: Settings, idle_exit_s: float | None) -> None:
    """Serves a home until a signal, a `Stop` call or `idle_exit_s` without calls."""
    home, stopping, stopped = Home(path), trio.Event(), trio.Event()
    on_signal(signal.SIGTERM, stopping.set)
    on_signal(signal.SIGINT, stopping.set)
    max_agents = min(settings.max_loaded_agents, agents_within(_raise_open_file_limit()))
    settings = msgspec.structs.replace(settings, max_loaded_agents=max_agents)
    async with trio.open_nursery() as nursery:
        with home.claimed():
            agents = Agents(nursery, AgentFiles(home.agents), settings)
            servicer = Servicer(Daemon(home, settings, agents, stopping, stopped), nursery)
            server, checks = await in_asyncio(_start(home, servicer.handlers(METHODS.values())))
            _log.info("serving %s", home.socket)

            await _until_idle(servicer, stopping, idle_exit_s)

            _log.info("stopping")
            await in_asyncio(checks.enter_graceful_shutdown())
            home.socket.unlink(missing_ok=True)
            agents.feeds.close()
            await servicer.drain(settings.stop_grace_s)
            await agents.close()
        stopped.set()
        await in_asyncio(server.stop(_LAST_REPLIES_S))
        nursery.cancel_scope.cancel()


async def _until_idle(servicer: Servicer, stopping: trio.Event, idle_exit_s: float | None) -> None:
    while not stopping.is_set():
        if idle_exit_s is None:
            await stopping.wait()
        elif (left_s := idle_exit_s - servicer.idle_s()) > 0:
            with trio.move_on_after(left_s):
                await stopping.wait()
        else:
            stopping.set()


async def _start(
    home: Home, services: Mapping[str, grpc.GenericRpcHandler]
) -> tuple[grpc.aio.Server, health.aio.HealthServicer]:
    """Starts the gRPC server. It runs in asyncio."""
    server = grpc.aio.server(handlers=list(services.values()), options=_OPTIONS)
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    for name in services:
        await checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    names = [*services, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
    # gRPC unlinks the path that it bound as it stops, when the next daemon may have the socket.
    bound = home.scratch / str(os.getpid())
    with file_errors(), wire.socket_address(bound) as address:
        try:
            server.add_insecure_port(address)
        except RuntimeError:
            raise StorageError(f"cannot make a Unix socket in {home.socket.parent}") from None
        await server.start()
        bound.chmod(0o600)
        bound.replace(home.socket)
    return server, checks


def _raise_open_file_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return _WANTED_OPEN_FILES
    wanted = _WANTED_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _WANTED_OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return max(soft, wanted)
