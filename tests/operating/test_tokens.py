import socket
import threading

import grpc
import pytest
import trustme

from command_line import NEWTON, STG, run
from daemons import DaemonProcess
from stg_api import (
    METHODS,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    UnauthenticatedError,
    UnavailableError,
    v1,
)
from stg_client._target import Target

LOOPBACK = "127.0.0.1:0"


def test_a_token_is_created_listed_and_revoked(served, stg, connect, name):
    made = stg("--json", "token", "create", "the bot", "--prefix", name, "--right", "write")
    client = connect(served.address, made["secret"])
    client.agent(f"{name}/1").remember("Allowed.")
    listed = stg("token", "list")
    (row,) = [line for line in listed.splitlines() if made["token"]["id"] in line]
    assert "write" in row and name in row and "the bot" in row
    assert made["secret"] not in listed
    stg("token", "revoke", made["token"]["id"])
    assert made["token"]["id"] not in stg("token")
    with pytest.raises(UnauthenticatedError):
        client.agent(f"{name}/1").get_stats()
    stg("token", "revoke", made["token"]["id"], status=1)


def test_a_token_is_never_wider_than_was_asked(served, stg):
    token = stg("--json", "--agent", "a", "token", "create", "--agent", "b")["token"]
    assert (token["rights"], sorted(token["agents"])) == (["RIGHT_READ"], ["a", "b"])
    stg("token", "create", status=2)
    stg("token", "create", "--prefix", "", status=2)
    stg("token", "create", "--all-agents", "--agent", "a", status=2)
    assert "run-skills" in stg("token", "create", "--agent", "a", "--right", "root", status=2)
    for rights, scope in (([], {"agents": "a"}), ("read", {}), ("read", {"agents": "x" * 257})):
        with pytest.raises(InvalidArgumentError):
            served.client.create_token(rights, **scope)


def test_tokens_and_revocations_survive_a_crash_and_no_secret_is_stored(home, connect):
    with DaemonProcess(home, listen=LOOPBACK, log_level="debug") as daemon:
        kept, revoked = (daemon.client.create_token("read", agents="default") for _ in range(2))
        daemon.client.revoke_token(revoked.token.id)
        with pytest.raises(NotFoundError) as mistake:
            daemon.client.revoke_token(kept.secret)
        daemon.kill()
        address = daemon.start().client.status().address
        connect(address, kept.secret).agent().get_stats()
        with pytest.raises(UnauthenticatedError):
            connect(address, revoked.secret).agent().get_stats()
        stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
        assert kept.secret.encode() not in stored
        assert kept.secret not in daemon.log() + str(mistake.value)
        assert (home / "tokens.db").stat().st_mode & 0o777 == 0o600


def test_revoking_ends_that_tokens_streams_only(served, holder, name):
    revoked, kept = holder("read", agents=name), holder("read", agents=name)
    ending = [revoked.agent(name).watch(), revoked.agent(name).watch(activations=True)]
    lasting = kept.agent(name).watch()
    served.client.revoke_token(revoked.token_id)
    served.agent(name).remember("Written after the revocation.")
    for stream in ending:
        with pytest.raises(UnauthenticatedError, match="revoked"):
            next(stream)
    assert next(lasting).change.items[0].memory.text == "Written after the revocation."
    lasting.close()


def test_revoking_ends_a_stream_whose_reader_has_stalled(served, holder, name):
    client = holder("read", agents=name)
    stream = client.agent(name).watch()
    for turn in range(250):
        served.agent(name).remember(f"{turn} " + "." * 60_000)
    served.client.revoke_token(client.token_id)
    served.agent(name).remember("Written after the revocation.")
    with pytest.raises(UnauthenticatedError):
        for response in stream:
            assert "revocation" not in response.change.items[0].memory.text


def test_revoking_ends_an_upload(served, name):
    made, released = served.client.create_token("admin", agents=name), threading.Event()

    def requests():
        yield v1.RestoreRequest(size_bytes=10, data=b"12345").SerializeToString()
        released.wait(60)

    headers = [("authorization", f"Bearer {made.secret}"), ("stg-agent", name)]
    with grpc.insecure_channel(served.address) as channel:
        upload = channel.stream_unary(METHODS[v1.RestoreRequest].path).future(
            requests(), 60, headers
        )
        while not list(served.home.glob("run/scratch/*/backup.stg")):
            assert not upload.done()
            released.wait(0.01)
        served.client.revoke_token(made.token.id)
        assert upload.code().name == "UNAUTHENTICATED"
        released.set()


