"""A command starts the local daemon when it should, and only then."""

import json
import os
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from command_line import STG, TIMEOUT_S, run
from stg_client import Client

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def spawned(tmp_path, monkeypatch):
    """Returns the process ids of all the daemons that commands have launched."""
    site, record = tmp_path / "site", tmp_path / "spawned"
    site.mkdir()
    record.touch()
    (site / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if 'serve' in sys.orig_argv:\n"
        f"    with open({str(record)!r}, 'a') as file: print(os.getpid(), file=file)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(site))
    return lambda: [int(line) for line in record.read_text().split()]


def test_twenty_commands_at_once_start_one_daemon_and_all_succeed(idle_home, spawned):
    commands = [
        subprocess.Popen(
            [STG, "ingest", f"[Writer{number}] -> [Home]"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        for number in range(20)
    ]
    outputs = [command.communicate(timeout=TIMEOUT_S)[0] for command in commands]
    assert [command.returncode for command in commands] == [0] * 20, outputs
    assert len(spawned()) == 1
    assert json.loads(run(STG, "stats", "--json").stdout)["edge_count"] == 20


@needs_proc
def test_a_started_daemon_keeps_nothing_of_the_commands_surroundings(
    idle_home, spawned, tmp_path, monkeypatch
):
    monkeypatch.setenv("STG_HOME", idle_home.name)
    monkeypatch.setenv("STG_AGENT", "marker")
    monkeypatch.setenv("CLOUD_PASSWORD", "marker")
    (tmp_path / "trio.py").write_text("raise SystemExit('imported from the working directory')")
    run(STG, "remember", "Tea is at four.", cwd=tmp_path)

    [pid] = spawned()
    process = Path("/proc", str(pid))
    assert (process / "cwd").readlink() == Path("/")
    assert b"marker" not in (process / "environ").read_bytes()
    assert os.getsid(pid) == pid
    for descriptor in (process / "fd").iterdir():
        with suppress(FileNotFoundError):
            assert descriptor.readlink().name != "start.lock"
    assert stat.S_IMODE(idle_home.stat().st_mode) == 0o700
    assert stat.S_IMODE((idle_home / "daemon.log").stat().st_mode) == 0o600


def test_what_was_stored_is_there_after_stop_and_a_new_start(idle_home):
    run(STG, "remember", "Tea is at four.")
    assert "Stopped" in run(STG, "stop").stdout
    with Client(home=idle_home) as client:
        assert not client.is_serving()
    assert "Tea is at four." in run(STG, "recall", "tea").stdout


def test_the_daemons_start_up_error_is_shown(idle_home):
    idle_home.mkdir(mode=0o700)
    (idle_home / "config.toml").write_text("this is not TOML")
    error = run(STG, "stats", status=1).stderr
    assert "did not start" in error
    assert "config.toml" in error


def test_stop_help_and_mistakes_start_nothing(idle_home):
    assert "No daemon is running" in run(STG, "stop").stdout
    run(STG, "guide")
    run(STG, "recall", "--help")
    run(STG, "recall", status=2)
    assert not idle_home.exists()


def test_a_given_address_is_never_replaced_by_a_local_daemon(idle_home, tmp_path, monkeypatch):
    nowhere = f"unix:{tmp_path}/none.sock"
    assert "STG_ADDRESS" in run(STG, "stats", "--address", nowhere, status=1).stderr
    monkeypatch.setenv("STG_ADDRESS", nowhere)
    run(STG, "stats", status=1)
    run(STG, "stop", status=1)
    assert not idle_home.exists()
