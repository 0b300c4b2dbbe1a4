"""One scenario, that of each client's example, against a real daemon from every language."""

import json
import os
import select
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
import trustme

from command_line import TIMEOUT_S, run
from daemons import DaemonProcess
from stg_api import wire

CLIENTS = Path(__file__).resolve().parents[2] / "clients"
AGENT = "Zoë's team/a+b 100%"
NOTES = ["Ada moved to Lisbon in March", "Lisbon is known for its yellow trams"]
QUESTION = "Where did Ada move?"
TOUR = [
    *(f"recalled: {note}" for note in NOTES),
    *(f"propagation: {event}" for event in ("seeds", "wave", "result")),
    *(f"watched: {note}" for note in NOTES),
]


@pytest.fixture(params=["python", "typescript", "go"])
def tour(request, program, built):
    if request.param == "python":
        return [sys.executable, CLIENTS / "python/examples/tour.py"]
    if request.param == "go":
        return [built("target/clients/tour")]
    built("clients/typescript/dist/index.js")
    return [program("node"), CLIENTS / "typescript/examples/tour.js"]


@pytest.fixture
def agent(common_daemon):
    return common_daemon.agent(f"{AGENT} {os.urandom(8).hex()}")


def environment(**settings):
    return os.environ | {f"STG_{name.upper()}": str(value) for name, value in settings.items()}


def steps(lines):
    """How many waves a propagation has is the engine's business."""
    wave = "propagation: wave"
    return [line for at, line in enumerate(lines) if not line == wave == lines[at - 1]]


def test_the_tour_passes(tour, common_daemon, agent):
    done = run(*tour, env=environment(home=common_daemon.home, agent=agent.name))
    assert steps(done.stdout.splitlines()) == TOUR
    assert [memory.text for memory in agent.dump()] == NOTES


def test_the_tour_passes_from_grpcurl_by_reflection_alone(program, common_daemon, agent):
    def command(method, request):
        header = f"{wire.AGENT_HEADER}: {wire.encode_agent(agent.name)}"
        options = [
            "-plaintext",
            "-max-time",
            str(TIMEOUT_S),
            "-H",
            header,
            "-d",
            json.dumps(request),
        ]
        address = f"unix://{wire.socket_path(common_daemon.home)}"
        return [program("grpcurl"), *options, address, f"stg.v1.MemoryService/{method}"]

    def messages(lines):
        text = ""
        for line in lines:
            text += line
            if line.rstrip() == "}":
                yield json.loads(text)
                text = ""

    def call(method, request):
        return list(messages(run(*command(method, request)).stdout.splitlines()))

    with subprocess.Popen(command("Watch", {}), stdout=subprocess.PIPE, text=True) as watch:
        try:
            responses = messages(watch.stdout)
            assert "change" not in next(responses)
            for note in NOTES:
                call("Write", {"items": [{"episode": {"text": note, "thread": "tour"}}]})
            [answer] = call("Recall", {"question": QUESTION})
            lines = [f"recalled: {memory['text']}" for memory in answer["memories"]]
            events = call("Propagate", {"recall": {"question": QUESTION}})
            lines += [f"propagation: {name}" for event in events for name in event]
            changes = (each["change"] for each in responses if "change" in each)
            lines += [f"watched: {next(changes)['items'][0]['memory']['text']}" for _ in NOTES]
        finally:
            watch.kill()
    assert steps(lines) == TOUR


