"""The calls of `AdminService` that the daemon answers itself."""

import io
import logging
import os
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import trio
from google.protobuf.message import Message

from stg_api import METHODS, DamagedStoreError, InvalidArgumentError, UnavailableError, v1, wire
from stg_daemon import _settings
from stg_daemon._mailbox import Ticket
from stg_daemon._stores import AgentMovedError
from stg_engine import Agent, read_verified, seal

if TYPE_CHECKING:
    from stg_daemon._calls import Call, Handler

MAX_PAGE_SIZE = 1_000
MAX_ID_CHARS = 256

_log = logging.getLogger(__name__)


async def _list_agents(call: "Call") -> Message:
    agents, request = call.daemon.agents, call.request
    if request.page_size > MAX_PAGE_SIZE:
        raise InvalidArgumentError(f"page_size must be at most {MAX_PAGE_SIZE}")

    if len(request.page_token.encode()) > wire.MAX_AGENT_NAME_BYTES:
        raise InvalidArgumentError("page_token is malformed")
    grant, after, size = call.access.grant, request.page_token, request.page_size or MAX_PAGE_SIZE
    read = partial(agents.stores.page, grant.agents, grant.prefixes, after, size + 1)
    stored = await trio.to_thread.run_sync(read)
    if grant.covers(wire.DEFAULT_AGENT) and after < wire.DEFAULT_AGENT:
        stored.setdefault(wire.DEFAULT_AGENT, 0)
    names = sorted(stored)
    return v1.ListAgentsResponse(
        agents=[
            v1.AgentInfo(name=name, stored_bytes=stored[name], loaded=agents.is_loaded(name))
            for name in names[:size]
        ],
        next_page_token=names[size - 1] if len(names) > size else "",
    )


async def _configure(call: "Call") -> Message:
    agents, request = call.daemon.agents, call.request
    # A download can take minutes, for which the agent's other calls must not wait.
    await trio.to_thread.run_sync(agents.models.check, request.settings, abandon_on_cancel=True)
    ticket = agents.submit(METHODS[v1.ConfigureRequest], request.SerializeToString(), call.access)
    return v1.ConfigureResponse.FromString(await ticket.result())


async def _delete_agent(call: "Call") -> Message:
    await call.daemon.agents.delete(call.access.agent)
    _log.info("agent deleted", extra=call.access.log_fields())
    return v1.DeleteAgentResponse()


async def _backup(call: "Call") -> None:
    def copy(agent: Agent) -> io.BufferedReader:
        # The copy loses its name within the actor's turn, so no later erasure can miss it.
        with call.daemon.home.scratch_folder() as folder:
            path = folder / "copy.stg"
            agent.save(path)
            seal(path)
            return path.open("rb")

    ticket = Ticket(copy, slow=True, missing_ok=call.access.missing_ok)
    async with trio.wrap_file(await call.daemon.agents.ask(call.access.agent, ticket)) as file:
        while data := await file.read(wire.FILE_PART_BYTES):
            await call.send([v1.BackupResponse(data=data).SerializeToString()])
    _log.info("backup sent", extra=call.access.log_fields())


async def _restore(call: "Call") -> Message:
    agents, name = call.daemon.agents, call.access.agent
    async with call.daemon.home.scratch_folder_in_task() as folder:
        path = folder / "backup.stg"
        await _receive_file(call, path)
        try:
            backup = await trio.to_thread.run_sync(read_verified, path)
        except DamagedStoreError as error:
            cause = (
                str(error)
                .replace("the stored memory", "the backup")
                .replace(str(path), "the backup")
            )
            raise DamagedStoreError(f"{cause}; nothing was restored") from None

    def swap() -> None:
        try:
            agents.stores.replace(name, backup, agents.clock())
        except AgentMovedError as error:
            raise UnavailableError(f"{error}, so nothing was restored: try again") from None

    await agents.replace(name, swap).result()
    _log.info("agent restored", extra=call.access.log_fields())
    return v1.RestoreResponse(revision=backup.core.revision, incarnation=backup.core.incarnation)


async def _receive_file(call: "Call", path: Path) -> None:
    size, limit_mib = call.request.size_bytes, call.daemon.settings.max_restore_mib
    if size > limit_mib << 20:
        raise InvalidArgumentError(f"the backup is over {limit_mib} MiB, which is max_restore_mib")
    request, received = call.request, 0
    async with await trio.open_file(path, "wb") as file:
        while request is not None and (received := received + len(request.data)) <= size:
            await file.write(request.data)
            request = await call.receive()
    if received != size:  # A stream that was cut off can look like one that ended.
        raise InvalidArgumentError(f"size_bytes is {size:,}, but {received:,} bytes came")


async def _verify(call: "Call") -> Message:
    def verify(agent: Agent) -> None:
        if agent.store is not None:
            agent.store.verify()

    await call.daemon.agents.ask(call.access.agent, Ticket(verify, slow=True))
    return v1.VerifyResponse()


async def _create_token(call: "Call") -> Message:
    return await call.daemon.tokens.create(call.request.token)


async def _list_tokens(call: "Call") -> Message:
    await call.daemon.tokens.catch_up()
    return v1.ListTokensResponse(tokens=call.daemon.tokens.valid())


async def _revoke_token(call: "Call") -> Message:
    if not 0 < len(call.request.id.strip()) <= MAX_ID_CHARS:
        raise InvalidArgumentError(f"a token's id has 1 to {MAX_ID_CHARS} characters")
    await call.daemon.tokens.revoke_everywhere(call.request.id)
    return v1.RevokeTokenResponse()


async def _reload(call: "Call") -> Message:
    await call.daemon.reload()
    return v1.ReloadResponse(variables=_settings.variables(os.environ))


async def _get_status(call: "Call") -> Message:
    status = v1.GetStatusResponse(
        version=_VERSION, loaded_agents=call.daemon.agents.residency.loaded
    )
    status.MergeFrom(call.daemon.status)
    return status


async def _stop(call: "Call") -> Message:
    call.daemon.stopping.set()
    await call.daemon.stopped.wait()
    return v1.StopResponse()


_VERSION = version("stg-daemon")  # Read at the start, since an upgrade may come while we run.

HANDLERS: "dict[type[Message], Handler]" = {
    v1.ListAgentsRequest: _list_agents,
    v1.ConfigureRequest: _configure,
    v1.DeleteAgentRequest: _delete_agent,
    v1.BackupRequest: _backup,
    v1.RestoreRequest: _restore,
    v1.VerifyRequest: _verify,
    v1.CreateTokenRequest: _create_token,
    v1.ListTokensRequest: _list_tokens,
    v1.RevokeTokenRequest: _revoke_token,
    v1.ReloadRequest: _reload,
    v1.GetStatusRequest: _get_status,
    v1.StopRequest: _stop,
}
