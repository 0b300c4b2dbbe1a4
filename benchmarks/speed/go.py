"""The Go client as a process: `clients/go/internal/bench`, which times the calls it is handed."""

import shutil
import subprocess
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from google.protobuf.message import Message

from benchmarks.speed.load import IN_FLIGHT, Outcome
from benchmarks.speed.processes import ROOT, Process, Talker, check
from stg_api import METHODS, wire


@cache
def _program() -> Path:
    check(bool(shutil.which("go")), "Go is not installed")
    program = ROOT / "target" / "clients" / "bench"
    build: list[str | Path] = ["go", "build", "-o", program, "./internal/bench"]
    subprocess.run(build, cwd=ROOT / "clients" / "go", check=True)
    return program


class GoClient(Talker):
    def __init__(self, server: Process, socket: Path) -> None:
        self._server = server
        self._link = ExitStack()
        address = self._link.enter_context(wire.socket_address(socket))
        super().__init__([_program(), address], socket.parent)

    def drive(
        self,
        agent: str,
        calls: Sequence[Sequence[Message]],
        callers: int = IN_FLIGHT,
        *,
        watch: bool = False,
    ) -> Outcome:
        """Makes calls of one method, each given as its requests. A stream's replies are joined."""
        encoded = [[b64encode(it.SerializeToString()).decode() for it in call] for call in calls]
        method = METHODS[type(calls[0][0])].path
        cpu_s = self._server.cpu_s()
        done = self.order(agent=agent, method=method, calls=encoded, callers=callers, watch=watch)
        cpu_s = self._server.cpu_s() - cpu_s
        replies = [b"".join(b64decode(part or "") for part in parts) for parts in done["replies"]]
        return Outcome(replies, done["seconds"], done["elapsed_s"], cpu_s)

    def kill(self) -> None:
        super().kill()
        self._link.close()
