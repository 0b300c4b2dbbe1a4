"""The daemon as a process: starting, stopping, crashing, and what it leaves on disk."""

import random
import resource
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from daemons import DaemonProcess
from stg_api import METHODS, DeadlineExceededError, items, v1, wire
from stg_client import Client
from stg_engine import STGEngine


@contextmanager
def raw_channel(daemon):
    with (
        wire.socket_address(wire.socket_path(daemon.home)) as address,
        grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)]) as channel,
    ):
        yield channel


def stored_bytes(daemon):
    return b"".join(path.read_bytes() for path in daemon.home.rglob("*") if path.is_file())


def test_a_second_daemon_on_the_home_is_refused(common_daemon):
    second = subprocess.run(common_daemon.command, env=common_daemon.env, capture_output=True)
    assert second.returncode == 1
    assert f"already running on {common_daemon.home}".encode() in second.stderr
    assert common_daemon.client.is_serving()


def test_an_unknown_setting_stops_the_start_and_is_named(tmp_path):
    (tmp_path / "config.toml").write_text("unload_after = 5")
    daemon = DaemonProcess(tmp_path)
    ended = subprocess.run(daemon.command, env=daemon.env, capture_output=True, text=True)
    assert ended.returncode == 1
    assert "`unload_after`" in ended.stderr
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize("name", ["100% é?#", "long" * 40])
def test_any_home_works_and_is_private(tmp_path, name):
    with DaemonProcess(tmp_path / name) as daemon:
        daemon.agent().remember("note")
        for path in [daemon.home, *daemon.home.rglob("*")]:
            assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_sigterm_ends_streams_stores_traces_and_exits_cleanly(daemon):
    memory = daemon.agent()
    id = memory.add_edge("Newton", "Calculus", "invented")
    before = memory.get_memory(id).salience
    with raw_channel(daemon) as channel:
        stream = channel.unary_stream(METHODS[v1.WatchRequest].path)(b"")
        next(stream)
        memory.recall("Newton Calculus")
        assert daemon.stop() == 0
        assert stream.code() == grpc.StatusCode.UNAVAILABLE
    assert STGEngine.load(daemon.home / "agents" / "default.stg").get_memory(id).salience > before
    assert not wire.socket_path(daemon.home).exists()
    assert "ERROR" not in daemon.log()


def test_a_subscriber_that_never_reads_holds_up_neither_writers_nor_a_stop(daemon):
    with raw_channel(daemon) as channel:
        stream = channel.unary_stream(METHODS[v1.WatchRequest].path)(b"")
        next(stream)
        for batch in range(20):
            texts = (f"note {batch} {number} " + "word " * 6_000 for number in range(20))
            daemon.agent().write(map(items.episode, texts))
        assert daemon.stop() == 0
    assert "ERROR" not in daemon.log()


def test_once_stop_returns_the_home_is_free(daemon):
    daemon.agent().remember("kept")
    first = daemon.process
    daemon.client.stop()
    assert not daemon.client.is_serving()
    daemon.start()
    assert first.wait(20) == 0
    assert daemon.agent().dump()[0].text == "kept"


def test_an_idle_daemon_exits_unless_a_stream_is_open(tmp_path):
    with DaemonProcess(tmp_path / "home", "--idle-exit", "1") as daemon:
        with closing(daemon.agent().watch()), pytest.raises(subprocess.TimeoutExpired):
            daemon.process.wait(1.5)
        assert daemon.process.wait(20) == 0


def test_a_call_ends_at_its_deadline(daemon):
    with Client(home=daemon.home, timeout=0.3) as client:
        daemon.process.send_signal(signal.SIGSTOP)
        with pytest.raises(DeadlineExceededError):
            client.agent().recall("anything")


def test_health_and_reflection_are_served(common_daemon):
    with raw_channel(common_daemon) as channel:
        reflected = ProtoReflectionDescriptorDatabase(channel)
        for service in {method.service for method in METHODS.values()}:
            assert service in reflected.get_services()
            assert reflected.FindFileContainingSymbol(service).service
            request = health_pb2.HealthCheckRequest(service=service)
            status = health_pb2_grpc.HealthStub(channel).Check(request).status
            assert status == health_pb2.HealthCheckResponse.SERVING


