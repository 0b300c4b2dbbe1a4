"""A script's processes, from their start to their certain end."""

import marshal
import os
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import TypeAlias

import trio

from stg_api import v1
from stg_daemon._mailbox import Signal
from stg_daemon._skills._checks import Command, Refusal

_GRACE_S = 1.0  # From SIGTERM, or from the script's own exit, to SIGKILL for its group.
_CLEARING_S = 5.0  # For the keeper to end what left the group. Some processes cannot be killed.
_PART_BYTES = 1 << 20  # Well under the 4 MiB that clients accept by default.

# Isolated, since it runs in the caller's directory.
_KEEPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("_keeper.py")))
_FINDS_PYTHON = ("LD_LIBRARY_PATH",)

Write: TypeAlias = Callable[[bytes], Awaitable[None]]


class Output:
    """What a script has written and its caller has yet to get. The script never waits for them."""

    def __init__(self, cap_bytes: int) -> None:
        self.cap_bytes = cap_bytes
        self.counts = {"stdout": 0, "stderr": 0}
        self.truncated = False
        self._unsent = {"stdout": bytearray(), "stderr": bytearray()}
        self._changed = Signal()
        self._closed = False

    def add(self, stream: str, data: bytes) -> None:
        room = self.cap_bytes - sum(self.counts.values())
        self.truncated |= len(data) > room
        self.counts[stream] += min(len(data), room)
        self._unsent[stream] += data[:room]
        self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    async def take(self) -> list[v1.SkillServiceRunResponse]:
        """Waits for more. Returns nothing once it is closed and all was taken."""
        while not (any(self._unsent.values()) or self._closed):
            await self._changed.wait()
        parts = []
        for stream, unsent in self._unsent.items():
            if unsent:
                parts.append(v1.SkillServiceRunResponse())
                setattr(parts[-1], stream, bytes(unsent[:_PART_BYTES]))
                del unsent[:_PART_BYTES]
        return parts


async def execute(
    command: Command,
    pass_input: Callable[[Write], Awaitable[None]],
    output: Output,
    run: v1.SkillRun,
) -> None:
    """Runs a command and fills in how `run` ended, or raises `Refusal` if it cannot start.

    However this ends, even by being cancelled, no process that it started is left.
    """
    await trio.lowlevel.checkpoint_if_cancelled()
    async with AsyncExitStack() as stack:
        try:
            process = await stack.enter_async_context(_started(command))
        except OSError as error:
            raise Refusal(f"it could not be started: {error.strerror}") from None
        started_at = trio.current_time()
        try:
            timed_out = await _attend(process, command.timeout_s, pass_input, output)
        finally:
            run.elapsed_s = trio.current_time() - started_at
            run.stdout_bytes, run.stderr_bytes = output.counts.values()
            if (status := process.returncode) is not None:
                run.exit_code = status
    if timed_out:
        run.outcome = v1.SKILL_OUTCOME_TIMED_OUT
        run.error = f"it was ended at its timeout of {command.timeout_s:g} s"
    elif output.truncated:
        run.outcome = v1.SKILL_OUTCOME_TRUNCATED
        run.error = f"it wrote more than skill.output_cap_bytes ({output.cap_bytes:,})"
    elif run.exit_code:
        run.outcome = v1.SKILL_OUTCOME_FAILED
        how = "exited with status" if run.exit_code > 0 else "was ended by signal"
        run.error = f"it {how} {abs(run.exit_code)}"
    else:
        run.outcome = v1.SKILL_OUTCOME_SUCCEEDED


