"""A program that starts a script, and ends all that it left once the daemon hangs up.

So nothing outlives a run, even if the daemon is killed. Its argument is the descriptor of a socket,
from which it reads the command. It answers with lines: the script's process id, or minus the
number of the error that kept it from starting; and later its exit status.

It imports little, since each run waits for it.
"""

import marshal
import os
import signal
import sys
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def _adopt_orphans() -> None:
    """Makes Linux give us each descendant whose parent ends, whatever its session."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _kill_children() -> None:
    """Only we can reap a child, so its id cannot have passed to another process."""
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:  # noqa: PTH123
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                os.kill(int(name), signal.SIGKILL)


def _keep(daemon: int) -> None:
    def tell(number: int) -> None:
        with suppress(OSError):
            os.write(daemon, b"%d\n" % number)

    def reap(*_: object) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == script:
                    tell(os.waitstatus_to_exitcode(ended[1]))

    os.set_inheritable(daemon, False)
    with open(daemon, "rb", closefd=False) as orders:
        arguments, environment = marshal.load(orders)
    _adopt_orphans()
    try:
        ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
        script = os.posix_spawn(
            arguments[0], arguments, environment, setsid=True, setsigdef=ignored_by_python
        )
    except OSError as error:
        return tell(-(error.errno or 1))
    tell(script)
    os.closerange(0, 3)  # Or the daemon would not see the script close its own.
    signal.signal(signal.SIGCHLD, reap)
    reap()
    with suppress(OSError):
        os.read(daemon, 1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with suppress(OSError):
        os.killpg(script, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:  # Each that ends leaves its own children to us.
            if not os.waitpid(-1, os.WNOHANG)[0]:
                with suppress(FileNotFoundError):
                    _kill_children()
                os.wait()


if __name__ == "__main__":
    _keep(int(sys.argv[1]))
