"""The processes that are measured: subjects in their environments, and daemons."""

import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import psutil

from stg_client import Client

ROOT = Path(__file__).parents[2]
STG = Path(sys.executable).with_name("stg")
_DISTRIBUTIONS = {
    "stg_engine_peer": "stg-engine",
    "igraph_peer": "igraph",
    "tantivy_peer": "tantivy",
    "fts5_peer": "apsw",
    "plot": "matplotlib",
}
"""What each subject with an environment of its own needs. The others run in ours."""

_CONSTRAINTS = Path(__file__).with_name("constraints.txt")
_START_TIMEOUT_S = 60
_START_POLL_S = 0.005


class BenchError(Exception):
    """The work was not done as stated, so there is no figure."""


def check(condition: bool, problem: str) -> None:
    if not condition:
        raise BenchError(problem)


def environment(home: Path) -> dict[str, str]:
    """Returns ours without what would change a default or point at the user's own daemon."""
    kept = {
        key: value for key, value in os.environ.items() if not key.startswith(("STG_", "PYTHON"))
    }
    return kept | {"STG_HOME": str(home)}


def timed_command(command: Sequence[str | Path], home: Path) -> tuple[float, str]:
    """Returns the seconds that a whole process took, and what it printed."""
    variables = environment(home)
    start = time.perf_counter()
    done = subprocess.run(
        command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    check(done.returncode == 0, f"{command} failed: {done.stderr}")
    return seconds, done.stdout


@cache
def python_of(subject: str) -> Path:
    """Returns the interpreter for a subject, installing a peer's environment if need be."""
    if subject not in _DISTRIBUTIONS:
        return Path(sys.executable)
    uv, folder = STG.with_name("uv"), ROOT / ".venv-peers" / _DISTRIBUTIONS[subject]
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = ["pip", "install", "--quiet", "--compile-bytecode", _DISTRIBUTIONS[subject]]
    subprocess.run([uv, *install, "--python", python, "--constraint", _CONSTRAINTS], check=True)
    return python


class Process:
    """A child that ends with the `with` block. All are measured from outside, in one way."""

    _child: subprocess.Popen[bytes]

    def resident_bytes(self) -> int:
        return int(psutil.Process(self._child.pid).memory_info().rss)

    def cpu_s(self) -> float:
        """User and system time, over all its threads."""
        times = psutil.Process(self._child.pid).cpu_times()
        return float(times.user + times.system)

    def kill(self) -> None:
        with self._child:
            self._child.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()


class Worker(Process):
    """A fresh process that hosts a module of `subjects`, with its imports done."""

    def __init__(self, subject: str, home: Path) -> None:
        self._subject = subject
        self._child = subprocess.Popen(
            [python_of(subject), "-m", "benchmarks.speed.subjects", subject],
            cwd=ROOT,
            env=environment(home) | {"HOME": str(home)},  # A peer may keep files there.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._reply("its imports")

    def timed(self, method: str, *arguments: object) -> tuple[float, Any]:
        """Returns the seconds that a method took, and its result."""
        seconds, result = self._order("once", method, arguments)
        return seconds, result

    def call(self, method: str, *arguments: object) -> Any:
        return self.timed(method, *arguments)[1]

    def ask(self, method: str, queries: list[Any], cap_s: float) -> list[float]:
        """Returns the seconds of each query that was answered within `cap_s` in all."""
        return list(self._order("each", method, (queries, cap_s)))

    def answers(self, method: str, queries: list[Any]) -> list[tuple[float, Any]]:
        """Returns the seconds and the answer of each query."""
        return list(self._order("every", method, (queries,)))

    def _order(self, timer: str, method: str, arguments: tuple[object, ...]) -> Any:
        assert self._child.stdin
        pickle.dump((timer, method, arguments), self._child.stdin)
        self._child.stdin.flush()
        return self._reply(method)

    def _reply(self, work: str) -> Any:
        assert self._child.stdout
        try:
            return pickle.load(self._child.stdout)
        except EOFError:
            raise BenchError(f"{self._subject} failed in {work}; its error is above") from None


class Talker(Process):
    """A program that answers each line of JSON with one."""

    def __init__(self, command: list[str | Path], home: Path) -> None:
        self._child = subprocess.Popen(
            command, env=environment(home), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def tell(self, **fields: object) -> None:
        assert self._child.stdin
        self._child.stdin.write(json.dumps(fields).encode() + b"\n")
        self._child.stdin.flush()

    def order(self, **fields: object) -> Any:
        assert self._child.stdout
        self.tell(**fields)
        line = self._child.stdout.readline()
        check(bool(line), f"{self._child.args!r} failed; its error is above")
        return json.loads(line)


class Daemon(Process):
    """`stg serve` with default settings, ready when this returns."""

    def __init__(self, home: Path, open_files: int | None = None) -> None:
        self.home = home
        self._command = [str(STG), "serve"]
        if open_files:  # The hard limit too, or the daemon would raise it.
            self._command[:0] = ["sh", "-c", f'ulimit -n {open_files} && exec "$@"', "sh"]
        self.client = Client(home=home)
        self.start()

    def start(self) -> float:
        """Returns the seconds until it passed a health check."""
        log = self.home.with_suffix(".log")
        start = time.perf_counter()
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                self._command, env=environment(self.home), stdout=output, stderr=output
            )
        while not self.client.is_serving():
            if self._child.poll() is not None or time.perf_counter() - start > _START_TIMEOUT_S:
                self.kill()
                raise BenchError(f"the daemon did not start:\n{log.read_text()}")
            time.sleep(_START_POLL_S)
        return time.perf_counter() - start

    def restart(self) -> float:
        """Stops it cleanly, and returns the seconds that it took to be ready again."""
        self._child.terminate()
        check(self._child.wait(_START_TIMEOUT_S) == 0, "the daemon did not stop cleanly")
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.client.close()
        self.kill()
