"""Every call of every service, given bad input through a real daemon."""

import json
import os

import grpc
import pytest

from bad_requests import SEED, bad_requests, fault, good_request, undecodable
from daemons import DaemonProcess
from stg_api import METHODS, v1, wire

TIMEOUT_S = 120
# What `Run` reports as its exit, where another call would fail.
REFUSALS = {
    v1.SKILL_OUTCOME_REFUSED: "INVALID_ARGUMENT",
    v1.SKILL_OUTCOME_NOT_FOUND: "NOT_FOUND",
}

each_call = pytest.mark.parametrize("method", METHODS.values(), ids=lambda method: method.handler)


class Bench:
    """A daemon with a skill, and a channel that sends whatever it is given."""

    def __init__(self, daemon, channel, script):
        self.daemon, self.channel, self.script = daemon, channel, script
        self.memory = None
        self.renew()

    def renew(self):
        if self.memory is not None:
            self.send(METHODS[v1.DeleteAgentRequest], b"")
        self.memory = self.daemon.agent(os.urandom(8).hex(), missing_ok=True)
        self.memory.write(SEED)
        self.memory.configure_skill("Greet", path=self.script, interpreter="sh", executable=True)

    def good(self, method, *, quick=False):
        """If `quick`, it starts no worker process."""
        if quick and method.request is v1.AnalyzeRequest:
            return v1.AnalyzeRequest(filter={"relations": ["none"]})
        if quick and method.request is v1.ImportRequest:
            data = self.memory.export_bytes()
            return v1.ImportRequest(file={"size_bytes": len(data)}, data=data)
        if method.request is v1.RestoreRequest:
            parts = self.memory.stream(v1.BackupRequest(), v1.BackupResponse)
            data = b"".join(part.data for part in parts)
            return v1.RestoreRequest(data=data, size_bytes=len(data))
        if method.request is v1.RevokeTokenRequest:
            made = self.daemon.client.create_token(["read"], agents="ada")
            return v1.RevokeTokenRequest(id=made.token.id)
        return good_request(method)

    def state(self, method):
        """Each stored change makes a revision. The engine's own test compares every byte."""
        if method.scope == v1.SCOPE_DAEMON:
            return self.daemon.client.list_tokens()
        stats = self.memory.call(v1.GetStatsRequest(), v1.GetStatsResponse)
        return stats.incarnation, stats.revision, stats.node_count, stats.edge_count

    def send(self, method, *requests, headers=None):
        """Returns the status code and the message."""
        if headers is None:
            headers = [(wire.AGENT_HEADER, self.memory.name)]
        if method.streams_requests:
            call = self.channel.stream_stream(method.path)(iter(requests), TIMEOUT_S, headers)
        else:
            call = self.channel.unary_stream(method.path)(*requests, TIMEOUT_S, headers)
        try:
            for reply in call:
                response = method.response.FromString(reply)
                if method.request is v1.WatchRequest:
                    break
                if (
                    method.request is v1.SkillServiceRunRequest
                    and response.exit.outcome in REFUSALS
                ):
                    return REFUSALS[response.exit.outcome], response.exit.error
        except grpc.RpcError as failure:
            return failure.code().name, failure.details()
        finally:
            call.cancel()
        return "OK", ""


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bad").resolve()
    (folder / "greet.sh").write_text("cat >/dev/null")
    daemon = DaemonProcess(folder / "home")
    daemon.home.mkdir()
    config = f"skill.enabled = true\nskill.roots = {json.dumps([str(folder)])}\n"
    (daemon.home / "config.toml").write_text(config)
    with (
        daemon,
        wire.socket_address(wire.socket_path(daemon.home)) as address,
        grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)]) as channel,
    ):
        yield Bench(daemon, channel, str(folder / "greet.sh"))
        assert daemon.stop() == 0
        assert "level=ERROR" not in daemon.log()


