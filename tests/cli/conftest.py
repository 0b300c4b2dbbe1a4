import json
import os

import pytest
from click.testing import CliRunner

from command_line import NEWTON
from stg_client import Client
from stg_client.cli._root import stg as root


class CommandLine:
    """Runs `stg` in this process, which is quicker, against a real daemon."""

    def run(self, *arguments, input=None, **options):
        arguments = [str(each) for each in arguments]
        return CliRunner().invoke(root, arguments, input, catch_exceptions=False, **options)

    def __call__(self, *arguments, **options):
        """Returns the output of a command that must succeed."""
        result = self.run(*arguments, **options)
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *arguments, **options):
        return json.loads(self("--json", *arguments, **options))

    def write(self, *arguments, **options):
        """Returns the id of what a command stored."""
        return self.json(*arguments, **options)["results"][0]["id"]

    def texts(self, *arguments):
        return [memory["text"] for memory in self.json(*arguments)["memories"]]

    def fails(self, *arguments, status=1, **options):
        """Returns the error of a command that must fail."""
        result = self.run(*arguments, **options)
        assert (result.exit_code, result.stdout) == (status, ""), result.output
        return result.stderr


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STG_") or name == "NO_COLOR"]:
        monkeypatch.delenv(name)


@pytest.fixture
def stg(common_daemon, monkeypatch, request):
    """The command line, set to an agent of the test's own. Child processes get the same."""
    monkeypatch.setenv("STG_HOME", str(common_daemon.home))
    monkeypatch.setenv("STG_AGENT", request.node.nodeid[-200:])
    return CommandLine()


@pytest.fixture
def newton(stg):
    stg("ingest", NEWTON)


@pytest.fixture
def idle_home(tmp_path, monkeypatch):
    """An `STG_HOME` with no daemon. One that a command starts there is stopped afterwards."""
    home = tmp_path / "home"
    monkeypatch.setenv("STG_HOME", str(home))
    yield home
    with Client(home=home) as client:
        if client.is_serving():
            client.stop()
