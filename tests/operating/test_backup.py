import asyncio
import random
import resource
import sqlite3
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

from command_line import NEWTON
from daemons import DaemonProcess
from stg_api import (
    METHODS,
    CursorExpiredError,
    DamagedStoreError,
    InvalidArgumentError,
    NodeNotFoundError,
    RevisionMismatchError,
    StorageError,
    items,
    v1,
)
from stg_client import AsyncClient
from stg_engine import STGEngine

WRITERS = 32


def texts(memory):
    return [each.text for each in memory.dump()]


def answers(memory):
    questions = ["Newton", "What did writer7 say in round2?", "round1 part0", "Calculus writer30"]
    results = [memory.recall(question, limit=20, learn=False) for question in questions]
    assert all(result.memories for result in results)
    return [[(each.id, each.text, each.score) for each in it.memories] for it in results]


def test_a_backup_under_32_writers_restores_to_one_moment(served, stg, name, tmp_path):
    memory, done, warmed_up = served.agent(name), threading.Event(), threading.Barrier(WRITERS + 1)
    # With no clock and no jobs, answers depend on the writes alone.
    still = {"manual_ticks": True, "gravity_interval_s": 0, "reweight_interval_s": 0}
    memory.configure(**still)
    memory.ingest_stl(NEWTON)
    revisions = {}

    def write(writer):
        for turn in range(10_000):
            said = [f"writer{writer} round{turn} part{part}" for part in range(3)]
            request = v1.WriteRequest(
                items=[items.episode(text, time=1_700_000_000) for text in said]
            )
            revisions[memory.call(request, v1.WriteResponse).revision] = request
            if turn == 3:
                warmed_up.wait(60)
            elif turn > 3 and done.is_set():
                return

    with ThreadPoolExecutor(WRITERS) as pool:
        writers = pool.map(write, range(WRITERS))
        try:
            warmed_up.wait(60)
            acknowledged = max(list(revisions))
            stg("--agent", name, "backup", tmp_path / "busy.stg")
        finally:
            done.set()
        list(writers)
    taken_at = STGEngine.load(tmp_path / "busy.stg").get_stats()["revision"]
    assert acknowledged <= taken_at < max(revisions)

    # What the memory was at that revision, made again without a backup.
    replayed = served.agent(f"{name}-replayed")
    replayed.configure(**still)
    replayed.ingest_stl(NEWTON)
    for revision in sorted(each for each in revisions if each <= taken_at):
        replayed.call(revisions[revision], v1.WriteResponse)
    stg("--agent", name, "restore", tmp_path / "busy.stg")
    assert texts(memory) == texts(replayed)
    assert answers(memory) == answers(replayed)
    rounds = defaultdict(int)
    for text in texts(memory)[4:]:
        rounds[text.rpartition(" ")[0]] += 1
    assert set(rounds.values()) == {3} and len(rounds) >= 4 * WRITERS


def test_a_restore_keeps_what_was_learned(served, name, tmp_path):
    memory, copy = served.agent(name), served.agent(f"{name}-copy")
    memory.configure(manual_ticks=True, gravity_interval_s=0)
    memory.ingest_stl(NEWTON)
    useful = memory.remember("writer7 said round2 was long, and round1 part0 too.")
    memory.reinforce("Newton", useful=[useful])
    memory.run_job("gravity")
    memory.save(tmp_path / "a.stg")
    copy.restore(tmp_path / "a.stg")
    assert answers(copy) == answers(memory)


def test_a_restore_reuses_no_id_revision_or_cursor(served, name, tmp_path):
    memory = served.agent(name)
    kept = memory.add_edge("Ada", "London")
    memory.save(tmp_path / "a.stg")
    changes = memory.watch()
    lost = [memory.add_edge("Bob", "Paris"), memory.remember("zlostmarker")]
    lost.append(memory.get_node("Bob").id)
    cursor, revision = next(changes).cursor, memory.get_stats()["revision"]

    restored = memory.restore(tmp_path / "a.stg")
    assert restored.incarnation != cursor.incarnation and restored.revision > revision
    with pytest.raises(CursorExpiredError):
        list(changes)
    with pytest.raises(CursorExpiredError):
        memory.watch(cursor)
    with pytest.raises(RevisionMismatchError):
        memory.call(v1.WriteRequest(items=[items.episode("x")], if_revision=1), v1.WriteResponse)
    changes = memory.watch()
    new = [memory.add_edge("Cy", "Rome"), memory.remember("New."), memory.get_node("Cy").id]
    assert not set(new) & set(lost)
    assert next(changes).change.items
    assert [each.id for each in memory.dump()] == [kept, *new[:2]]
    with pytest.raises(NodeNotFoundError):
        memory.get_memory(lost[0])
    files = [path for path in served.home.rglob("*") if path.is_file()]
    assert not any(b"zlostmarker" in path.read_bytes() for path in files)
    changes.close()


