"""A disk that fills up or fails, through a SQLite VFS."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import apsw
import pytest

from stg_api import DamagedStoreError, StorageError, items
from stg_engine import STGEngine


class Disk(apsw.VFS):
    """The default VFS while it exists. The operation named in `fault` raises `error`."""

    fault = error = None

    def __init__(self):
        super().__init__("faulty", apsw.vfs_names()[0], makedefault=True)

    def xOpen(self, name, flags):
        return File(self, name, flags)

    def check(self, operation):
        if self.fault == operation:
            raise self.error


class File(apsw.VFSFile):
    def __init__(self, disk, name, flags):
        self.disk = disk
        super().__init__("unix", name, flags)

    def xWrite(self, data, offset):
        self.disk.check("write")
        super().xWrite(data, offset)

    def xSync(self, flags):
        self.disk.check("sync")
        super().xSync(flags)

    def xTruncate(self, size):
        self.disk.check("truncate")
        super().xTruncate(size)


@pytest.fixture
def disk():
    previous = apsw.vfs_names()[0]
    disk = Disk()
    yield disk
    apsw.set_default_vfs(previous)
    disk.unregister()


def texts(engine):
    return [memory.text for memory in engine.dump()]


@pytest.mark.parametrize(
    ("fault", "error"), [("write", apsw.FullError), ("write", apsw.IOError), ("sync", apsw.IOError)]
)
def test_a_failed_commit_is_an_error_shows_nothing_and_service_resumes(
    disk, tmp_path, fault, error
):
    with STGEngine.open(tmp_path / "m.stg") as engine:
        engine.remember("kept")
        disk.fault, disk.error = fault, error("the disk says no")
        with pytest.raises(StorageError, match="the disk says no"):
            engine.remember("lost")
        assert texts(engine) == ["kept"]
        assert [memory.text for memory in engine.recall("kept lost").memories] == ["kept"]
        disk.fault = None
        engine.remember("added")
    assert texts(STGEngine.load(tmp_path / "m.stg")) == ["kept", "added"]


def test_an_erasure_that_could_not_clear_the_wal_is_finished_by_a_retry(disk, tmp_path):
    with STGEngine.open(tmp_path / "m.stg") as engine:
        secret = engine.remember("zqxmarker")
        disk.fault, disk.error = "truncate", apsw.IOError("the disk says no")
        with pytest.raises(StorageError):
            engine.forget(secret)
        disk.fault = None
        engine.forget(secret)
        assert not any(b"zqxmarker" in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("PRAGMA user_version = 99", "format version 99"),
        ("UPDATE records SET value = x'0a05ffff' WHERE key > 0", "damaged"),
        ("DELETE FROM records WHERE key >> 56 = 1", "concept is missing"),
    ],
)
def test_a_newer_or_damaged_file_is_refused_and_keeps_its_rows(tmp_path, change, cause):
    engine, path = STGEngine(), tmp_path / "m.stg"
    engine.add_edge("A", "B")
    engine.save(path)
    db = apsw.Connection(str(path))
    db.execute(change)
    rows = db.execute("SELECT * FROM records").fetchall()
    for use in (STGEngine.load, STGEngine.open):
        with pytest.raises(DamagedStoreError, match=cause):
            use(path)
    assert db.execute("SELECT * FROM records").fetchall() == rows


def test_an_erasure_is_finished_before_its_retry_gets_the_stored_reply(disk, tmp_path):
    with STGEngine.open(tmp_path / "m.stg") as engine:
        engine.remember("zqxmarker", key="secret")
        disk.fault, disk.error = "truncate", apsw.IOError("the disk says no")
        new = [items.episode("new", key="secret", replace=True)]
        for _ in range(2):
            with pytest.raises(StorageError):
                engine.write(new, request_id="1")
        disk.fault = None
        engine.write(new, request_id="1")
        assert not any(b"zqxmarker" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_reader_in_another_connection_delays_no_write(tmp_path):
    with STGEngine.open(tmp_path / "m.stg") as engine:
        engine.remember("one")
        with closing(apsw.Connection(str(tmp_path / "m.stg"))) as reader, reader:
            reader.execute("SELECT count(*) FROM records").fetchall()
            with STGEngine.open(tmp_path / "m.stg") as second:
                second.remember("two")
                second.remember("three")
    assert texts(STGEngine.load(tmp_path / "m.stg")) == ["one", "two", "three"]


@pytest.mark.parametrize("name", [":memory:", "file:m?mode=ro", "100% #", os.fsdecode(b"\xe9.stg")])
def test_a_name_means_nothing_special(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with STGEngine.open(name) as engine:
        engine.remember("kept")
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert texts(STGEngine.load(name)) == ["kept"]


def test_engines_that_create_or_open_one_file_at_once_lose_no_write(tmp_path):
    def write(path, text):
        with STGEngine.open(path) as engine:
            engine.remember(text)

    with ThreadPoolExecutor(2) as pool:
        for number in range(20):
            for pair in ("ab", "cd"):
                list(pool.map(partial(write, path := tmp_path / f"{number}.stg"), pair))
            assert sorted(texts(STGEngine.load(path))) == list("abcd")


def test_a_program_that_never_closes_leaves_a_file_that_needs_no_wal(tmp_path):
    program = "import stg_engine; it = stg_engine.STGEngine.open('m.stg'); it.remember('kept')"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["m.stg"]
    assert texts(STGEngine.load(tmp_path / "m.stg")) == ["kept"]


def test_a_file_of_no_bytes_is_not_opened_but_may_be_saved_to(tmp_path):
    (path := tmp_path / "m.stg").touch()
    with pytest.raises(DamagedStoreError, match="is empty"):
        STGEngine.open(path)
    (engine := STGEngine()).remember("kept")
    engine.save(path)
    assert texts(STGEngine.load(path)) == ["kept"]