class _Script:
    """A running script. Its parent is the keeper, which has its pipes and reports its end."""

    def __init__(self, keeper: trio.Process, line: trio.socket.SocketType) -> None:
        self.stdin, self.stdout, self.stderr = keeper.stdin, keeper.stdout, keeper.stderr
        self.pid = 0
        self.returncode: int | None = None
        self._line = trio.SocketStream(line)
        self._heard = bytearray()

    async def start(self, command: Command) -> None:
        arguments = [bytes(command.interpreter), bytes(command.script), *command.arguments]
        with suppress(trio.BrokenResourceError):
            await self._line.send_all(marshal.dumps((arguments, command.environment)))
        answer = await self._hear()
        if answer is None or answer < 0:
            raise OSError(0, os.strerror(-answer) if answer else "its keeper failed")
        self.pid = answer

    async def wait(self) -> None:
        if self.returncode is None:
            status = await self._hear()
            # With its keeper gone, the script is killed next.
            self.returncode = -signal.SIGKILL if status is None else status

    async def _hear(self) -> int | None:
        with suppress(trio.BrokenResourceError):
            while b"\n" not in self._heard and (data := await self._line.receive_some()):
                self._heard += data
        number, ended, self._heard = self._heard.partition(b"\n")
        return int(number) if ended else None


@asynccontextmanager
async def _started(command: Command) -> AsyncIterator[_Script]:
    stack = AsyncExitStack()
    try:
        with trio.CancelScope(shield=True):  # Or a process might be left that nothing knows of.
            directory = command.directory or await _empty_folder(stack)
            ours, theirs = trio.socket.socketpair()
            stack.enter_context(ours)
            with theirs:
                os.set_blocking(theirs.fileno(), True)
                keeper = await trio.lowlevel.open_process(
                    [*_KEEPER, str(theirs.fileno())],
                    stdin=PIPE,
                    stdout=PIPE,
                    stderr=PIPE,
                    pass_fds=[theirs.fileno()],
                    cwd=directory,
                    env={name: os.environ[name] for name in _FINDS_PYTHON if name in os.environ},
                    start_new_session=True,
                )
            stack.push_async_callback(_release, keeper, ours)
            script = _Script(keeper, ours)
            await script.start(command)
        yield script
    finally:
        with trio.CancelScope(shield=True):
            await stack.aclose()


async def _empty_folder(stack: AsyncExitStack) -> str:
    folder = tempfile.TemporaryDirectory(prefix="stg-skill-", ignore_cleanup_errors=True)
    stack.push_async_callback(trio.to_thread.run_sync, folder.cleanup)
    return folder.name


async def _release(keeper: trio.Process, line: trio.socket.SocketType) -> None:
    line.close()
    with trio.move_on_after(_CLEARING_S):
        await keeper.wait()
    keeper.kill()
    await keeper.wait()
    for pipe in filter(None, (keeper.stdin, keeper.stdout, keeper.stderr)):
        await pipe.aclose()


async def _attend(
    process: _Script,
    timeout_s: float,
    pass_input: Callable[[Write], Awaitable[None]],
    output: Output,
) -> bool:
    """Carries input and output until the group has ended. Returns whether it timed out."""
    allowed = trio.move_on_after(timeout_s)
    closed = {"stdout": trio.Event(), "stderr": trio.Event()}

    async def feed() -> None:
        assert process.stdin is not None
        with suppress(trio.BrokenResourceError):  # A script need not read its input.
            await pass_input(process.stdin.send_all)
        await process.stdin.aclose()

    async def collect(stream: str) -> None:
        try:
            async for data in getattr(process, stream):
                output.add(stream, data)
                if output.truncated:
                    allowed.cancel()
                    break
        finally:
            closed[stream].set()

    async def settle() -> None:
        with trio.move_on_after(_GRACE_S, shield=True):
            await process.wait()
            for event in closed.values():
                await event.wait()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(feed)
        for stream in closed:
            nursery.start_soon(collect, stream)
        try:
            with allowed:
                await process.wait()
            timed_out = allowed.cancelled_caught and not output.truncated
        finally:
            if process.returncode is None:
                _signal_group(process, signal.SIGTERM)
            await settle()
            _signal_group(process, signal.SIGKILL)
            await settle()
        nursery.cancel_scope.cancel()
    return timed_out


def _signal_group(leader: _Script, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
        os.killpg(leader.pid, number)
