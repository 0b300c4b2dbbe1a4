"""A damaged file is refused and kept, takes only its own agent out, and gives no wrong answer."""

import random
import shutil
from collections import Counter
from contextlib import closing

import apsw
import pytest

from daemons import DaemonProcess
from stg_api import DamagedStoreError, StgError, StorageError, items, v1
from stg_engine import Agent, SqliteStore, STGEngine

PAGE_BYTES = 4_096
NOW = 1_780_000_000.0


def fill(memory, notes=60, words=9):
    memory.write(items.episode(f"Note {n} " + "of some length " * words) for n in range(notes))
    memory.write([items.fact("Ada", "London", "born in")], request_id="once")
    memory.connect("Ada", "London", 0.5)
    memory.reinforce("who is from there", useful=[memory.remember("The last note.")])


def rewrite(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def edit(script):
    def run(path):
        with closing(apsw.Connection(str(path))) as db:
            db.execute(script)

    return run


DAMAGES = {
    "emptied": rewrite(lambda data: b""),
    "one byte": rewrite(lambda data: data[:1]),
    "cut at a page": rewrite(lambda data: data[:-PAGE_BYTES]),
    "cut within a page": rewrite(lambda data: data[:-100]),
    "zeros": rewrite(lambda data: bytes(len(data))),
    "garbage": rewrite(lambda data: random.Random(0).randbytes(len(data))),
    "a page of zeros": rewrite(lambda data: data[:-PAGE_BYTES] + bytes(PAGE_BYTES)),
    "one bit of a text": rewrite(lambda data: data.replace(b"Note 22", b"Note 23")),
    "one bit of a key": edit("UPDATE records SET key = key | 64 WHERE key >> 56 = 3"),
    "newer": edit("PRAGMA user_version = 99"),
    "another program's": edit("PRAGMA application_id = 0"),
}


def files(path):
    """SQLite's index of the WAL holds no data, and readers write to it."""
    found = path.parent.glob(f"{path.name}*")
    return {each.name: each.read_bytes() for each in found if not each.name.endswith("-shm")}


@pytest.fixture(scope="module")
def common_daemon(tmp_path_factory):
    """Not that of the other tests, since these leave agents that cannot be loaded."""
    with DaemonProcess(tmp_path_factory.mktemp("faults") / "home") as running:
        yield running


@pytest.fixture(scope="module")
def crashed(tmp_path_factory):
    """A folder with a closed file, and an open one that has writes which only its WAL holds."""
    live, folder = tmp_path_factory.mktemp("live"), tmp_path_factory.mktemp("crashed")
    with STGEngine.open(folder / "closed.stg") as engine:
        fill(engine)
    with STGEngine.open(live / "open.stg") as engine:
        fill(engine, words=60)
        shutil.copytree(live, folder, dirs_exist_ok=True)
    assert b"Note 22" not in (folder / "open.stg-wal").read_bytes()
    return folder


@pytest.fixture
def place(crashed, common_daemon, remote):
    """Copies one of those agents' files to be those of `remote`."""

    def copy(source):
        path = common_daemon.home / "agents" / f"{remote.name}.stg"
        for each in crashed.glob(f"{source}.stg*"):
            shutil.copy(each, path.with_suffix(each.suffix))
        return path

    return copy


def check_refused(common_daemon, memory, path, cause=None):
    before = files(path)
    for use in (memory.dump, lambda: memory.remember("new"), lambda: STGEngine.open(path)):
        with pytest.raises(DamagedStoreError, match=cause):
            use()
    assert files(path) == before
    assert memory.name in [each.name for each in common_daemon.client.list_agents()]
    assert common_daemon.agent(f"{memory.name}-other").remember("served")


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_refused_unchanged_until_a_restore(
    common_daemon, remote, place, tmp_path, damage
):
    path = place("closed")
    backup = shutil.copy(path, tmp_path / "backup.stg")
    DAMAGES[damage](path)
    check_refused(common_daemon, remote, path)
    remote.restore(backup)
    assert len(remote.dump()) == 62


@pytest.mark.parametrize("damage", ["emptied", "one byte", "one bit of a text"])
def test_the_wal_of_a_damaged_file_is_kept_too(common_daemon, remote, place, damage):
    path = place("open")
    DAMAGES[damage](path)
    check_refused(common_daemon, remote, path)
    common_daemon.client.delete_agent(remote.name)
    assert not files(path)


@pytest.mark.parametrize("repair", ["put back", "give up"])
def test_a_missing_wal_is_noticed(common_daemon, remote, place, tmp_path, repair):
    path = place("open")
    wal = path.with_suffix(".stg-wal")
    shutil.move(wal, tmp_path / "wal")
    check_refused(common_daemon, remote, path, r"\.stg-wal, which is missing")
    with pytest.raises(DamagedStoreError, match="missing"):
        STGEngine.load(path)
    if repair == "put back":
        shutil.move(tmp_path / "wal", wal)
    else:
        wal.touch()
    assert len(remote.dump()) == (62 if repair == "put back" else 60)


def test_a_wal_without_its_file_is_not_replayed_into_a_new_agent(remote, place):
    place("open").unlink()
    remote.remember("one")
    remote.remember("two")
    assert [each.text for each in remote.dump()] == ["one", "two"]


def test_an_emptied_token_file_does_not_bring_a_revoked_token_back(tmp_path):
    (secret := tmp_path / "secret").write_text("s" * 40)
    with DaemonProcess(tmp_path / "home", first_token_file=secret) as daemon:
        daemon.client.revoke_token(daemon.client.list_tokens()[0].id)
        (daemon.home / "tokens.db").write_bytes(b"")
        with pytest.raises(StgError, match=r"tokens\.db is empty"):
            daemon.client.reload()
        assert daemon.client.list_tokens() == []


def contents(path, digests):
    """All that a file can tell a caller."""
    with closing(SqliteStore(path, read_only=True)) as store:
        agent = Agent(store)
        start = v1.Cursor(incarnation=agent.core.incarnation)
        replies = [store.reply(digest, NOW) for digest in digests]
        return agent.core.export(0), agent.history(start, 100), replies


def flip_bits(tmp_path, count):
    path, counts = tmp_path / "m.stg", Counter()
    with STGEngine.open(path, clock=lambda: NOW) as engine:
        fill(engine, notes=25)
    with closing(apsw.Connection(str(path))) as db:
        digests = [digest for (digest,) in db.execute("SELECT digest FROM replies")]
    data, (memory, history, replies) = path.read_bytes(), contents(path, digests)
    # Most zeros are free space, but not those in the headers of pages.
    places = [at for at, byte in enumerate(data) if byte or at < 108 or at % PAGE_BYTES < 12]
    bits = [(at, 1 << bit) for at in places for bit in range(8)]
    for at, bit in random.Random(0).sample(bits, count or len(bits)):
        path.write_bytes(data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :])
        try:
            found = contents(path, digests)
        except (DamagedStoreError, StorageError):
            counts["refused"] += 1
        except StgError as error:
            assert "history now begins" in str(error), at
            counts["history refused"] += 1
        else:
            assert found[0] == memory, at
            assert found[1] == history, at
            assert all(it in (None, sound) for it, sound in zip(found[2], replies, strict=True)), at
            counts["harmless" if found[2] == replies else "a retry is not known"] += 1
    return counts


def test_no_flipped_bit_changes_a_memory_unnoticed(tmp_path):
    assert flip_bits(tmp_path, 1_500)["refused"] > 1_000


@pytest.mark.torture
def test_no_bit_of_a_file_changes_a_memory_unnoticed(tmp_path):
    print(dict(flip_bits(tmp_path, None)))
