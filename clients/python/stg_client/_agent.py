"""The facade over a memory in a daemon."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from google.protobuf.message import Message

from stg_api import Memory, OverloadedError, UnavailableError, v1, wire
from stg_api._recalling import RecallOptions, recall_request
from stg_api._values import FilterLike, Strings, Time, as_filter, build, strings, timestamp
from stg_client._connection import RETRY_PAUSE_S, Connection, Headers, Response
from stg_client._files import open_memory_file, replace_memory_file
from stg_client._merging import merged

_INPUT_PART_BYTES = 1 << 20


def _input_requests(stdin: bytes | Iterable[bytes]) -> Iterator[v1.SkillServiceRunRequest]:
    for data in [stdin] if isinstance(stdin, bytes) else stdin:
        for start in range(0, len(data), _INPUT_PART_BYTES):
            part = data[start : start + _INPUT_PART_BYTES]
            yield v1.SkillServiceRunRequest(stdin=part, more_stdin=True)
    yield v1.SkillServiceRunRequest()


class RemoteMemory(Memory):
    """One agent's memory in a daemon. `Client.agent` makes it."""

    def __init__(self, client: object, connection: Connection, name: str, missing_ok: bool) -> None:
        self.name = name
        self._client = client  # `Client().agent()` must not let go of what the client holds.
        self._connection = connection
        self._missing_ok = missing_ok
        self._headers: Headers = ((wire.AGENT_HEADER, wire.encode_agent(name)),)
        if missing_ok:
            self._headers += ((wire.MISSING_OK_HEADER, "true"),)

    def call(self, request: Message, response: type[Response]) -> Response:
        return self._connection.call(request, response, self._headers)

    def stream(self, request: Message, response: type[Response]) -> Iterator[Response]:
        if isinstance(request, v1.ImportRequest):
            first, data, size = (
                v1.ImportRequest(file=request.file),
                request.data,
                wire.FILE_PART_BYTES,
            )
            rest = (v1.ImportRequest(data=data[at : at + size]) for at in range(0, len(data), size))
            return self._connection.exchange(first, rest, response, self._headers)
        # Only a stream that the daemon computes at once has a deadline; others last as they last.
        timed = isinstance(request, v1.PropagateRequest)
        return self._connection.stream(request, response, self._headers, timed=timed)

    def recall(
        self,
        question: str,
        limit: int = 10,
        learn: bool = True,
        as_of: Time | None = None,
        explain: bool = False,
        *,
        also: Strings | None = None,
        **options: Unpack[RecallOptions],
    ) -> v1.RecallResponse:
        """Returns the memories and concepts that answer a question, best first.

        `also` names more agents to ask at the same time, in which it leaves no trace. The answers
        are merged by score. A memory's `agent` says whose it is, and another's ids start `agent/`.
        """
        request = recall_request(
            question, options, limit=limit, learn=learn, as_of=timestamp(as_of), explain=explain
        )
        if also is None:
            return self.call(request, v1.RecallResponse)
        quiet = v1.RecallRequest()
        quiet.CopyFrom(request)
        quiet.learn = False
        quiet.ClearField("cues")  # They hold ids of this agent.
        calls = {self.name: partial(self.call, request, v1.RecallResponse)}
        for name in strings(also):
            other = RemoteMemory(self._client, self._connection, name, self._missing_ok)
            calls.setdefault(name, partial(other.call, quiet, v1.RecallResponse))
        answers = self._connection.together(list(calls.values()))
        return merged(request, dict(zip(calls, answers, strict=True)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole memory to a file that `STGEngine.load` opens, all or nothing."""
        parts = self.stream(v1.BackupRequest(), v1.BackupResponse)
        replace_memory_file(Path(path), (part.data for part in parts))

    def run_skill(self, name: str, args: Strings = (), **options: Any) -> v1.SkillResult:
        """Runs a skill to its end, with the options of `run_skill_stream`.

        A refusal or a failing script raises nothing: look at the result's `run.outcome`.
        """
        events = list(self.run_skill_stream(name, args, **options))
        return v1.SkillResult(
            run=events[-1].exit,
            stdout=b"".join(event.stdout for event in events),
            stderr=b"".join(event.stderr for event in events),
        )

    def run_skill_stream(
        self,
        name: str,
        args: Strings = (),
        *,
        stdin: str | bytes | Iterable[bytes] = b"",
        timeout_s: float | None = None,
        dry_run: bool = False,
        directory: str | os.PathLike[str] = ".",
    ) -> Generator[v1.SkillServiceRunResponse, None, None]:
        """Runs a skill, and yields its `stdout` and `stderr` as they are written, then its `exit`.

        `stdin` may yield its parts as they come. Closing the generator ends the script.
        """
        wanted = self.call(v1.ListVariablesRequest(), v1.ListVariablesResponse)
        first = build(
            v1.SkillServiceRunRequest,
            name=name,
            args=[os.fsencode(each) for each in strings(args)],
            dry_run=dry_run,
            timeout_s=timeout_s,
            directory=bytes(Path(directory).absolute()) if wanted.takes_directory else None,
            variables={each: os.environ[each] for each in wanted.names if each in os.environ},
            more_stdin=True,
        )
        rest = _input_requests(stdin.encode() if isinstance(stdin, str) else stdin)
        return self._connection.exchange(first, rest, v1.SkillServiceRunResponse, self._headers)

    def restore(self, path: str | os.PathLike[str]) -> v1.RestoreResponse:
        """Replaces the whole memory with that of a file from `save`, all or nothing."""
        with open_memory_file(Path(path)) as file:
            first = v1.RestoreRequest(size_bytes=os.fstat(file.fileno()).st_size)
            parts = iter(lambda: file.read(wire.FILE_PART_BYTES), b"")
            rest = (v1.RestoreRequest(data=part) for part in parts)
            return self._connection.upload(first, rest, v1.RestoreResponse, self._headers)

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
            self._connection.sleep(RETRY_PAUSE_S)
