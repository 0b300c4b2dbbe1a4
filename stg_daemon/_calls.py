"""The calls that the daemon answers itself. The engine's handlers answer all others."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import trio
from google.protobuf.message import Message

from stg_api import OverloadedError, v1
from stg_daemon import _admin, _detached, _porting, _skills
from stg_daemon._access import Access
from stg_daemon._agents import Agents
from stg_daemon._home import Home
from stg_daemon._parts import write_in_parts
from stg_daemon._settings import Settings
from stg_daemon._tokens import Tokens
from stg_daemon._watch import watch

MAX_TRANSFERS = 64


@dataclass(slots=True)
class Daemon:
    """What a call can reach."""

    home: Home
    settings: Settings
    """A reload replaces them, so read them at each use."""
    agents: Agents
    tokens: Tokens
    status: v1.GetStatusResponse
    reload: Callable[[], Awaitable[None]]
    stopping: trio.Event = field(default_factory=trio.Event)
    """Set to make the daemon stop."""
    stopped: trio.Event = field(default_factory=trio.Event)
    """Set once all is on disk and the home is free."""
    running_skills: set[str] = field(default_factory=set)
    """The ids of the runs that have not ended."""
    processes: trio.CapacityLimiter = field(
        default_factory=lambda: trio.CapacityLimiter(_detached.MAX_PROCESSES)
    )
    """For `_detached.run`."""
    transfers: int = 0
    """Imports, exports, backups and restores under way."""


@dataclass(frozen=True, slots=True)
class Call:
    """An authorised call. Its handler is cancelled if the caller leaves or the daemon stops."""

    daemon: Daemon
    access: Access
    request: Any
    """The request, or the first of a stream of them."""
    receive: Callable[[], Awaitable[Any]]
    """Returns the next request of a stream, or `None` at its end."""
    send: Callable[[list[bytes]], Awaitable[None]]
    """Streams encoded responses, and waits while the caller is not reading."""
    hold: Callable[[int], None]
    """Counts bytes that the call keeps in memory until it ends, or raises `OverloadedError`."""


Handler: TypeAlias = Callable[[Call], Awaitable[Message | None]]


async def _watch(call: Call) -> None:
    await watch(call.daemon.agents, call.access.agent, call.request, call.send)


def _transfer(handler: Handler) -> Handler:
    async def counted(call: Call) -> Message | None:
        if call.daemon.transfers == MAX_TRANSFERS:
            raise OverloadedError(f"{MAX_TRANSFERS} files are being sent or received already")
        call.daemon.transfers += 1
        try:
            return await handler(call)
        finally:
            call.daemon.transfers -= 1

    return counted


HANDLERS: dict[type[Message], Handler] = {
    v1.WatchRequest: _watch,
    v1.WriteInPartsRequest: write_in_parts,
    **_admin.HANDLERS,
    **_porting.HANDLERS,
    **_skills.HANDLERS,
}
"""By the class of the request. A unary handler returns its response, and a stream's sends them."""

# Each holds a copy of a whole memory for as long as its caller likes.
for _request in v1.ImportRequest, v1.ExportRequest, v1.BackupRequest, v1.RestoreRequest:
    HANDLERS[_request] = _transfer(HANDLERS[_request])