class FlakyProxy(grpc.GenericRpcHandler):
    """Loses the first reply to each write, and cuts a watch after each response that is new."""

    def __init__(self, channel):
        self.channel = channel
        self.writes = []
        self.watches = 0
        self.tokens = set()
        self.agents = set()

    def service(self, details):
        headers = [each for each in details.invocation_metadata if each.key.startswith("stg-")]
        self.tokens.add(dict(details.invocation_metadata).get(wire.TOKEN_HEADER))
        self.agents.add(dict(headers).get(wire.AGENT_HEADER))

        def forward(request, context):
            replies = self.channel.unary_stream(details.method)(request, metadata=headers)
            context.add_callback(replies.cancel)
            if details.method.endswith("/Watch"):
                self.watches += 1
                yield next(replies)
                if self.watches > 1:
                    yield next(replies)
                context.abort(grpc.StatusCode.UNAVAILABLE, "cut")
            replies = list(replies)
            if details.method.endswith("/Write"):
                self.writes.append(request)
                if len(self.writes) % 2:
                    context.abort(grpc.StatusCode.UNAVAILABLE, "lost")
            yield from replies

        return grpc.unary_stream_rpc_method_handler(forward)


def test_lost_replies_and_cut_streams_change_nothing(tour, common_daemon, agent):
    with grpc.insecure_channel(f"unix:{wire.socket_path(common_daemon.home)}") as channel:
        proxy = FlakyProxy(channel)
        server = grpc.server(ThreadPoolExecutor(8), [proxy])
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        try:
            done = run(*tour, env=environment(address=address, agent=agent.name, token="secret"))
        finally:
            server.stop(None).wait()
    assert steps(done.stdout.splitlines()) == TOUR
    assert [memory.text for memory in agent.dump()] == NOTES
    assert (len(proxy.writes), proxy.watches, proxy.tokens) == (4, 3, {"Bearer secret"})
    assert proxy.agents == {wire.encode_agent(agent.name)}  # A proxy hashes it as it is.


@pytest.fixture(scope="module")
def by_tls(tmp_path_factory):
    """A daemon on TCP, and the settings that reach it."""
    home = tmp_path_factory.mktemp("tls") / "home"
    home.mkdir(0o700)
    authority = trustme.CA()
    certificate = authority.issue_cert("localhost")
    authority.cert_pem.write_to_path(home / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(home / "cert.pem")
    certificate.private_key_pem.write_to_path(home / "key.pem")
    (home / "config.toml").write_text('tls.cert_file = "cert.pem"\ntls.key_file = "key.pem"\n')
    with DaemonProcess(home, listen="127.0.0.1:0") as daemon:
        port = daemon.client.status().address.rpartition(":")[2]
        yield daemon, {"address": f"localhost:{port}", "ca_file": home / "ca.pem"}


def test_the_tour_passes_by_tls_only_with_a_token_for_its_agent(tour, by_tls, agent):
    daemon, settings = by_tls
    token = daemon.client.create_token("write", agents=agent.name).secret
    done = run(*tour, env=environment(agent=agent.name, token=token, **settings))
    assert steps(done.stdout.splitlines()) == TOUR
    refused = run(*tour, env=environment(agent="another", token=token, **settings), status=1)
    assert "PermissionDenied" in refused.stderr


def test_a_missing_daemon_is_named(tour, tmp_path):
    assert "stg.sock" in run(*tour, env=environment(home=tmp_path), status=1).stderr


def test_typescript_names_errors_and_resumes_after_a_crash(program, built, daemon):
    built("clients/typescript/dist/index.js")
    command = [program("node"), Path(__file__).with_name("typescript.mjs")]
    env = environment(home=daemon.home)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as node:
        try:
            assert select.select([node.stdout], [], [], TIMEOUT_S)[0]
            assert node.stdout.readline() == "subscribed\n"
            daemon.agent().remember("before")
            daemon.kill()
            daemon.start().agent().remember("after")
            assert node.wait(TIMEOUT_S) == 0
        finally:
            node.kill()


def test_go_chooses_tls_and_resumes_after_a_restart(program, built):
    built("target/clients/tour")
    run(program("go"), "test", ".", cwd=CLIENTS / "go")


def test_no_lock_file_names_a_registry():
    assert '"resolved": "http' not in (CLIENTS / "package-lock.json").read_text()
