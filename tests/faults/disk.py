"""A disk that fails on cue and knows what was synced: a SQLite VFS, and hooks on `os`.

Its notes are files, so that a test can direct it in a daemon and cut the power after a kill.
"""

import errno
import json
import os
import shutil
import signal
import stat
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import apsw

SECTOR_BYTES = 512
FAILING = {
    "full": {"grow"},
    "write": {"grow", "write", "truncate"},
    "sync": {"sync"},
    "dead": {"grow", "write", "truncate", "sync", "rename", "remove"},
}
"""The operations that each lasting fault fails. "once" fails any one, and "kill" is SIGKILL."""

_HOOKED = dict(fsync="sync", replace="rename", link="rename", unlink="remove", rmdir="remove")  # noqa: C408
_replace, _link = os.replace, os.link


class Disk:
    """All that is under `root`."""

    def __init__(self, root, notes):
        self.root, self.notes = root, notes
        self._lock = threading.RLock()
        self._plan_text, self._plan, self._left, self._listings = None, None, 0, {}
        self._tracks = False

    def plan(self, fault=None, after=0, where=""):
        """Begins a fault once `after` operations on paths that hold `where` have gone through."""
        (self.notes / "struck").unlink(missing_ok=True)
        # As a link's target, it is read in one system call.
        (self.notes / "new").symlink_to(json.dumps([fault, after, where, os.urandom(4).hex()]))
        _replace(self.notes / "new", self.notes / "plan")

    def struck(self):
        """Returns the operation at which the fault began, if it has."""
        with suppress(FileNotFoundError):
            return (self.notes / "struck").read_text()

    def reset(self):
        """Takes all that is there now for synced."""
        shutil.rmtree(self.notes, ignore_errors=True)
        self.notes.mkdir()
        self.root.mkdir(exist_ok=True)
        self.plan()
        self._listings = {}
        self._observe()
        for path in (self.root, *self.root.rglob("*")):
            if path.is_dir() or path.is_file():
                self._synced(path)

    def put(self, source, path):
        """Copies a file onto the disk, all at once and durably."""
        shutil.copy(source, new := self.notes / "put")
        self._note(f"{new.stat().st_ino}.synced", new.read_bytes())
        _replace(new, path)
        self._listings = {}
        self._observe()
        self._synced(path.parent)

    def cut_power(self, chance=None):
        """Drops all that was not synced. With `chance`, each sector and name may survive."""
        durable, pending = {}, {}
        for line in (self.notes / "names").read_text().split("\n")[:-1]:
            folder, listing = json.loads(line)
            if listing is not None:
                pending.setdefault(folder, []).append(listing)
            elif pending.get(folder):
                durable[folder] = pending.pop(folder)[-1]

        def rebuild(folder):
            folder.mkdir(0o700)
            before = durable.get(str(folder), {})
            names = dict(before)
            for listing in pending.get(str(folder), ()):
                if chance and chance.random() < 0.5:
                    changed = {it for it in before | listing if before.get(it) != listing.get(it)}
                    names |= {name: listing.get(name) for name in changed}
                before = listing
            for name, node in sorted(names.items()):
                if node == "folder":
                    rebuild(folder / name)
                elif node is not None:
                    (folder / name).write_bytes(self._surviving(node, chance))

        shutil.rmtree(self.root)
        rebuild(self.root)
        self.reset()

    def _surviving(self, node, chance):
        synced = self.notes / f"{node}.synced"
        old, new = synced.read_bytes() if synced.exists() else b"", self.notes / f"{node}.live"
        if chance is None or (new := new.read_bytes()) == old:
            return old
        size, share = len(chance.choice([old, new])), chance.choice([0.1, 0.5, 0.95])
        old = old.ljust(size, b"\0")
        new += old[len(new) :]
        sectors = (slice(at, at + SECTOR_BYTES) for at in range(0, size, SECTOR_BYTES))
        return b"".join((new if chance.random() < share else old)[it] for it in sectors)[:size]

    @contextmanager
    def attached(self, *, tracks):
        """Puts this process on the disk. Only if it `tracks` can the power be cut."""
        self._tracks = tracks
        real = {name: getattr(os, name) for name in _HOOKED}

        def hook(name, operation):
            def hooked(target, *arguments, **options):
                path = Path(f"/proc/self/fd/{target}").readlink() if name == "fsync" else target
                with self.operation(operation, path, OSError(errno.EIO, "the disk says no")):
                    real[name](target, *arguments, **options)

            setattr(os, name, hooked)

        previous, vfs = apsw.vfs_names()[0], _Vfs(self)
        for name, operation in _HOOKED.items():
            hook(name, operation)
        try:
            yield self
        finally:
            vars(os).update(real)
            apsw.set_default_vfs(previous)
            vfs.unregister()

    @contextmanager
    def operation(self, name, path, error):
        with self._lock:
            if self._tracks:
                self._observe()
            if self._fails(name, str(path)):
                raise _error(apsw.SQLITE_FULL) if self._plan[0] == "full" else error
            yield
            if self._tracks:
                self._observe()
                if name == "sync":
                    self._synced(Path(path))

    def _fails(self, name, path):
        if (text := os.readlink(f"{self.notes}/plan")) != self._plan_text:  # noqa: PTH115 (slow)
            self._plan_text, self._plan = text, json.loads(text)
            self._left = self._plan[1]
        fault, _, where, _ = self._plan
        if fault is None or where not in path:
            return False
        if self._left >= 0 and name in FAILING.get(fault, [name]):
            self._left -= 1
            if self._left < 0:
                self._note("struck", f"{name} {Path(path).name}".encode())
                if fault == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                return True
        return self._left < 0 and name in FAILING.get(fault, ())

    def _observe(self):
        """Notes each folder's names as they change. A link keeps each file that has had one."""
        for folder, folders, files in os.walk(self.root):
            listing = dict.fromkeys(folders, "folder")
            for name in files:
                with suppress(FileNotFoundError):
                    found = os.lstat(path := f"{folder}/{name}")
                    if stat.S_ISREG(found.st_mode):
                        node = found.st_ino
                        if node != self._listings.get(folder, {}).get(name):
                            with suppress(FileExistsError):
                                _link(path, self.notes / f"{node}.live")
                        listing[name] = node
            if listing != self._listings.get(folder):
                self._listings[folder] = listing
                self._log(folder, listing)

    def _synced(self, path):
        if path.is_dir():
            self._log(str(path), None)
        else:
            self._note(f"{path.stat().st_ino}.synced", path.read_bytes())

    def synced_folder_of(self, path):
        if self._tracks:
            with self._lock:
                self._synced(Path(path).parent)

    def _log(self, folder, listing):
        with (self.notes / "names").open("a") as file:
            file.write(json.dumps([folder, listing]) + "\n")

    def _note(self, name, data):
        partial = self.notes / f"{name}.partial"
        partial.write_bytes(data)
        _replace(partial, self.notes / name)


