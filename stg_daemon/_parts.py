"""A large write that arrives in parts, so that copying it never holds the loop for long."""

from typing import TYPE_CHECKING

import trio

from stg_api import METHODS, InvalidArgumentError, v1, wire

if TYPE_CHECKING:
    from stg_daemon._calls import Call

MAX_PARTS = 100_000  # Of an upload. Each takes memory, however small it is.


def add_part(call: "Call", parts: list[bytes], part: bytes) -> int:
    """Returns the part's size."""
    if len(parts) == MAX_PARTS:
        raise InvalidArgumentError(f"an upload has at most {MAX_PARTS:,} parts")
    call.hold(len(part))
    parts.append(part)
    return len(part)


async def write_in_parts(call: "Call") -> v1.WriteInPartsResponse:
    request, parts = call.request, list[bytes]()
    size = add_part(call, parts, request.part)
    while not request.last:
        if (request := await call.receive()) is None:
            raise InvalidArgumentError("the stream ended before its last part")
        size += add_part(call, parts, request.part)
        if size > wire.MAX_REQUEST_BYTES:
            raise InvalidArgumentError(f"a request has at most {wire.MAX_REQUEST_BYTES >> 20} MiB")
    whole = await trio.to_thread.run_sync(b"".join, parts)  # A large join releases the GIL.
    parts.clear()
    ticket = call.daemon.agents.submit(METHODS[v1.WriteRequest], whole, call.access)
    return v1.WriteInPartsResponse(response=await ticket.result())
