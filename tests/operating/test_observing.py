"""Metrics, the log and `stg doctor`."""

import http.client
import json
import shlex
import socket
import ssl
import time
from contextlib import closing

import pytest
import trustme
from prometheus_client.parser import text_string_to_metric_families

from daemons import DaemonProcess
from stg_api import AgentNotFoundError, StlError
from stg_daemon import _doctor

LOOPBACK = "127.0.0.1:0"


def get(daemon, secret, path="/metrics", context=None):
    address = daemon.client.status().metrics_address
    if context is None:
        connection = http.client.HTTPConnection(address, timeout=30)
    else:
        connection = http.client.HTTPSConnection(address, timeout=30, context=context)
    with closing(connection):
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_metrics_count_what_happened_and_name_no_agent(home):
    with DaemonProcess(home, metrics_listen=LOOPBACK) as daemon:
        secret = daemon.client.create_token("read", agents="nobody").secret
        memory = daemon.agent("zagentmarker")
        for turn in range(3):
            memory.add_edge("Ada", f"Place {turn}")
        with pytest.raises(StlError):
            memory.ingest_stl("[A] -> [")
        changes = memory.watch()

        def scrape():
            text = get(daemon, secret)[1]
            assert "zagentmarker" not in text
            samples = (it for each in text_string_to_metric_families(text) for it in each.samples)
            return {(it.name, *sorted(it.labels.values())): it.value for it in samples}

        values = scrape()
        assert values["stg_calls_total", "OK", "Write"] == 3
        assert values["stg_calls_total", "INVALID_ARGUMENT", "Write"] == 1
        assert values["stg_call_duration_seconds_bucket", "+Inf", "Write"] == 4
        assert values["stg_call_duration_seconds_sum", "Write"] > 0
        assert values["stg_commits_total", "ok"] >= 3
        for gauge in ("stg_agents_loaded", "stg_subscribers", "stg_open_calls"):
            assert values[gauge,] == 1
        assert 0 < values["stg_agents_memory_bytes",] < values["process_resident_memory_bytes",]
        assert ("stg_mailbox_depth",) in values

        memory.configure(reweight_interval_s=1)
        deadline = time.monotonic() + 60
        while ("stg_jobs_total", "ok", "reweight") not in scrape():
            assert time.monotonic() < deadline
            time.sleep(0.2)
        changes.close()


async def test_mailbox_depth_is_the_calls_that_wait(nursery, tmp_path):
    from stg_api import METHODS, v1
    from stg_daemon._access import Access
    from stg_daemon._agents import Agents
    from stg_daemon._metrics import _Collector
    from stg_daemon._settings import Settings
    from stg_daemon._stores import AgentFiles

    agents = Agents(nursery, AgentFiles(tmp_path), Settings())
    for name in "aaabb":
        agents.submit(METHODS[v1.GetStatsRequest], b"", Access(name, missing_ok=True))
    values = {it.name: it.value for each in _Collector(agents).collect() for it in each.samples}
    assert (values["stg_mailbox_depth"], values["stg_mailbox_depth_max"]) == (5, 3)
    await agents.close()


def test_metrics_need_a_token_and_outlast_bad_requests(served):
    made = served.client.create_token("read", agents="nobody")
    host, _, port = served.client.status().metrics_address.partition(":")
    with (
        socket.create_connection((host, port)) as silent,
        socket.create_connection((host, port)) as bad,
    ):
        bad.sendall(b"not http\r\n\r\n")
        assert bad.recv(1) == b""
        silent.sendall(b"GET /met")
        assert [get(served, each)[0] for each in (None, "stg_x", made.secret)] == [401, 401, 200]
    assert get(served, made.secret, "/")[0] == 404
    served.client.revoke_token(made.token.id)
    assert get(served, made.secret)[0] == 401


