"""Many calls at once, from one light client, so that the server is what is measured."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import uvloop
from google.protobuf.message import Message

from benchmarks.speed.processes import BenchError, Process
from stg_api import METHODS, wire

IN_FLIGHT = 32

_TIMEOUT_S = 120


class Call(NamedTuple):
    """Encoded ahead of the timing."""

    path: str
    request: bytes
    headers: tuple[tuple[str, str], ...]


def call(agent: str, request: Message) -> Call:
    headers = ((wire.AGENT_HEADER, wire.encode_agent(agent)),)
    return Call(METHODS[type(request)].path, request.SerializeToString(), headers)


@dataclass
class Outcome:
    replies: list[bytes]
    latencies_s: list[float]
    elapsed_s: float
    server_cpu_s: float


def drive(server: Process, socket: Path, calls: Iterable[Call]) -> Outcome:
    """Makes the calls, with `IN_FLIGHT` callers that each wait for their reply."""
    outcome, waiting = Outcome([], [], 0, 0), iter(calls)

    async def caller(stubs: dict[str, Any]) -> None:
        for path, request, headers in waiting:
            start = time.perf_counter()
            reply = await stubs[path](request, metadata=headers, timeout=_TIMEOUT_S)
            outcome.latencies_s.append(time.perf_counter() - start)
            outcome.replies.append(reply)

    async def run(address: str) -> None:
        async with grpc.aio.insecure_channel(address) as channel:
            await asyncio.wait_for(channel.channel_ready(), _TIMEOUT_S)
            stubs: dict[str, Any] = {
                method.path: channel.unary_unary(method.path) for method in METHODS.values()
            }
            start, cpu_s = time.perf_counter(), server.cpu_s()
            await asyncio.gather(*(caller(stubs) for _ in range(IN_FLIGHT)))
            outcome.elapsed_s = time.perf_counter() - start
            outcome.server_cpu_s = server.cpu_s() - cpu_s

    with wire.socket_address(socket) as address:
        try:
            uvloop.run(run(address))
        except grpc.aio.AioRpcError as error:
            raise BenchError(f"a call failed: {error.code().name}: {error.details()}") from None
    return outcome
