import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from command_line import STG, TIMEOUT_S
from daemons import DaemonProcess
from stg_client import Client

SETTINGS = {
    "enabled": True,
    "interpreters.own": sys.executable,
    "pass_env": ["GREETING"],
}


class Workshop:
    """A daemon with skills on, a folder of scripts, and an agent to register them with."""

    def __init__(self, folder, **settings):
        self.root = folder / "tools"
        self.root.mkdir()
        self.daemon = DaemonProcess(folder / "home", stop_grace_s=0.2, listen="127.0.0.1:0")
        self.daemon.env["DAEMON_SECRET"] = "hunter2"
        self.daemon.home.mkdir()
        settings = SETTINGS | {"roots": [str(self.root)]} | settings
        lines = [f"skill.{key} = {json.dumps(value)}\n" for key, value in settings.items()]
        (self.daemon.home / "config.toml").write_text("".join(lines))
        self.memory = self.daemon.agent()

    def register(self, name, path, interpreter="sh", **modifiers):
        """Returns the id of the skill's new fact."""
        modifiers = {"path": str(path), "interpreter": interpreter, "executable": True} | modifiers
        pairs = ", ".join(f"{key}={json.dumps(value)}" for key, value in modifiers.items())
        self.memory.ingest_stl(f"[Skill:{name}] -> [Purpose] ::mod({pairs})")
        return self.memory.dump({"kinds": ["fact"]})[-1].id

    def add(self, name, source, interpreter="sh", **modifiers):
        script = self.root / os.urandom(4).hex()
        script.write_text(source)
        return self.register(name, script, interpreter, **modifiers)

    def over_tcp(self, *rights):
        """Returns the id of a new token for the agent, and a client that uses it."""
        made = self.daemon.client.create_token(rights, agents=self.memory.name)
        return made.token.id, Client(self.daemon.client.status().address, made.secret)

    @property
    def env(self):
        env = {key: value for key, value in os.environ.items() if not key.startswith("STG_")}
        return env | {"STG_HOME": str(self.daemon.home), "STG_AGENT": self.memory.name}

    def stg(self, *arguments, status=0, **options):
        options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
        done = subprocess.run(
            [STG, *arguments], capture_output=True, env=self.env, timeout=TIMEOUT_S, **options
        )
        assert done.returncode == status, done
        return done


@pytest.fixture(scope="session")
def _common_workshop(tmp_path_factory):
    workshop = Workshop(tmp_path_factory.mktemp("skills").resolve())
    with workshop.daemon:
        yield workshop


@pytest.fixture
def shop(_common_workshop):
    """The common workshop, with an agent of the test's own."""
    _common_workshop.memory = _common_workshop.daemon.agent(os.urandom(8).hex())
    return _common_workshop


@pytest.fixture
def own_shop(tmp_path):
    """Starts a workshop with other settings, whose daemon the test may stop or kill."""
    shops = []

    def start(**settings):
        shops.append(Workshop(tmp_path.resolve(), **settings))
        shops[-1].daemon.start()
        return shops[-1]

    yield start
    for each in shops:
        each.daemon.__exit__()


@pytest.fixture
def eventually():
    def wait(holds):
        deadline = time.monotonic() + 20
        while not holds():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


@pytest.fixture
def all_ended():
    """Says whether the processes whose ids a script printed have all ended."""

    def check(printed):
        ids = [int(each) for each in printed.split()]
        assert ids
        if Path("/proc/self").exists():
            return not any(map(_runs, ids))
        listed = subprocess.run(["ps", "-o", "stat=", *map(str, ids)], capture_output=True)
        return all(state.startswith(b"Z") for state in listed.stdout.split())

    return check


def _runs(pid):
    try:
        # In a container nothing may reap an orphan.
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
