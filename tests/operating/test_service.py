"""The systemd units, and what the daemon tells a service manager."""

import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from command_line import NEWTON, STG, run
from daemons import DaemonProcess
from stg_engine import STGEngine

UNITS = Path(__file__).resolve().parents[2] / "deploy" / "systemd"
SYSTEM, USER = (UNITS / kind / "stg-daemon.service" for kind in ("system", "user"))
WATCHDOG_S = 0.3

needs_systemd = pytest.mark.skipif(
    not shutil.which("systemd-analyze"), reason="needs the system package systemd"
)


@needs_systemd
@pytest.mark.parametrize(("unit", "manager"), [(SYSTEM, "--system"), (USER, "--user")])
def test_systemd_accepts_the_unit(unit, manager, tmp_path):
    env = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}
    done = run("systemd-analyze", manager, "verify", unit, env=env)
    assert unit.name not in done.stdout + done.stderr  # An unknown key is only a warning.


@needs_systemd
def test_the_system_unit_has_an_exposure_of_at_most_two():
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", SYSTEM)


class Manager:
    """The service manager's end of a notify socket."""

    def __init__(self, address):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(address.replace("@", "\0"))
        self.env = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": str(int(WATCHDOG_S * 1e6))}

    def next(self, timeout=60):
        self.socket.settimeout(timeout)
        return dict(line.split("=", 1) for line in self.socket.recv(4096).decode().splitlines())

    def next_state(self):
        deadline = time.monotonic() + 60
        while "WATCHDOG" in (message := self.next()):
            assert time.monotonic() < deadline
        return message


@pytest.fixture(params=["path", "abstract"])
def manager(request, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("n") / "notify")
    made = Manager(path if request.param == "path" else f"@stg-test-{os.urandom(8).hex()}")
    with made.socket:
        yield made


def test_readiness_reload_and_stop_are_announced(home, manager):
    daemon = DaemonProcess(home)
    daemon.process = subprocess.Popen(daemon.command, env=daemon.env | manager.env)
    try:
        assert manager.next() == {"READY": "1"}
        assert daemon.client.is_serving()
        assert [manager.next() for _ in range(3)] == [{"WATCHDOG": "1"}] * 3
        for text in ("mailbox_calls = 5", "no such = setting"):
            (home / "config.toml").write_text(text)
            asked_us = int(time.monotonic() * 1e6)
            daemon.process.send_signal(signal.SIGHUP)
            reloading = manager.next_state()
            assert reloading["RELOADING"] == "1" and int(reloading["MONOTONIC_USEC"]) >= asked_us
            assert manager.next_state() == {"READY": "1"}

        daemon.agent().ingest_stl(NEWTON)
        daemon.agent().recall("Newton")
        daemon.process.terminate()
        assert manager.next_state() == {"STOPPING": "1", "EXTEND_TIMEOUT_USEC": "60000000"}
        assert daemon.process.wait(60) == 0
        assert STGEngine.load(home / "agents" / "default.stg").get_stats()["edge_count"] == 4
    finally:
        daemon.__exit__()


STALLING = """
import runpy, sys, stg_engine
stg_engine.HANDLERS["GetSchedule"] = stg_engine.HANDLERS["GetSettings"] = (
    lambda *_: print("stalled", flush=True) or sys.stdin.read() and b""
)
runpy.run_module("stg_daemon", None, "__main__")
"""


@pytest.mark.parametrize("manager", ["path"], indirect=True)
def test_a_stalled_loop_starves_the_watchdog(home, manager):
    env = os.environ | manager.env
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STALLING], env=env, **pipes) as process:
        try:
            assert manager.next() == {"READY": "1"}
            with subprocess.Popen([STG, "schedule"], stdout=subprocess.DEVNULL):
                assert process.stdout.readline() == b"stalled\n"
                with pytest.raises(TimeoutError):
                    for _ in range(20):  # More than can have queued up.
                        manager.next(timeout=3 * WATCHDOG_S)
                process.stdin.write(b"go on")
                process.stdin.close()
                assert manager.next() == {"WATCHDOG": "1"}
        finally:
            process.kill()


@pytest.mark.parametrize("manager", ["path"], indirect=True)
def test_a_start_that_fails_is_never_announced(home, manager):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        env = os.environ | manager.env | {"STG_LISTEN": f"127.0.0.1:{taken.getsockname()[1]}"}
        assert "already in use" in run(STG, "serve", env=env, status=1).stderr
    with pytest.raises(BlockingIOError):
        manager.next(timeout=0)


def directives(unit, key):
    lines = unit.read_text().splitlines()
    return [line.partition("=")[2] for line in lines if line.startswith(f"{key}=")]


@pytest.mark.parametrize("manager", ["path"], indirect=True)
@pytest.mark.parametrize("unit", [SYSTEM, USER], ids=["system", "user"])
def test_skills_and_commands_work_with_the_units_commands_and_variables(unit, manager, tmp_path):
    """It stands in for systemd, apart from the sandbox."""
    places = {"%S": tmp_path / "state", "%C": tmp_path / "cache", "%h": tmp_path}
    places["/opt/stg-daemon"] = tmp_path / ".local"
    (tmp_path / ".local" / "bin").mkdir(parents=True)
    (tmp_path / ".local" / "bin" / "stg").symlink_to(STG)
    env = {"HOME": str(tmp_path), "CREDENTIALS_DIRECTORY": str(tmp_path / "credentials")}
    for assignment in directives(unit, "Environment"):
        for specifier, place in places.items():
            assignment = assignment.replace(specifier, str(place))
        env.update([assignment.split("=", 1)])
    env["PATH"] = os.pathsep.join(sorted(env["PATH"].split(":"), key=lambda it: ".local" not in it))
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials" / "stg.first-token").write_text("c3" * 16)
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools" / "note.sh").write_text('stg remember "Noted by $1" >/dev/null; env')

    def stg(*arguments):
        return run(STG, *arguments, env=env, cwd=tmp_path).stdout

    stg("config", "set", "first_token_file", "stg.first-token", "listen", "127.0.0.1:0")
    for command in directives(unit, "ExecStartPre"):
        run(*shlex.split(command), env=env)
    (start,), (reload,) = directives(unit, "ExecStart"), directives(unit, "ExecReload")
    with subprocess.Popen(shlex.split(start), env=env | manager.env, cwd="/") as process:
        try:
            assert manager.next() == {"READY": "1"}
            run(*shlex.split(reload), env=env)
            skills = ["skill.enabled", "true", "skill.roots", f"/nowhere,{tmp_path / 'tools'}"]
            skills += ["skill.interpreters.sh5.2", "/bin/sh", "skill.pass_env", "STG_HOME"]
            stg("config", "set", *skills)
            how = f'path="{tmp_path}/tools/note.sh", executable="true", interpreter="sh5.2"'
            stg("ingest", f"[Skill:Note] -> [Memory] ::mod({how})")
            variables = stg("use", "Note", "a skill")
            assert "NOTIFY_SOCKET" not in variables and "CREDENTIALS" not in variables
            assert "Noted by a skill" in stg("search", "noted")
            (token,) = json.loads(stg("token", "list", "--json"))["tokens"]
            assert token["rights"] == ["RIGHT_ADMIN"]
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