@pytest.mark.parametrize("remains", [b"", b"Not a database. " * 500])
def test_a_restore_repairs_a_damaged_agent(daemon, tmp_path, remains):
    memory = daemon.agent("ada")
    memory.remember("Kept.")
    memory.save(tmp_path / "a.stg")
    lost = memory.remember("Lost with the file.")
    daemon.stop()
    (daemon.home / "agents" / "ada.stg").write_bytes(remains)
    daemon.start()
    memory.restore(tmp_path / "a.stg")
    assert memory.remember("New.") != lost
    daemon.kill()
    daemon.start()
    assert texts(memory) == ["Kept.", "New."]
    assert memory.recall("new").memories[0].text == "New."


def edited(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


SPOILERS = {
    "empty": lambda path: path.write_bytes(b""),
    "text": lambda path: path.write_text(NEWTON),
    "cut at a page": lambda path: path.write_bytes(path.read_bytes()[:-4096]),
    "cut within a page": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "overwritten": lambda path: path.write_bytes(
        path.read_bytes()[:-8192] + random.Random(0).randbytes(8192)
    ),
    "one letter": lambda path: path.write_bytes(path.read_bytes().replace(b"Note 77", b"Nose 77")),
    "newer": lambda path: edited(path, "PRAGMA user_version = 999"),
    "foreign": lambda path: edited(path, "PRAGMA application_id = 1"),
    "no header": lambda path: edited(path, "DELETE FROM records WHERE key = 0"),
    "no records": lambda path: edited(path, "DELETE FROM records"),
    "bad record": lambda path: edited(path, "UPDATE records SET value = x'ff' WHERE key > 0"),
    "a view": lambda path: edited(
        path, "ALTER TABLE records RENAME TO r; CREATE VIEW records AS SELECT * FROM r"
    ),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_a_bad_backup_leaves_the_memory_as_it_was(served, name, tmp_path, spoil):
    memory, file = served.agent(name), tmp_path / "a.stg"
    memory.write([items.episode(f"Note {n} " + "of some length " * 9) for n in range(300)])
    memory.save(file)
    memory.remember("Written after the backup.")
    before, changes = texts(memory), memory.watch()
    spoil(file)
    for target in (memory, served.agent(f"{name}-new")):
        with pytest.raises(DamagedStoreError, match=r"the backup .* nothing was restored"):
            target.restore(file)
    assert texts(memory) == before
    assert f"{name}-new" not in [each.name for each in served.client.list_agents()]
    assert not list((served.home / "run" / "scratch").iterdir())
    memory.remember("The watch goes on.")
    assert next(changes).change.items[0].memory.text == "The watch goes on."
    changes.close()


def test_an_upload_that_ends_early_restores_nothing(served, name, tmp_path):
    memory = served.agent(name)
    memory.remember("First.")
    memory.save(tmp_path / "a.stg")
    memory.remember("Second.")
    data = (tmp_path / "a.stg").read_bytes()
    token = served.client.create_token("admin", agents=name).secret
    headers = [("authorization", f"Bearer {token}"), ("stg-agent", name)]
    with grpc.insecure_channel(served.address) as channel:
        restore = channel.stream_unary(METHODS[v1.RestoreRequest].path)
        for size in (len(data) + 1, len(data) - 1, 1 << 50):
            request = v1.RestoreRequest(data=data, size_bytes=size).SerializeToString()
            with pytest.raises(grpc.RpcError) as refusal:
                restore(iter([request]), metadata=headers)
            assert refusal.value.code().name == "INVALID_ARGUMENT"
    assert texts(memory) == ["First.", "Second."]


def test_a_restore_that_cannot_be_stored_leaves_the_memory_as_it_was(home, tmp_path):
    large = STGEngine()
    large.write([items.episode(f"{n} " + "." * 3_000) for n in range(400)])
    large.save(tmp_path / "large.stg")
    # Room for the upload, but not for the new file, whose larger pages are not as full.
    edited(tmp_path / "large.stg", "PRAGMA page_size = 512; VACUUM")
    limit = (tmp_path / "large.stg").stat().st_size
    with DaemonProcess(home) as daemon:
        memory = daemon.agent("ada")
        memory.remember("Old.")
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
        with pytest.raises(StorageError, match=r"ada\."):
            memory.restore(tmp_path / "large.stg")
        assert texts(memory) == ["Old."]
        assert not list(home.glob("agents/*.new*"))

        (home / "config.toml").write_text("max_restore_mib = 1")
        daemon.client.reload()
        with pytest.raises(InvalidArgumentError, match="max_restore_mib"):
            memory.restore(tmp_path / "large.stg")


def test_rotation_keeps_the_newest_of_each_agent_and_no_other_file_is_touched(
    stg, home, daemon, tmp_path
):
    folder, names = tmp_path / "backups", ["ada", "ada.2", "é" * 100]
    (folder / "ada").mkdir(parents=True)
    (folder / "ada" / "by-hand.stg").write_text("Mine.")
    made = []
    for turn in range(4):
        for name in names:
            daemon.agent(name).remember(f"Turn {turn}.")
        report = stg("backup", folder, "--all", "--keep", "2", "--json")
        made.append({each["path"] for each in report["backups"]})
    left = {str(path) for path in folder.glob("*/*.stg")}
    assert left == made[2] | made[3] | {str(folder / "ada" / "by-hand.stg")}
    assert len(made[3]) == len(names) + 1

    for name in names:
        daemon.client.delete_agent(name)
    stg("restore", folder, "--agent", "ada")
    assert [each.name for each in daemon.client.list_agents()] == ["ada", "default"]
    stg("restore", folder, "--all")
    assert [len(texts(daemon.agent(name))) for name in names] == [4, 4, 4]
    daemon.agent().remember("The empty default was restored too.")
    assert "no backup" in stg("restore", folder, "--agent", "bob", status=1)


def test_one_damaged_agent_costs_neither_its_old_backups_nor_the_others(
    stg, home, daemon, tmp_path
):
    for name in ("ada", "bob"):
        daemon.agent(name).remember("Here.")
    stg("backup", tmp_path / "b", "--all")
    before = {name: list(tmp_path.glob(f"b/{name}/*.stg")) for name in ("ada", "bob")}
    daemon.stop()
    (home / "agents" / "ada.stg").write_bytes(b"Not a database. " * 500)
    daemon.start()
    assert "1 agent of 3" in stg("backup", tmp_path / "b", "--all", "--keep", "1", status=1)
    assert list(tmp_path.glob("b/ada/*.stg")) == before["ada"]
    assert len(after := list(tmp_path.glob("b/bob/*.stg"))) == 1 and after != before["bob"]


def test_a_backup_stays_out_of_the_home(served, stg):
    assert "inside STG_HOME" in stg("backup", served.home / "copy.stg", status=1)


def test_a_backup_that_the_library_has_changed_still_restores(served, name, tmp_path):
    served.agent(name).remember("From the daemon.")
    served.agent(name).save(tmp_path / "a.stg")
    with STGEngine.open(tmp_path / "a.stg") as engine:
        engine.remember("From the library.")
    served.agent(name).restore(tmp_path / "a.stg")
    assert texts(served.agent(name)) == ["From the daemon.", "From the library."]


def test_the_asyncio_client_restores_with_a_token(served, name, tmp_path):
    async def restore():
        secret = served.client.create_token("admin", agents=name).secret
        async with AsyncClient(served.address, secret) as client:
            await client.agent(name).restore(tmp_path / "a.stg")

    engine = STGEngine()
    engine.remember("Saved.")
    engine.save(tmp_path / "a.stg")
    asyncio.run(restore())
    assert texts(served.agent(name)) == ["Saved."]
