"""A large write that arrives in parts, so that copying it never holds the loop for long."""

from typing import TYPE_CHECKING

import trio

from stg_api import METHODS, InvalidArgumentError, v1, wire

if TYPE_CHECKING:
    from stg_daemon._calls import Call


async def write_in_parts(call: "Call") -> v1.WriteInPartsResponse:
    request = call.request
    parts = [request.part]
    size = len(parts[0])
    while not request.last:
        if (request := await call.receive()) is None:
            raise InvalidArgumentError("the stream ended before its last part")
        parts.append(request.part)
        size += len(parts[-1])
        call.hold(len(parts[-1]))
        if size > wire.MAX_REQUEST_BYTES:
            raise InvalidArgumentError(f"a request has at most {wire.MAX_REQUEST_BYTES >> 20} MiB")
    whole = await trio.to_thread.run_sync(b"".join, parts)  # A large join releases the GIL.
    parts.clear()
    ticket = call.daemon.agents.submit(METHODS[v1.WriteRequest], whole, call.access)
    return v1.WriteInPartsResponse(response=await ticket.result())
