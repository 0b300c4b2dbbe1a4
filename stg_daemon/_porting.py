"""Import and Export. The actor only takes in or hands out our own format, which is work for Rust.

Every other format is converted in a worker process.
"""

from typing import TYPE_CHECKING

import trio
from google.protobuf.message import Message

from stg_api import InvalidArgumentError, v1
from stg_daemon import _detached
from stg_daemon._mailbox import Ticket
from stg_daemon._parts import add_part
from stg_engine import Agent, Detached, exporters, importers

if TYPE_CHECKING:
    from stg_daemon._calls import Call, Handler

# The importers have limits of their own. This is for a file that finds a way round them.
READING_CAPS = _detached.Caps(memory_bytes=8 << 30, cpu_s=1_800)


async def _import(call: "Call") -> None:
    async def announce(stage: v1.ImportStage, report: v1.ImportReport | None = None) -> None:
        await call.send([v1.ImportResponse(stage=stage, report=report).SerializeToString()])

    agents, file = call.daemon.agents, call.request.file
    data = await _receive(call)
    await announce(v1.IMPORT_STAGE_READING)
    converted = importers.as_it_is(data, file)
    if converted is None:
        # The folder is ours to remove, since a cancelled worker is killed.
        async with call.daemon.home.scratch_folder_in_task() as folder:
            arguments = (data, file.SerializeToString(), agents.clock(), folder)
            work = Detached(importers.convert, arguments)
            converted = await _detached.run(work, call.daemon.processes, READING_CAPS)

    def store(agent: Agent) -> v1.ImportReport:
        return importers.store(agent.core, converted, file, agents.clock())

    await announce(v1.IMPORT_STAGE_STORING)
    report = await agents.ask(call.access.agent, Ticket(store, writes=True, slow=True))
    await announce(v1.IMPORT_STAGE_DONE, report)


async def _receive(call: "Call") -> bytes:
    request, parts, received = call.request, list[bytes](), 0
    if not request.HasField("file"):
        raise InvalidArgumentError("the first request must describe the file")
    while request is not None:
        received += add_part(call, parts, request.data)
        importers.check_size(call.request.file, received, ended=False)
        request = await call.receive()
    importers.check_size(call.request.file, received, ended=True)
    return await trio.to_thread.run_sync(b"".join, parts)  # A large join releases the GIL.


async def _export(call: "Call") -> None:
    agents, format = call.daemon.agents, call.request.format
    is_foreign = exporters.needs_converting(format)

    def export(agent: Agent) -> bytes:
        return agent.core.export(agents.clock())

    ticket = Ticket(export, slow=True, missing_ok=call.access.missing_ok)
    data, notes = await agents.ask(call.access.agent, ticket), list[str]()
    if is_foreign:
        work = Detached(exporters.convert, (data, format, agents.clock()))
        data, notes = await _detached.run(work, call.daemon.processes)
    for response in exporters.in_parts(data, notes):
        await call.send([response.SerializeToString()])


HANDLERS: "dict[type[Message], Handler]" = {v1.ImportRequest: _import, v1.ExportRequest: _export}
