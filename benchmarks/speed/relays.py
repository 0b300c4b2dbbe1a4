"""The Go client and the WebAssembly package, each in a process that times what it is handed.

Their programs are `clients/go/internal/bench` and `clients/wasm/bench.js`.
"""

import shutil
import subprocess
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.message import Message

from benchmarks.speed.load import IN_FLIGHT, Outcome
from benchmarks.speed.processes import ROOT, Process, Talker, check
from stg_api import METHODS, Memory, v1, wire

Response = TypeVar("Response", bound=Message)

WASM_FOLDER = ROOT / "clients" / "wasm"


@cache
def _go_program() -> Path:
    check(bool(shutil.which("go")), "Go is not installed")
    program = ROOT / "target" / "clients" / "bench"
    build: list[str | Path] = ["go", "build", "-o", program, "./internal/bench"]
    subprocess.run(build, cwd=ROOT / "clients" / "go", check=True)
    return program


class Relay(Talker):
    def make(self, agent: str, calls: Sequence[Sequence[Message]], **options: object) -> Any:
        """Makes calls of one method, each given as its requests."""
        encoded = [[b64encode(it.SerializeToString()).decode() for it in call] for call in calls]
        method = METHODS[type(calls[0][0])].path
        done = self.order(agent=agent, method=method, calls=encoded, **options)
        done["replies"] = [[b64decode(it or "") for it in parts] for parts in done["replies"]]
        return done


class GoClient(Relay):
    def __init__(self, socket: Path) -> None:
        self._link = ExitStack()
        address = self._link.enter_context(wire.socket_address(socket))
        super().__init__([_go_program(), address], socket.parent)

    def drive(self, server: Process, agent: str, requests: Sequence[Message]) -> Outcome:
        """Makes unary calls, with `IN_FLIGHT` callers that each wait for their reply."""
        cpu_s = server.cpu_s()
        done = self.make(agent, [[each] for each in requests], callers=IN_FLIGHT)
        replies = [reply for (reply,) in done["replies"]]
        return Outcome(replies, done["seconds"], done["elapsed_s"], server.cpu_s() - cpu_s)

    def kill(self) -> None:
        super().kill()
        self._link.close()


class Wasm(Relay):
    def __init__(self, folder: Path) -> None:
        check(bool(shutil.which("node")), "Node.js is not installed")
        check((WASM_FOLDER / "dist").exists(), "`make wasm` has not been run")
        super().__init__(["node", WASM_FOLDER / "bench.js"], folder)


class RelayedMemory(Memory):
    """Hands each request to a relay, and adds up the time that the calls took there."""

    def __init__(self, relay: Relay, agent: str) -> None:
        self._relay = relay
        self._agent = agent
        self.seconds = 0.0
        self.watched = False

    def call(self, request: Message, response: type[Response]) -> Response:
        return next(self.stream(request, response))

    def stream(self, request: Message, response: type[Response]) -> Iterator[Response]:
        requests = [request]
        if isinstance(request, v1.ImportRequest | v1.RestoreRequest):
            data, request.data, size = request.data, b"", wire.FILE_PART_BYTES
            requests += [
                type(request)(data=data[at : at + size]) for at in range(0, len(data), size)
            ]
        done = self._relay.make(self._agent, [requests], callers=1, watch=self.watched)
        self.seconds += done["seconds"][0]
        return map(response.FromString, done["replies"][0])

    def save(self, path: Path) -> None:
        parts = self.stream(v1.BackupRequest(), v1.BackupResponse)
        path.write_bytes(b"".join(part.data for part in parts))

    def restore(self, path: Path) -> v1.RestoreResponse:
        data = path.read_bytes()
        return self.call(v1.RestoreRequest(data=data, size_bytes=len(data)), v1.RestoreResponse)
