"""The calls that the daemon answers itself. The engine's handlers answer all others."""

import bisect
import io
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import trio
from google.protobuf.message import Message

from stg_api import METHODS, InvalidArgumentError, v1, wire
from stg_daemon import _skills
from stg_daemon._access import Access
from stg_daemon._agents import Agents
from stg_daemon._home import Home, file_errors
from stg_daemon._mailbox import Ticket
from stg_daemon._settings import Settings
from stg_daemon._watch import watch
from stg_engine import Agent

MAX_PAGE_SIZE = 1_000
_BACKUP_PART_BYTES = 1 << 20  # Well under the 4 MiB that clients accept by default.


@dataclass(frozen=True, slots=True)
class Daemon:
    """What a call can reach."""

    home: Home
    settings: Settings
    agents: Agents
    stopping: trio.Event
    """Set to make the daemon stop."""
    stopped: trio.Event
    """Set once all is on disk and the home is free."""
    running_skills: set[str] = field(default_factory=set)
    """The ids of the runs that have not ended."""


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


Handler: TypeAlias = Callable[[Call], Awaitable[Message | None]]


async def _watch(call: Call) -> None:
    await watch(call.daemon.agents, call.access.agent, call.request, call.send)


async def _list_agents(call: Call) -> Message:
    agents, request = call.daemon.agents, call.request
    if request.page_size > MAX_PAGE_SIZE:
        raise InvalidArgumentError(f"page_size must be at most {MAX_PAGE_SIZE}")

    def read_page() -> v1.ListAgentsResponse:
        names = sorted({wire.DEFAULT_AGENT, *agents.stores.names()})
        start = bisect.bisect_right(names, request.page_token)
        end = start + (request.page_size or MAX_PAGE_SIZE)
        return v1.ListAgentsResponse(
            agents=[
                v1.AgentInfo(name=name, stored_bytes=agents.stores.stored_bytes(name))
                for name in names[start:end]
            ],
            next_page_token=names[end - 1] if end < len(names) else "",
        )

    page = await trio.to_thread.run_sync(read_page)
    for agent in page.agents:
        agent.loaded = agents.is_loaded(agent.name)
    return page


async def _configure(call: Call) -> Message:
    agents, request = call.daemon.agents, call.request
    # A download can take minutes, for which the agent's other calls must not wait.
    await trio.to_thread.run_sync(agents.models.check, request.settings, abandon_on_cancel=True)
    ticket = agents.submit(METHODS[v1.ConfigureRequest], request.SerializeToString(), call.access)
    return v1.ConfigureResponse.FromString(await ticket.result())


async def _delete_agent(call: Call) -> Message:
    await call.daemon.agents.delete(call.access.agent)
    return v1.DeleteAgentResponse()


async def _backup(call: Call) -> None:
    def copy(agent: Agent) -> io.BufferedReader:
        # The copy loses its name within the actor's turn, so no later erasure can miss it.
        with file_errors(), tempfile.TemporaryDirectory(dir=call.daemon.home.scratch) as folder:
            path = Path(folder, "copy.stg")
            agent.save(path)
            return path.open("rb")

    ticket = Ticket(copy, slow=True, missing_ok=call.access.missing_ok)
    async with trio.wrap_file(await call.daemon.agents.ask(call.access.agent, ticket)) as file:
        while data := await file.read(_BACKUP_PART_BYTES):
            await call.send([v1.BackupResponse(data=data).SerializeToString()])


async def _stop(call: Call) -> Message:
    call.daemon.stopping.set()
    await call.daemon.stopped.wait()
    return v1.StopResponse()


HANDLERS: dict[type[Message], Handler] = {
    v1.WatchRequest: _watch,
    v1.ListAgentsRequest: _list_agents,
    v1.ConfigureRequest: _configure,
    v1.DeleteAgentRequest: _delete_agent,
    v1.BackupRequest: _backup,
    v1.StopRequest: _stop,
    **_skills.HANDLERS,
}
"""By the class of the request. A unary handler returns its response, and a stream's sends them."""
