"""Runs long Python work in another process, where it cannot hold the loop's GIL."""

import pickle
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple, TypeVar

import trio

from stg_api import InternalError, InvalidArgumentError, OverloadedError, StgError
from stg_engine import Detached

T = TypeVar("T")

MAX_PROCESSES = 2
MAX_WAITING = 64

_WORKER = (sys.executable, "-P", "-m", __name__)  # -P: nothing is imported from the directory.


class Caps(NamedTuple):
    memory_bytes: int
    cpu_s: int


async def run(work: Detached[T], processes: trio.CapacityLimiter, caps: Caps | None = None) -> T:
    """Returns the work's result. Cancelling ends the process."""
    if processes.statistics().tasks_waiting >= MAX_WAITING:
        raise OverloadedError(f"{MAX_WAITING} calls already wait for a worker process")
    async with processes:
        # Its standard error is dropped, because a traceback may quote a memory. In its own
        # session, Ctrl-C does not end it before the daemon has answered the calls that it took.
        ended = await trio.run_process(
            [*_WORKER, *map(str, caps or ())],
            stdin=pickle.dumps(work),
            capture_stdout=True,
            stderr=subprocess.DEVNULL,
            check=False,
            start_new_session=True,
        )
    if caps and -ended.returncode in (signal.SIGXCPU, signal.SIGABRT):  # Rust aborts for memory.
        raise InvalidArgumentError(
            f"it takes more than the limit of {caps.memory_bytes >> 20:,} MiB of memory or "
            f"{caps.cpu_s:,} s of processor time: split it"
        )
    if ended.returncode:
        raise InternalError(f"the call's worker process ended with status {ended.returncode}")
    result: T | StgError = pickle.loads(ended.stdout)
    if isinstance(result, StgError):
        raise result
    return result


def _work(caps: list[int]) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A dump would hold memories.
    for kind, cap in zip((resource.RLIMIT_DATA, resource.RLIMIT_CPU), caps, strict=False):
        with suppress(ValueError):  # The hard limit is lower already.
            resource.setrlimit(kind, (cap, resource.getrlimit(kind)[1]))
    try:
        result = pickle.load(sys.stdin.buffer)()
    except StgError as error:
        result = error
    except MemoryError:
        signal.raise_signal(signal.SIGABRT)
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _work(list(map(int, sys.argv[1:])))
