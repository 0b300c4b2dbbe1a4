"""No call is left open. The calls come from the daemon's own descriptors, by reflection."""

import functools
import importlib
import pkgutil
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from daemons import DaemonProcess
from stg_api import PermissionDeniedError, UnauthenticatedError, v1, wire
from stg_api.v1 import options_pb2

FILES = [
    importlib.import_module(f"{v1.__name__}.{module.name}").DESCRIPTOR
    for module in pkgutil.iter_modules(v1.__path__)
]
SERVICES = [service for file in FILES for service in file.services_by_name.values()]
CALLS = [method for service in SERVICES for method in service.methods]

# Stated here apart from the daemon: for each right, the rights that do not give it.
TOO_WEAK = {
    v1.RIGHT_READ: ["run-skills"],
    v1.RIGHT_WRITE: ["read", "run-skills"],
    v1.RIGHT_RUN_SKILLS: ["read", "write"],
    v1.RIGHT_ADMIN: ["read", "write", "run-skills"],
}
EVERY_AGENT = {"prefixes": ("",)}
REFUSALS = {"UNAUTHENTICATED", "PERMISSION_DENIED"}

each_call = pytest.mark.parametrize("method", CALLS, ids=lambda method: method.full_name)


def options(method):
    return method.GetOptions().Extensions[options_pb2.call]


def attempt(channel, method, headers):
    """Sends an empty request. Returns the status code, or OK once a response has come."""
    path = f"/{method.containing_service.full_name}/{method.name}"
    responses = channel.stream_stream(path)(iter([b""]), metadata=headers, timeout=60)
    try:
        next(responses, None)
        return "OK"
    except grpc.RpcError as failure:
        return failure.code().name
    finally:
        responses.cancel()


@pytest.fixture(scope="module")
def tcp(_tcp_daemon):
    with grpc.insecure_channel(_tcp_daemon.address) as channel:
        yield channel


@pytest.fixture(scope="module")
def unix(_tcp_daemon):
    socket = wire.socket_path(_tcp_daemon.home)
    with wire.socket_address(socket) as address, grpc.insecure_channel(address) as channel:
        yield channel


@pytest.fixture(scope="module")
def bearer(_tcp_daemon):
    @functools.cache
    def header(*rights, **scope):
        secret = _tcp_daemon.client.create_token(rights, **scope).secret
        return ("authorization", f"Bearer {secret}")

    return header


VICTIM = ("stg-agent", "victim")


def test_the_calls_here_are_all_that_the_daemon_serves(unix):
    served = set(ProtoReflectionDescriptorDatabase(unix).get_services())
    standard = {"grpc.health.v1.Health", "grpc.reflection.v1alpha.ServerReflection"}
    assert served - standard == {service.full_name for service in SERVICES}


@each_call
def test_a_call_that_writes_needs_more_than_reading(method):
    assert options(method).right in TOO_WEAK
    assert not (options(method).writes and options(method).right == v1.RIGHT_READ)


@each_call
def test_no_token_is_refused(method, tcp):
    for token in ([], [("authorization", "Bearer stg_made_up")], [("authorization", "")]):
        assert attempt(tcp, method, [VICTIM, *token]) == "UNAUTHENTICATED"


@each_call
def test_another_agents_token_is_refused(method, tcp, bearer):
    near_misses = {"agents": ("Victim", "victi", "victim2"), "prefixes": ("victim/", "ictim")}
    token = bearer("admin", **near_misses)
    assert attempt(tcp, method, [VICTIM, token]) == "PERMISSION_DENIED"
    if method.name != "ListAgents":  # With no header, a call is for `default`.
        assert attempt(tcp, method, [token]) == "PERMISSION_DENIED"


@each_call
def test_too_weak_a_right_is_refused(method, tcp, unix, bearer):
    weak = TOO_WEAK[options(method).right]
    token = bearer(*weak, **EVERY_AGENT)
    assert attempt(tcp, method, [VICTIM, token]) == "PERMISSION_DENIED"
    assert attempt(tcp, method, [VICTIM, token, ("stg-rights", "admin")]) == "PERMISSION_DENIED"
    assert attempt(unix, method, [VICTIM, token]) == "PERMISSION_DENIED"
    assert attempt(unix, method, [VICTIM, ("stg-rights", ",".join(weak))]) == "PERMISSION_DENIED"


