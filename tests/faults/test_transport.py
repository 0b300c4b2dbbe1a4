"""What gRPC does before, or instead of, our handlers; and the daemon's bounds on its own queues."""

import asyncio
import itertools
import queue
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest
import trio
from grpc_health.v1 import health_pb2
from trio.testing import wait_all_tasks_blocked

from daemons import DaemonProcess
from stg_api import (
    METHODS,
    FailedPreconditionError,
    InvalidArgumentError,
    OverloadedError,
    UnavailableError,
    v1,
    wire,
)
from stg_client import Client
from stg_daemon import _bridge, _calls, _detached, _notify, _parts
from stg_engine import Detached

TIMEOUT_S = 120
WRITE = METHODS[v1.WriteRequest].path
CHECK = "/grpc.health.v1.Health/Check"
REFLECT = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("transport") / "home"
    with DaemonProcess(home, listen="127.0.0.1:0") as daemon:
        daemon.address = daemon.client.status().address
        secret = daemon.client.create_token(["admin"], prefixes=[""]).secret
        daemon.bearer = [(wire.TOKEN_HEADER, f"Bearer {secret}")]
        with grpc.insecure_channel(daemon.address) as daemon.channel:
            yield daemon
        assert "level=ERROR" not in daemon.log()


def peak_mib(daemon):
    try:
        with open(f"/proc/{daemon.process.pid}/status") as status:  # noqa: PTH123
            return next(int(line.split()[1]) >> 10 for line in status if line.startswith("VmHWM"))
    except FileNotFoundError:
        pytest.skip("needs Linux's /proc")


@pytest.mark.parametrize(
    ("path", "code"), [(WRITE, "UNAUTHENTICATED"), (REFLECT, "UNAUTHENTICATED"), (CHECK, "OK")]
)
def test_a_strangers_request_is_not_read(served, path, code):
    before, request = peak_mib(served), bytes(60 << 20)
    calls = [served.channel.unary_unary(path).future(request, TIMEOUT_S) for _ in range(4)]
    assert {call.code().name for call in calls} == {code}
    assert peak_mib(served) - before < 120  # Reading them takes twice their 240.


def test_a_token_holder_can_ask_for_the_health_of_one_service(served):
    def ask(service):
        request = health_pb2.HealthCheckRequest(service=service).SerializeToString()
        return served.channel.unary_unary(CHECK).future(request, TIMEOUT_S, served.bearer).code()

    assert ask("stg.v1.MemoryService") == grpc.StatusCode.OK
    assert ask("other") == grpc.StatusCode.NOT_FOUND
    assert ask("x" * 5_000) == grpc.StatusCode.INVALID_ARGUMENT


def test_a_call_with_no_request_is_refused(served):
    call = served.channel.stream_unary(WRITE).future(iter(()), TIMEOUT_S, served.bearer)
    assert (call.code().name, call.details()) == ("INVALID_ARGUMENT", "the call has no request")


@pytest.mark.parametrize(("size_mib", "gzip"), [(65, False), (400, True)])
def test_a_request_past_the_limit_is_refused_even_if_compressed(served, size_mib, gzip):
    before = peak_mib(served)
    call = served.channel.unary_unary(WRITE).future(
        bytes(size_mib << 20),
        TIMEOUT_S,
        served.bearer,
        compression=grpc.Compression.Gzip if gzip else None,
    )
    assert (call.code().name, "larger than max" in call.details()) == ("RESOURCE_EXHAUSTED", True)
    assert peak_mib(served) - before < 200
    assert served.agent().get_stats()["revision"] == 0


def test_a_plain_request_past_its_limit_is_refused_unparsed(served):
    path, request = METHODS[v1.ListAgentsRequest].path, bytes(wire.MAX_PLAIN_REQUEST_BYTES + 1)
    call = served.channel.unary_unary(path).future(request, TIMEOUT_S, served.bearer)
    assert (call.code().name, "16 MiB" in call.details()) == ("INVALID_ARGUMENT", True)


def test_bytes_that_are_no_http2_end_only_their_connection(served):
    host, port = served.address.rsplit(":", 1)
    for data in b"GET / HTTP/1.1\r\n\r\n" * 2, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\xff" * 99:
        with socket.create_connection((host, int(port)), TIMEOUT_S) as connection:
            connection.sendall(data)
            with pytest.raises((ConnectionResetError, EOFError)):
                while connection.recv(4_096):
                    pass
                raise EOFError
    assert served.client.is_serving()


def frame(kind, flags, stream, body=b""):
    return len(body).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + body


