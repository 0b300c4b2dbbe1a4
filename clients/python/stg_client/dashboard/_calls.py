"""Passes the page's calls to the daemon, as the API's own messages in JSON."""

import json
from collections.abc import AsyncIterator
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from stg_api import METHODS, InvalidArgumentError, StgError, v1
from stg_client.aio import AsyncMemory, Stream

# Of one change, so that a bulk write does not drown the page. The other items keep their ids.
MAX_SHOWN_ITEMS = 20

_READS = (
    v1.BatchGetNodesRequest,
    v1.GetHistoryRequest,
    v1.GetNodeRequest,
    v1.GetStatsRequest,
    v1.ListConceptsRequest,
    v1.ListMemoriesRequest,
    v1.PropagateRequest,
    v1.WatchRequest,
)
_EDITS = (v1.DreamRequest, v1.ForgetRequest, v1.PinRequest, v1.WriteRequest)
_OFFERED = {METHODS[each].name: METHODS[each] for each in (*_READS, *_EDITS)}


def problem(detail: str, status: int) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)


def _plain(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(message, always_print_fields_with_no_presence=True)


async def _lines(stream: Stream[Any]) -> AsyncIterator[str]:
    try:
        async with stream:
            async for response in stream:
                if isinstance(response, v1.WatchResponse):
                    for item in response.change.items[MAX_SHOWN_ITEMS:]:
                        item.ClearField("memory")
                yield json.dumps(_plain(response)) + "\n"
    except StgError as error:
        yield json.dumps({"detail": str(error)}) + "\n"


async def forward(memory: AsyncMemory, http: Request) -> Response:
    method = _OFFERED.get(http.path_params["call"])
    if method is None:
        return problem("The dashboard does not offer this call.", 404)
    try:
        request = json_format.Parse(await http.body(), method.request())
    except (json_format.ParseError, UnicodeDecodeError) as error:
        return problem(str(error), 400)
    # Looking leaves no trace, whatever the page asks for.
    if isinstance(request, v1.PropagateRequest):
        request.recall.learn = False
    elif isinstance(request, v1.DreamRequest):
        request.dry_run = True
    if method.streams:
        lines = _lines(memory.stream(request, method.response))
        return StreamingResponse(lines, media_type="application/x-ndjson")
    try:
        return JSONResponse(_plain(await memory.call(request, method.response)))
    except StgError as error:
        return problem(str(error), 400 if isinstance(error, InvalidArgumentError) else 502)