def test_a_read_only_token_leaves_no_trace(home, connect):
    def stored_after_reading(rights):
        made = daemon.start().client.create_token(rights, prefixes="")
        client = connect(daemon.client.status().address, made.secret)
        memory = client.agent()
        assert memory.recall("Newton", learn=True).memories
        assert memory.propagate("Calculus") and memory.search("Physics")
        memory.get_context("Leibniz")
        memory.call(
            v1.BatchRecallRequest(requests=[v1.RecallRequest(question="Newton")]),
            v1.BatchRecallResponse,
        )
        client.agent("stranger", missing_ok=True).recall("Newton")
        assert daemon.stop() == 0
        return stored()

    def stored():
        return {path.name: path.read_bytes() for path in (home / "agents").iterdir()}

    with DaemonProcess(home, listen=LOOPBACK) as daemon:
        daemon.agent().ingest_stl(NEWTON)
        daemon.agent().configure(gravity_interval_s=0)
        daemon.stop()
        before = stored()
        assert stored_after_reading("read") == before
        assert stored_after_reading("write") != before


def test_a_first_token_comes_from_a_file(home, tmp_path, connect):
    first, second, file = "a1" * 16, "b2" * 16, tmp_path / "secret"
    file.write_bytes(f"\ufeff{first}\r\n".encode())
    with DaemonProcess(home, listen=LOOPBACK, first_token_file=file) as daemon:

        def tokens(secret):
            return connect(daemon.client.status().address, secret).list_tokens()

        daemon.client.reload()
        assert len(tokens(first)) == 1
        file.write_text(second)
        daemon.client.reload()
        with pytest.raises(UnauthenticatedError):
            tokens(first)
        daemon.client.revoke_token(tokens(second)[0].id)
        daemon.stop()
        daemon.start()
        with pytest.raises(UnauthenticatedError):
            tokens(second)


def test_a_guessable_first_token_stops_the_start(home, tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("hunter2\n")
    monkeypatch.setenv("STG_FIRST_TOKEN_FILE", str(tmp_path / "secret"))
    said = run(STG, "serve", status=1).stderr
    assert "32 to 512" in said and "hunter2" not in said


def issue(folder):
    """Writes a new authority, and a certificate of its for loopback. Returns the first's file."""
    authority, folder = trustme.CA(), folder.absolute()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    certificate.private_key_pem.write_to_path(folder / "key.pem")
    file = folder / f"ca-{len(list(folder.glob('ca-*')))}.pem"
    authority.cert_pem.write_to_path(file)
    return file


def test_tls_is_turned_on_and_renewed_while_serving(stg, home, daemon, connect, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    secret, old = daemon.client.create_token("write", agents="default").secret, issue(home)
    stg("config", "set", "listen", address)
    stg("config", "set", "tls.cert_file", "cert.pem", "tls.key_file", "key.pem")
    changes = connect(address, secret, ca_file=old).agent().watch()
    with pytest.raises(UnauthenticatedError):
        connect(address, ca_file=old).agent().get_stats()
    with pytest.raises(UnavailableError, match="without TLS"):
        connect(address, secret).agent().get_stats()

    old_key, new = (home / "key.pem").read_bytes(), issue(home)
    stg("config", "reload")
    with pytest.raises(UnavailableError, match="STG_CA_FILE"):
        connect(address, secret, ca_file=old).agent().get_stats()
    (home / "key.pem").write_bytes(old_key)
    assert "tls.key_file" in stg("config", "reload", status=1)

    monkeypatch.setenv("STG_CA_FILE", str(new))
    monkeypatch.setenv("STG_TOKEN", secret)
    stg("--address", f"https://{address}", "remember", "Sent over TLS.")
    assert next(changes).change.items[0].memory.text == "Sent over TLS."
    with pytest.raises(PermissionDeniedError):
        connect(address).stop()


@pytest.mark.parametrize(
    ("address", "target", "secure"),
    [
        ("memory.example:7441", "memory.example:7441", True),
        ("192.0.2.1:7441", "192.0.2.1:7441", True),
        ("localhost.example:7441", "localhost.example:7441", True),
        ("https://localhost:7441/", "localhost:7441", True),
        ("http://memory.example:7441", "memory.example:7441", False),
        ("localhost:7441", "localhost:7441", False),
        ("[::1]:7441", "[::1]:7441", False),
        ("unix:/run/stg.sock", "unix:/run/stg.sock", False),
    ],
)
def test_a_token_leaves_the_machine_in_the_clear_only_if_asked(address, target, secure):
    chosen = Target.of(address, None)  # It connects to nothing.
    assert (chosen.address, chosen.credentials is not None) == (target, secure)
