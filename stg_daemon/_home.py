"""The folder that one daemon owns while it runs."""

import fcntl
import os
import shutil
import tempfile
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

import trio

from stg_api import FailedPreconditionError, StorageError, wire
from stg_api._files import sync

_SWEEP_AGAIN_S = 0.1


class Home:
    """Where things are under `STG_HOME`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.agents = path / "agents"
        self.tokens = path / "tokens.db"
        self.socket = wire.socket_path(path)
        self.scratch = self.socket.parent / "scratch"
        """For files that need not outlive a call. Emptied at each start."""
        self._litter: set[Path] = set()
        self._sweeping = threading.Lock()
        self._retry: threading.Timer | None = None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Locks the home and makes its folders. The lock ends with the process, however it ends."""
        with ExitStack() as stack:
            with file_errors():
                self.path.mkdir(0o700, parents=True, exist_ok=True)
                # The home itself may be a folder that has other uses, so its mode is left alone.
                for folder in (self.agents, self.socket.parent):
                    folder.mkdir(exist_ok=True)
                    if (owner := folder.stat().st_uid) != os.geteuid():
                        # Root would get in, and leave files that the service cannot open.
                        raise FailedPreconditionError(
                            f"{folder} belongs to user {owner}: run the daemon as that user"
                        )
                    folder.chmod(0o700)
                lock = stack.enter_context(self.socket.with_name("lock").open("a+"))
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    lock.seek(0)
                    raise FailedPreconditionError(
                        f"a daemon is already running on {self.path} "
                        f"(process {lock.read().strip() or 'starting'}); `stg stop` stops it"
                    ) from None
                lock.truncate(0)
                print(os.getpid(), file=lock, flush=True)
                shutil.rmtree(self.scratch, ignore_errors=True)
                self.scratch.mkdir(0o700, exist_ok=True)
                # Whoever made these, or a daemon that was killed, may not have synced them.
                for folder in (self.agents, self.socket.parent, self.path):
                    sync(folder)
                for folder in self.path.resolve().parents:
                    with suppress(OSError):  # It may be closed to us.
                        sync(folder)
            yield

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """A folder for one call. Not even a power cut brings back what it held."""
        with file_errors():
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            try:
                yield folder
            finally:
                self._litter.add(folder)
                self._sweep()

    @asynccontextmanager
    async def scratch_folder_in_task(self) -> AsyncIterator[Path]:
        """The same, with its removal and sync off the loop."""
        stack = ExitStack()
        try:
            with file_errors():
                yield stack.enter_context(self.scratch_folder())
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(stack.close)

    def _sweep(self) -> None:
        """No erasure reaches these files, so a removal that fails is tried until it works."""
        with self._sweeping:
            folders = self._litter.copy()
            try:
                for folder in filter(Path.exists, folders):
                    shutil.rmtree(folder)
                sync(self.scratch)
            except OSError:
                if self._retry is None or self._retry is threading.current_thread():
                    self._retry = threading.Timer(_SWEEP_AGAIN_S, self._sweep)
                    self._retry.daemon = True
                    self._retry.start()
                    return
            else:
                self._litter -= folders
            if self._retry is threading.current_thread():
                self._retry = None


@contextmanager
def file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(str(error)) from error
