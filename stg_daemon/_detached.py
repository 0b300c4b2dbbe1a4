"""Runs long Python work in another process, where it cannot hold the loop's GIL."""

import pickle
import subprocess
import sys
from typing import TypeVar

import trio

from stg_api import InternalError, StgError
from stg_engine import Detached

T = TypeVar("T")

MAX_PROCESSES = 2

_WORKER = (sys.executable, "-P", "-m", __name__)  # -P: nothing is imported from the directory.


async def run(work: Detached[T], processes: trio.CapacityLimiter) -> T:
    """Returns the work's result. Cancelling ends the process."""
    async with processes:
        # Its standard error is dropped, because a traceback may quote a memory.
        ended = await trio.run_process(
            _WORKER,
            stdin=pickle.dumps(work),
            capture_stdout=True,
            stderr=subprocess.DEVNULL,
            check=False,
        )
    if ended.returncode:
        raise InternalError(f"the call's worker process ended with status {ended.returncode}")
    result: T | StgError = pickle.loads(ended.stdout)
    if isinstance(result, StgError):
        raise result
    return result


def _work() -> None:
    try:
        result = pickle.load(sys.stdin.buffer)()
    except StgError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _work()