def test_metrics_use_the_daemons_certificate(stg, home, daemon):
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(home / "a.pem")
    secret = daemon.client.create_token("read", agents="nobody").secret
    stg(
        "config",
        "set",
        "metrics_listen",
        LOOPBACK,
        "tls.cert_file",
        "a.pem",
        "tls.key_file",
        "a.pem",
    )
    assert "stg_reloads_total" in get(daemon, secret, context=context)[1]
    with pytest.raises((OSError, http.client.HTTPException)):
        get(daemon, secret)
    stg("config", "unset", "metrics_listen")
    assert not daemon.client.status().metrics_address


def _logfmt(line):
    return dict(field.split("=", 1) for field in shlex.split(line))


@pytest.mark.parametrize(("format", "parse"), [("json", json.loads), ("logfmt", _logfmt)])
def test_the_log_is_structured_and_holds_no_memory(home, tmp_path, format, parse):
    with DaemonProcess(home, log_level="debug", log_format=format) as daemon:
        memory = daemon.agent('odd\nlevel=ERROR "\x1b[31m\u2028')
        memory.remember("zmarkerx", key="zmarkerx")
        memory.recall("zmarkerx")
        with pytest.raises(StlError):
            memory.ingest_stl("[zmarkerx] -> [")
        with pytest.raises(AgentNotFoundError):
            daemon.agent("stranger").recall("zmarkerx")
        memory.save(tmp_path / "a.stg")
        memory.restore(tmp_path / "a.stg")
        daemon.stop()
    log = daemon.log()
    assert "zmarkerx" not in log and "\x1b" not in log
    events = [parse(line) for line in log.splitlines()]
    assert {event["level"] for event in events} == {"DEBUG", "INFO"}
    assert [(it["method"], it["code"]) for it in events if it["message"] == "call"][:4] == [
        ("Write", "OK"),
        ("Recall", "OK"),
        ("Write", "INVALID_ARGUMENT"),
        ("Recall", "NOT_FOUND"),
    ]
    said = [event["message"] for event in events if event["level"] == "INFO"]
    assert said == ["serving", "backup sent", "agent restored", "stopping"]


def errors(report):
    found = [each for each in report["findings"] if each["level"] == "error"]
    assert all(each["advice"] for each in found)
    return {each["topic"]: each["detail"] for each in found}


def test_doctor_makes_no_home(stg, home):
    assert "does not exist yet" in stg("doctor")
    assert not home.exists()


@pytest.mark.parametrize("running", [True, False])
def test_doctor_names_each_fault_and_changes_no_memory(stg, home, daemon, monkeypatch, running):
    for name in ("ada", "bob"):
        daemon.agent(name).remember("Here.")
    assert "2 sound" in stg("doctor")
    daemon.stop()
    file = home / "agents" / "bob.stg"
    # The last page belongs to a table that is empty, so only a full check comes across it.
    file.write_bytes(damaged := file.read_bytes()[:-4096] + b"\xff" * 4096)
    if running:
        daemon.start()
    (home / "config.toml").write_text("mailbox_cals = 1")
    (home / "tokens.db").write_bytes(b"Not a database. " * 500)
    (home / "tokens.db").chmod(0o644)
    monkeypatch.setenv("STG_LISEN", "x")

    report = stg("doctor", "--json", status=1)
    found = errors(report)
    assert found.keys() == {"agents", "settings", "tokens", "permissions"}
    assert "bob" in found["agents"] and "mailbox_cals" in found["settings"]
    assert "STG_LISEN" in str(report) and "1 sound" in str(report)
    assert file.read_bytes() == damaged
    assert daemon.client.is_serving() == running


def test_doctor_notices_an_old_library_and_an_old_daemon(stg, home, daemon, monkeypatch):
    real, other = _doctor.version, {"apsw": "3.50.0.0", "stg-daemon": "99.0"}
    monkeypatch.setattr(_doctor, "version", lambda name: other.get(name) or real(name))
    report = stg("doctor", "--json", status=1)
    assert "apsw is 3.50.0.0" in errors(report)["versions"]
    assert "Restart it, to run the installed version." in str(report)