@pytest.mark.parametrize(
    ("request_class", "payload", "headers"),
    [
        (v1.RecallRequest, b"\xff", []),
        (v1.WriteRequest, b"\xff", []),
        (v1.ListAgentsRequest, b"\xff", []),
        (v1.RecallRequest, b"", [("stg-agent", "%ff")]),
        (v1.RecallRequest, b"", [("stg-agent", "")]),
        (v1.RecallRequest, b"", [("stg-agent", "x" * 257)]),
        (v1.RecallRequest, b"", [("stg-agent", "a"), ("stg-agent", "b")]),
    ],
)
def test_a_malformed_call_is_an_invalid_argument(common_daemon, request_class, payload, headers):
    with raw_channel(common_daemon) as channel, pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary(METHODS[request_class].path)(payload, metadata=headers)
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize("erasure", ["forget", "replace", "delete"])
def test_erased_text_is_in_no_byte_under_the_home_and_never_in_the_log(daemon, tmp_path, erasure):
    memory = daemon.agent("a")
    memory.remember("The kettle is blue.")
    id = memory.remember("The password of Qzmarkerx is tea.", key="secret")
    memory.add_edge("Qzmarkerx", "Paris", "lives in", key="home")
    memory.reinforce("who is qzmarkerx", useful=[id])
    memory.recall("qzmarkerx")
    memory.save(tmp_path / "backup.stg")
    assert b"zmarkerx" in stored_bytes(daemon)
    if erasure == "forget":
        memory.forget(key=["secret", "home"])
    elif erasure == "replace":
        memory.remember("Nothing to see.", key="secret", replace=True)
        memory.add_edge("Someone", "Paris", "lives in", key="home", replace=True)
    else:
        daemon.client.delete_agent("a")
    assert b"zmarkerx" not in stored_bytes(daemon)
    daemon.kill()
    assert b"zmarkerx" not in stored_bytes(daemon)
    daemon.start()
    assert not daemon.agent("a", missing_ok=True).recall("qzmarkerx").memories
    assert "zmarkerx" not in daemon.log()


def test_more_agents_than_open_files_are_served(tmp_path):
    daemon = DaemonProcess(tmp_path / "home")
    names = [f"agent {number}" for number in range(150)]
    with closing(daemon.client), ThreadPoolExecutor(50) as pool:
        try:
            daemon.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (96, 96)))
            list(pool.map(lambda name: daemon.agent(name).remember(name), names))
            assert list(pool.map(lambda name: daemon.agent(name).dump()[0].text, names)) == names
        finally:
            daemon.kill()


@pytest.mark.parametrize("seed", [1])
def test_kills_lose_no_acknowledged_write_and_leave_no_half_call(daemon, seed, monkeypatch):
    """In a thread each repeat is a new episode, so a retry that applied twice would show."""
    # A writer may miss each short life of the daemon, and so wait through all four starts.
    monkeypatch.setattr("stg_client._connection._RESTART_WAIT_S", 300)
    chance, memory, writing = random.Random(seed), daemon.agent(), [True]

    def write(writer):
        acknowledged = []
        while writing:
            call = [f"writer {writer} call {len(acknowledged)} part {part}" for part in range(3)]
            memory.write(items.episode(text, thread=str(writer)) for text in call)
            acknowledged.append(call)
        return [text for call in acknowledged for text in call]

    with closing(memory.watch()) as changes, ThreadPoolExecutor(32) as pool:
        writers = pool.map(write, range(32))
        try:
            for _ in range(4):
                memory.remember("The writers have a daemon again.", key="progress")
                time.sleep(chance.uniform(0.05, 0.3))
                daemon.kill()
                stored = STGEngine.load(daemon.home / "agents" / "default.stg").dump()
                assert sum(1 for each in stored if each.thread) % 3 == 0
                daemon.start()
        finally:
            writing.clear()
        acknowledged = [text for texts in writers for text in texts]
        assert sorted(each.text for each in memory.dump() if each.thread) == sorted(acknowledged)
        last = memory.get_stats()["revision"]
        assert [next(changes).cursor.revision for _ in range(last)] == list(range(1, last + 1))


def test_a_thousand_subscribers_get_every_change_once_across_a_kill(daemon):
    def subscribe(_):
        return daemon.agent().watch()

    def next_texts(count):
        return {
            tuple(next(each).change.items[0].memory.text for _ in range(count))
            for each in subscriptions
        }

    with ThreadPoolExecutor(8) as pool:
        subscriptions = list(pool.map(subscribe, range(1_000)))
    daemon.agent().remember("one")
    assert next_texts(1) == {("one",)}
    daemon.agent().remember("two")
    daemon.kill()
    daemon.start()
    daemon.agent().remember("three")
    with ThreadPoolExecutor(100) as pool:
        rest = pool.map(lambda each: [next(each).cursor.revision for _ in range(2)], subscriptions)
        assert list(rest) == [[2, 3]] * 1_000


NEW_CALL = """
import runpy
import stg_api, stg_engine
from google.protobuf.wrappers_pb2 import UInt64Value

stats = stg_api.METHODS[stg_api.v1.GetStatsRequest]
stg_api.METHODS[UInt64Value] = stats._replace(
    name="GetRevision", handler="GetRevision",
    request=UInt64Value, response=UInt64Value
)
stg_engine.HANDLERS["GetRevision"] = lambda core, request, now, caller: UInt64Value(
    value=core.revision + UInt64Value.FromString(request).value
).SerializeToString()
"""


def test_a_new_call_needs_only_a_method_and_a_handler(tmp_path):
    daemon = DaemonProcess(tmp_path / "home")
    daemon.command = [
        sys.executable,
        "-c",
        NEW_CALL + "runpy.run_module('stg_daemon', None, '__main__')",
    ]
    use = """
from stg_client import Client
for memory in (stg_engine.STGEngine(), Client().agent()):
    memory.remember("one")
    print(memory.call(UInt64Value(value=10), UInt64Value).value)
"""
    with daemon:
        output = subprocess.check_output([sys.executable, "-c", NEW_CALL + use], env=daemon.env)
    assert output.split() == [b"11", b"11"]