@pytest.mark.parametrize("header", [wire.AGENT_HEADER, wire.TOKEN_HEADER, wire.RIGHTS_HEADER])
def test_a_header_that_is_not_ascii_is_refused_and_not_logged(served, header):
    """No gRPC library would send it, so the call is made in HTTP/2 itself."""
    headers = {":method": "POST", ":scheme": "http", ":authority": "stg", "te": "trailers"}
    headers = {":path": METHODS[v1.GetStatsRequest].path, **headers, **dict(served.bearer)}
    headers |= {"content-type": "application/grpc", header: "Bearer h\xffnter2"}
    block = b"".join(
        b"\0" + b"".join(bytes([len(it)]) + it.encode("latin-1") for it in pair)
        for pair in headers.items()
    )
    host, port = served.address.rsplit(":", 1)
    with socket.create_connection((host, int(port)), TIMEOUT_S) as connection:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0))
        connection.sendall(frame(1, 4, 1, block) + frame(0, 1, 1, bytes(5)))
        received = b""
        while b"grpc-status" not in received:
            received += (data := connection.recv(4_096))
            assert data
    assert b"InvalidArgumentError" in received or b"UnauthenticatedError" in received, received
    assert "nter2" not in served.log()


@pytest.mark.torture
def test_an_upload_of_endless_empty_parts_is_refused(served):
    send = served.channel.stream_unary(METHODS[v1.WriteInPartsRequest].path)
    call = send.future(itertools.repeat(b""), None, served.bearer)
    assert f"{_parts.MAX_PARTS:,} parts" in call.details()


def test_transfers_past_the_limit_are_refused_until_one_ends(served):
    send = served.channel.stream_unary(METHODS[v1.RestoreRequest].path)
    first, more = v1.RestoreRequest(size_bytes=9).SerializeToString(), queue.SimpleQueue()
    ended = queue.SimpleQueue()
    with ExitStack() as stack:
        calls = []
        for _ in range(_calls.MAX_TRANSFERS + 1):
            requests = itertools.chain([first], iter(more.get, None))
            calls.append(send.future(requests, TIMEOUT_S, served.bearer))
            calls[-1].add_done_callback(ended.put)
            stack.callback(more.put, None)
        assert ended.get(timeout=TIMEOUT_S).code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        with pytest.raises(OverloadedError, match="64 files"):
            served.agent().export_bytes()
    assert sum(call.code().name == "INVALID_ARGUMENT" for call in calls) == _calls.MAX_TRANSFERS
    assert served.agent().export_bytes()


@pytest.mark.parametrize(
    "work",
    [Detached(bytearray, (4 << 30,)), Detached(sum, (range(10**15),))],
    ids=["memory", "time"],
)
async def test_a_worker_past_its_caps_is_a_refusal(work):
    with pytest.raises(InvalidArgumentError, match="1,024 MiB of memory or 2 s"):
        await _detached.run(work, trio.CapacityLimiter(1), _detached.Caps(1 << 30, 2))


async def test_only_so_many_calls_wait_for_a_worker(nursery):
    busy, work = trio.CapacityLimiter(1), Detached(int, ())
    busy.acquire_on_behalf_of_nowait(object())
    for _ in range(_detached.MAX_WAITING):
        nursery.start_soon(_detached.run, work, busy)
    await wait_all_tasks_blocked()
    with pytest.raises(OverloadedError, match="worker"):
        await _detached.run(work, busy)


def test_a_cancellation_from_asyncio_fails_one_call_and_not_trio():
    async def cancelled():
        raise asyncio.CancelledError

    async def main():
        with pytest.raises(UnavailableError):
            await _bridge.in_asyncio(cancelled())

    with ThreadPoolExecutor(1) as thread:
        thread.submit(_bridge.run, main).result()


def test_a_change_of_state_waits_for_a_busy_service_manager(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The path of a socket must be short.
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    notifier = _notify.Notifier()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("notify")
        manager.settimeout(TIMEOUT_S)
        for _ in range(2_000):  # More than its queue holds.
            notifier.send("WATCHDOG=1", wait_s=0)
        with ThreadPoolExecutor(1) as thread:
            sent = thread.submit(notifier.send, "READY=1", wait_s=TIMEOUT_S)
            time.sleep(0.1)  # Only gives a sender that would not wait the time to give up.
            while manager.recv(99) != b"READY=1":
                pass
            sent.result()


def test_a_server_that_lacks_a_call_is_named_as_the_cause():
    server = grpc.server(ThreadPoolExecutor(1))
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        with (
            Client(f"127.0.0.1:{port}") as client,
            pytest.raises(FailedPreconditionError, match="older daemon"),
        ):
            client.status()
    finally:
        server.stop(None).wait()


def test_a_timeout_is_a_positive_number_of_any_size(served):
    for timeout in 0, -1, float("nan"):
        with pytest.raises(InvalidArgumentError, match="timeout"):
            Client(home=served.home, timeout=timeout)
    with Client(home=served.home, timeout=float("inf")) as client:
        assert client.status().version
