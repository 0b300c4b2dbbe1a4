"""A script's process group, from its start to its certain end."""

import os
import signal
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE
from typing import TypeAlias

import trio

from stg_api import v1
from stg_daemon._mailbox import Signal
from stg_daemon._skills._checks import Command, Refusal

_GRACE_S = 1.0  # From SIGTERM, or from the script's own exit, to SIGKILL for its group.
_PART_BYTES = 1 << 20  # Well under the 4 MiB that clients accept by default.

# A daemon that is killed enforces no timeout. But the pipe to this process then closes, and it
# ends the group whose number it was told. It is given nothing else.
_WATCHER = ("/bin/sh", "-c", 'read -r group && { read -r _; kill -s KILL -- "-$group"; }')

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

    However this ends, even by being cancelled, no process of the group is left.
    """
    await trio.lowlevel.checkpoint_if_cancelled()
    async with AsyncExitStack() as stack:
        try:
            process = await stack.enter_async_context(_started(command))
        except OSError as error:
            raise Refusal(f"it could not be started: {error.strerror}") from None
        except ValueError:
            raise Refusal("a variable holds a NUL byte, which no program can be given") from None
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


@asynccontextmanager
async def _started(command: Command) -> AsyncIterator[trio.Process]:
    stack = AsyncExitStack()
    try:
        with trio.CancelScope(shield=True):  # Or a process might be left that nothing knows of.
            directory = command.directory or await _empty_folder(stack)
            watcher = await trio.lowlevel.open_process(
                _WATCHER, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env={}, start_new_session=True
            )
            stack.push_async_callback(_release, watcher)
            process = await trio.lowlevel.open_process(
                [command.interpreter, command.script, *command.arguments],
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                cwd=directory,
                env=command.environment,
                start_new_session=True,
            )
            stack.push_async_callback(_release, process)
            assert watcher.stdin is not None
            with suppress(trio.BrokenResourceError):
                await watcher.stdin.send_all(b"%d\n" % process.pid)
        yield process
    finally:
        with trio.CancelScope(shield=True):
            await stack.aclose()


async def _empty_folder(stack: AsyncExitStack) -> str:
    folder = tempfile.TemporaryDirectory(prefix="stg-skill-", ignore_cleanup_errors=True)
    stack.push_async_callback(trio.to_thread.run_sync, folder.cleanup)
    return folder.name


async def _release(process: trio.Process) -> None:
    with suppress(PermissionError):
        process.kill()
    with trio.move_on_after(_GRACE_S):
        await process.wait()
    for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
        await pipe.aclose()


async def _attend(
    process: trio.Process,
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


def _signal_group(leader: trio.Process, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
        os.killpg(leader.pid, number)
