"""The facade over a memory in a daemon."""

import os
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from google.protobuf.message import Message

from stg_api import Memory, OverloadedError, UnavailableError, v1, wire
from stg_api._values import FilterLike, Strings, as_filter, build, strings
from stg_client._connection import RETRY_PAUSE_S, Connection, Headers, Response
from stg_client._files import replace_memory_file


class RemoteMemory(Memory):
    """One agent's memory in a daemon. `Client.agent` makes it."""

    def __init__(self, client: object, connection: Connection, name: str, missing_ok: bool) -> None:
        self.name = name
        self._client = client  # `Client().agent()` must not let go of what the client holds.
        self._connection = connection
        self._headers: Headers = ((wire.AGENT_HEADER, wire.encode_agent(name)),)
        if missing_ok:
            self._headers += ((wire.MISSING_OK_HEADER, "true"),)

    def call(self, request: Message, response: type[Response]) -> Response:
        return self._connection.call(request, response, self._headers)

    def stream(self, request: Message, response: type[Response]) -> Iterator[Response]:
        # Only a stream that the daemon computes at once has a deadline; others last as they last.
        timed = isinstance(request, v1.PropagateRequest)
        return self._connection.stream(request, response, self._headers, timed=timed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole memory to a file that `STGEngine.load` opens, all or nothing."""
        parts = self.stream(v1.BackupRequest(), v1.BackupResponse)
        replace_memory_file(Path(path), (part.data for part in parts))

    def watch(
        self,
        cursor: v1.Cursor | None = None,
        *,
        changes: bool | None = None,
        activations: bool = False,
        filter: FilterLike | None = None,
        min_activation: float | None = None,
        namespaces: Strings | None = None,
        nodes: Strings | None = None,
        bookmarks: bool = False,
    ) -> Generator[v1.WatchResponse, None, None]:
        """Subscribes at once, and yields what happens after `cursor`, or from now.

        It yields changes, unless only `activations` is set; `stg.v1.WatchRequest` describes the
        filters. With `bookmarks` it also yields the responses that hold only a cursor. If the
        daemon goes away, it waits for it and resumes with no change missed or repeated. Raises
        `CursorExpiredError` if that cannot be done. Closing the generator ends the subscription.
        """
        request = build(
            v1.WatchRequest,
            cursor=cursor,
            changes=not activations if changes is None else changes,
            activations=activations,
            filter=as_filter(filter),
            min_activation=min_activation,
            namespaces=strings(namespaces),
            nodes=strings(nodes),
        )
        responses = self._follow(request, bookmarks)
        next(responses)
        return responses

    def _follow(
        self, request: v1.WatchRequest, bookmarks: bool
    ) -> Generator[v1.WatchResponse, None, None]:
        """Yields an empty response once subscribed, and then what `watch` yields."""
        subscribed = False
        while True:
            stream = self._connection.stream(request, v1.WatchResponse, self._headers, timed=False)
            try:
                with closing(stream):
                    for response in stream:
                        request.cursor.CopyFrom(response.cursor)
                        if not subscribed:
                            subscribed = True
                            yield v1.WatchResponse()
                        if bookmarks or response.WhichOneof("event"):
                            yield response
            except (UnavailableError, OverloadedError):
                if not subscribed:
                    raise
            time.sleep(RETRY_PAUSE_S)
