"""Daemons that start in a moment, as forks of one process that has imported everything.

Each knows a format 2, reached by a slow migration. Run as a module, this is that process.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from pathlib import Path

from faults.disk import Disk
from stg_client import Client
from stg_engine import _format

PATIENCE_S = 120
# Between its statements the records are gone, and it cannot run twice.
FORMAT_2 = (
    *_format.MIGRATIONS,
    """
    CREATE TABLE moved AS SELECT * FROM records;
    DELETE FROM records;
    CREATE TABLE migrated AS SELECT count(*) AS pairs FROM moved a, moved b WHERE a.key < b.key;
    INSERT INTO records SELECT * FROM moved;
    DROP TABLE moved;
    """,
)


class Forks:
    def __init__(self):
        env = {key: value for key, value in os.environ.items() if not key.startswith("STG_")}
        self._parent = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parent.parent,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, *order):
        print(json.dumps(order), file=self._parent.stdin, flush=True)
        return int(self._parent.stdout.readline())

    def close(self):
        self._parent.communicate()


class Machine:
    """A disk, a home on it, and at times a daemon. `bug` is code that each daemon runs first."""

    def __init__(self, forks, folder, bug=""):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.disk = Disk(folder / "disk", folder / "notes")
        self.home = self.disk.root / "home"
        self.client = self.pid = None
        self._forks, self._bug = forks, bug
        self.disk.reset()

    def start(self, disk="tracked"):
        """`disk` is "tracked", "faulty" for one whose power is never cut, or "real"."""
        self.disk.plan()
        self.pid = self._forks.ask("start", str(self.folder), disk, self._bug)
        self.client = Client(home=self.home)
        wait_for(lambda: self.client.is_serving() or self._fail_if_ended())
        return self

    def _fail_if_ended(self):
        assert not self._forks.ask("has ended"), self.log()

    def kill(self):
        if self.pid is not None:
            assert self._forks.ask("kill") == -signal.SIGKILL, self.log()
            self.pid = None
            self.client.close()  # Or its calls would wait for the next daemon.

    def log(self):
        return (self.folder / "log").read_text()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def _serve(folder, kind, bug):
    from stg_daemon._command import serve

    log = os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    disk = Disk(folder / "disk", folder / "notes")
    os.environ["STG_HOME"] = str(disk.root / "home")
    _format.MIGRATIONS = FORMAT_2
    exec(bug, {})
    with nullcontext() if kind == "real" else disk.attached(tracks=kind == "tracked"):
        serve([])


def _take_orders():
    import stg_daemon._bridge
    import stg_daemon._server  # noqa: F401

    pid = None
    for order, *details in map(json.loads, sys.stdin):
        if order == "start":
            if not (answer := (pid := os.fork())):
                _serve(Path(details[0]), *details[1:])
        elif order == "kill":
            os.kill(pid, signal.SIGKILL)
            answer, pid = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), None
        else:
            answer = int(bool(os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)))
        print(answer, flush=True)
    if pid is not None:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


if __name__ == "__main__":
    _take_orders()
