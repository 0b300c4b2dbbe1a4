"""`stg-server` as a process, and a client light enough that the server is what is measured."""

import asyncio
import json
import re
import subprocess
import time
from collections.abc import Iterable
from http.client import HTTPConnection
from pathlib import Path

import uvloop

from benchmarks.speed.load import IN_FLIGHT, Outcome
from benchmarks.speed.processes import STG, BenchError, Process, check, environment


class Gateway(Process):
    """Serves the agent `default` of a home, with default settings but for the port."""

    def __init__(self, home: Path) -> None:
        command = [str(STG.with_name("stg-server")), "--port", "0", "--log-level", "error"]
        self._child = subprocess.Popen(command, env=environment(home), stderr=subprocess.PIPE)
        assert self._child.stderr
        said = self._child.stderr.readline()
        if not (port := re.search(rb":(\d+)/docs", said)):
            self.kill()
            raise BenchError(f"stg-server did not start: {said.decode()}")
        self._port = int(port[1])

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self._port)

    def propagate(self, queries: Iterable[str]) -> Outcome:
        """Asks each query, over `IN_FLIGHT` connections that each wait for their reply."""
        outcome, waiting = Outcome([], [], 0, 0), iter([_request(each) for each in queries])

        async def caller() -> None:
            reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
            for request in waiting:
                start = time.perf_counter()
                writer.write(request)
                head = await reader.readuntil(b"\r\n\r\n")
                check(head.startswith(b"HTTP/1.1 200"), f"a request failed: {head.decode()}")
                length = head.partition(b"content-length:")[2].split()[0]
                outcome.replies.append(await reader.readexactly(int(length)))
                outcome.latencies_s.append(time.perf_counter() - start)
            writer.close()

        async def run() -> None:
            await asyncio.gather(*(caller() for _ in range(IN_FLIGHT)))

        start, cpu_s = time.perf_counter(), self.cpu_s()
        uvloop.run(run())
        outcome.elapsed_s = time.perf_counter() - start
        outcome.server_cpu_s = self.cpu_s() - cpu_s
        return outcome


def _request(query: str) -> bytes:
    body = json.dumps({"query": query})
    return (
        "POST /v1/propagate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}"
    ).encode()