@pytest.mark.parametrize(
    "short", [True, pytest.param(False, marks=pytest.mark.torture)], ids=["worst", "all"]
)
@each_call
def test_a_bad_field_is_refused_by_name_and_changes_nothing(bench, method, short):
    if not method.request.DESCRIPTOR.fields:
        assert not list(bad_requests(method.request()))
        return
    bench.renew()
    assert bench.send(method, bench.good(method).SerializeToString()) == ("OK", "")
    bench.renew()
    requests, faults = bad_requests(bench.good(method, quick=short), short=short), []
    before = bench.state(method)
    for request, changes in requests:
        code, message = bench.send(method, request.SerializeToString())
        faults.append(fault(changes, code, message))
        if method.writes and (after := bench.state(method)) != before:
            assert code == "OK", f"{changes[0]} was refused, but changed something: {message}"
            if method.scope != v1.SCOPE_DAEMON and (after[2:] < before[2:] or not short):
                bench.renew()
            before = bench.state(method)
    assert not any(faults), "\n".join(filter(None, faults))
    assert bench.state(method) == before
    assert bench.memory.recall("Ada").memories
    bench.memory.call(v1.VerifyRequest(), v1.VerifyResponse)


@each_call
def test_bytes_that_are_no_request_are_refused(bench, method):
    good = bench.good(method)
    before = bench.state(method)
    for request in undecodable(good):
        code, message = bench.send(method, request)
        assert (code, "malformed" in message) == ("INVALID_ARGUMENT", True), (request, message)
    assert bench.state(method) == before


UNFINISHED = {
    v1.WriteInPartsRequest: v1.WriteInPartsRequest(part=b"\x0a"),
    v1.ImportRequest: v1.ImportRequest(file={"name": "a.txt", "size_bytes": 9}, data=b"Tea"),
    v1.RestoreRequest: v1.RestoreRequest(size_bytes=9, data=b"Tea"),
    v1.SkillServiceRunRequest: v1.SkillServiceRunRequest(name="Greet", more_stdin=True),
}


@pytest.mark.parametrize(
    "method",
    [each for each in METHODS.values() if each.streams_requests],
    ids=lambda method: method.handler,
)
def test_a_stream_that_is_empty_or_goes_bad_or_ends_early_is_refused(bench, method):
    bench.renew()
    first, before = UNFINISHED[method.request].SerializeToString(), bench.state(method)
    for requests, cause in ((), "no request"), ((first, b"\xff"), "malformed"), ((first,), ""):
        code, message = bench.send(method, *requests)
        assert (code, cause in message) == ("INVALID_ARGUMENT", True), (requests, message)
    assert bench.state(method) == before


BAD_HEADERS = [
    ([(wire.AGENT_HEADER, "")], "INVALID_ARGUMENT", "agent's name"),
    ([(wire.AGENT_HEADER, "x" * 257)], "INVALID_ARGUMENT", "256 bytes"),
    ([(wire.AGENT_HEADER, "%ff%ed%a0%80")], "INVALID_ARGUMENT", "UTF-8"),
    ([(wire.AGENT_HEADER, "a"), (wire.AGENT_HEADER, "b")], "INVALID_ARGUMENT", "twice"),
    ([(wire.MISSING_OK_HEADER, "yes")], "INVALID_ARGUMENT", wire.MISSING_OK_HEADER),
    ([(wire.RIGHTS_HEADER, "")], "INVALID_ARGUMENT", "is no right"),
    ([(wire.RIGHTS_HEADER, "read,root" + "x" * 7_000)], "INVALID_ARGUMENT", "is no right"),
    ([(wire.TOKEN_HEADER, "")], "UNAUTHENTICATED", "token"),
    ([(wire.TOKEN_HEADER, "Bearer " + "x" * 7_000)], "UNAUTHENTICATED", "token"),
    ([(wire.AGENT_HEADER, "x" * 100_000)], "RESOURCE_EXHAUSTED", "metadata"),
]


@each_call
def test_a_bad_header_is_refused(bench, method):
    request, before = bench.good(method).SerializeToString(), bench.state(method)
    agents = [each.name for each in bench.daemon.client.list_agents()]
    for headers, expected, cause in BAD_HEADERS:
        code, message = bench.send(method, request, headers=headers)
        assert (code, cause in message) == (expected, True), message
    assert bench.state(method) == before
    assert [each.name for each in bench.daemon.client.list_agents()] == agents


@pytest.mark.parametrize(
    "path",
    [
        "/grpc.health.v1.Health/Check",
        "/grpc.health.v1.Health/Watch",
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    ],
)
def test_the_standard_services_refuse_bytes_that_are_no_request(bench, path):
    with pytest.raises(grpc.RpcError) as refusal:
        next(bench.channel.unary_stream(path)(b"\x0a\xff\xff", TIMEOUT_S))
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert "malformed" in refusal.value.details()