def _error(code):
    error = apsw.exception_for(code)
    error.args = ("the disk says no",)
    return error


class _Vfs(apsw.VFS):
    def __init__(self, disk):
        self.disk = disk
        super().__init__("faulty", "unix", makedefault=True)

    def xOpen(self, name, flags):
        return _File(self.disk, name, flags)

    def xDelete(self, name, sync_folder):
        with self.disk.operation("remove", name, _error(apsw.SQLITE_IOERR_DELETE)):
            super().xDelete(name, False)
        if sync_folder:
            self.disk.synced_folder_of(name)


class _File(apsw.VFSFile):
    def __init__(self, disk, name, flags):
        self.disk = disk
        self.path = name.filename() if isinstance(name, apsw.URIFilename) else name
        # SQLite syncs the folder along with the first sync of a log, and of no other file.
        self.syncs_folder = flags[0] & (apsw.SQLITE_OPEN_WAL | apsw.SQLITE_OPEN_MAIN_JOURNAL)
        super().__init__("unix", name, flags)

    def xWrite(self, data, offset):
        name = "grow" if offset + len(data) > self.xFileSize() else "write"
        with self.disk.operation(name, self.path, _error(apsw.SQLITE_IOERR_WRITE)):
            super().xWrite(data, offset)

    def xTruncate(self, size):
        with self.disk.operation("truncate", self.path, _error(apsw.SQLITE_IOERR_TRUNCATE)):
            super().xTruncate(size)

    def xSync(self, flags):
        with self.disk.operation("sync", self.path, _error(apsw.SQLITE_IOERR_FSYNC)):
            super().xSync(flags)
        if self.syncs_folder:
            self.syncs_folder = False
            self.disk.synced_folder_of(self.path)
