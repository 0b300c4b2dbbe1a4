import json
import os
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from daemons import DaemonProcess
from stg_client import Client
from stg_client.cli._root import stg as root

LOOPBACK = "127.0.0.1:0"


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STG_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The `STG_HOME` of commands, which is also that of the `daemon` fixture."""
    monkeypatch.setenv("STG_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def stg():
    """Runs a command in this process. Returns its JSON if it prints that, and else all it says."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(root, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


@pytest.fixture(scope="session")
def _tcp_daemon(tmp_path_factory):
    home = tmp_path_factory.mktemp("tcp") / "home"
    with DaemonProcess(home, listen=LOOPBACK, metrics_listen=LOOPBACK) as running:
        running.address = running.client.status().address
        yield running


@pytest.fixture
def served(_tcp_daemon, monkeypatch):
    """A daemon that tests share. It listens on loopback, and commands use it."""
    monkeypatch.setenv("STG_HOME", str(_tcp_daemon.home))
    return _tcp_daemon


@pytest.fixture
def connect():
    """Makes clients that are closed after the test."""
    with ExitStack() as clients:
        yield lambda *arguments, **options: clients.enter_context(Client(*arguments, **options))


@pytest.fixture
def holder(served, connect):
    """Makes a token, and returns a client that uses it over TCP."""

    def make(rights, **scope):
        made = served.client.create_token(rights, **scope)
        client = connect(served.address, made.secret)
        client.token_id = made.token.id
        return client

    return make


@pytest.fixture
def name():
    """An agent's name that no other test uses."""
    return f"agent-{os.urandom(6).hex()}"