@each_call
def test_one_agents_token_does_for_that_agent_and_not_for_the_daemon(method, tcp, bearer):
    token = bearer(wire.right_name(options(method).right), agents=("victim",))
    code = attempt(tcp, method, [VICTIM, token])
    for_the_daemon = method.name in ("Stop", "Reload", "GetStatus") or "Token" in method.name
    if for_the_daemon or options(method).scope == v1.SCOPE_DAEMON:
        assert code == "PERMISSION_DENIED"
    else:
        assert code not in {*REFUSALS, "UNIMPLEMENTED", "INTERNAL", "UNKNOWN"}


def test_health_needs_no_token_but_reflection_does(served, connect, tcp, bearer):
    assert connect(served.address).is_serving()
    describe = tcp.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    list_services = b"\x3a\x00"
    with pytest.raises(grpc.RpcError) as refusal:
        next(describe(iter([list_services])))
    assert refusal.value.code().name == "UNAUTHENTICATED"
    (listed,) = describe(iter([list_services]), metadata=[bearer("read", agents=("a",))])
    assert b"stg.v1.MemoryService" in listed


def test_a_repeated_header_is_refused(tcp, bearer):
    stats = next(method for method in CALLS if method.name == "GetStats")
    headers = [("stg-agent", "mine"), VICTIM, bearer("read", agents=("mine",))]
    assert attempt(tcp, stats, headers) == "INVALID_ARGUMENT"


def test_a_local_client_can_give_up_the_admin_right(served, connect, name):
    skill = '[Skill:Tidy] -> [Desk] ::mod(path="/tools/tidy.py", executable="true")'
    memory = connect(home=served.home, rights=["write", "run-skills"]).agent(name)
    memory.remember("Plain writes still work.")
    with pytest.raises(PermissionDeniedError):
        memory.ingest_stl(skill)
    with pytest.raises(PermissionDeniedError, match="gave up"):
        memory.configure(dream_interval_s=0)
    served.agent(name).ingest_stl(skill)


def test_a_wrong_token_is_refused_on_the_socket_too(served, connect):
    with pytest.raises(UnauthenticatedError):
        connect(token="stg_made_up", home=served.home).agent().get_stats()


def test_an_admin_lists_only_its_own_agents(served, holder, name):
    for each in (f"{name}/a", f"{name}/b", f"{name}x"):
        served.agent(each).remember("Here.")
    listed = holder("admin", prefixes=f"{name}/").list_agents()
    assert [each.name for each in listed] == [f"{name}/a", f"{name}/b"]


def test_twenty_agents_at_once_never_see_each_others_words(holder, name):
    # Names that a file system, a URL or Unicode normalisation might take for one another.
    endings = ["a", "A", "a ", "a/", "a%2f", "a%2F", "a.", "a.stg", "a.stg-wal", "a/../A"]
    endings += ["é", "e\u0301", "É", "ß", "ss", "a\0", "a\n", "x" * 200, "x" * 201, "X" * 200]
    markers = [f"zq{letter}marker" for letter in "abcdefghijklmnopqrst"]
    memories = [holder("write", agents=name + it).agent(name + it) for it in endings]

    def use(memory, marker):
        changes, seen = memory.watch(), []
        for turn in range(5):
            memory.remember(f"Note {turn} has the password {marker}.", key=f"note-{turn}")
            memory.add_edge("Password", marker, relation=f"relation {turn}")
            question = f"password {' '.join(markers)}"
            seen += [memory.recall(question, limit=100), memory.search(question), next(changes)]
        changes.close()
        text = str([*seen, memory.get_context("password"), *memory.dump()])
        return [each for each in markers if each in text]

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(use, memories, markers)) == [[marker] for marker in markers]


def test_an_agents_name_cannot_leave_the_data_folder(tmp_path, stg, monkeypatch):
    home, backups = tmp_path / "deep" / "down" / "home", tmp_path / "deep" / "down" / "backups"
    home.parent.mkdir(parents=True)
    monkeypatch.setenv("STG_HOME", str(home))
    names = ["..", ".", "../config.toml", "../../up", str(tmp_path / "abs"), "..\\up", "~"]
    names += ["%2e%2e%2fup", "a\0b", "file:up?mode=rwc", ":memory:", "../" * 2 + "x" * 250]
    with DaemonProcess(home) as daemon:
        before = set(tmp_path.rglob("*"))
        for name in names:
            daemon.agent(name).remember("Inside.")
        stg("backup", backups, "--all")
        stg("restore", backups, "--all")
        assert {each.name for each in daemon.client.list_agents()} == {*names, "default"}
        made = set(tmp_path.rglob("*")) - before - {backups, *backups.rglob("*")}
        assert {path.parent for path in made} == {home / "agents"}
        for name in [*names, "default"]:
            daemon.client.delete_agent(name)
        assert [each.name for each in (home / "agents").iterdir()] == ["deleted.db"]
