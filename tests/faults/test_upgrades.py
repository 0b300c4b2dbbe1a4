"""Each format's file through every door, and what a later release will do with today's files."""

import shutil
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from daemons import DaemonProcess
from faults.forking import Machine
from stg_api import DamagedStoreError
from stg_engine import STGEngine
from stg_engine._format import MIGRATIONS

FORMATS = Path(__file__).parent.parent / "engine" / "formats"
FIXTURES = [FORMATS / f"version-{number + 1}.stg" for number in range(len(MIGRATIONS))]


@pytest.fixture(scope="module")
def common_daemon(tmp_path_factory):
    """Not that of the other tests, since these leave agents that cannot be loaded."""
    with DaemonProcess(tmp_path_factory.mktemp("faults") / "home") as running:
        yield running


def lasting(memory):
    """What a memory holds, apart from what time changes."""
    memories = memory.dump()
    for each in memories:
        for field in ("activation", "salience", "dormant", "revision"):
            if field in each.DESCRIPTOR.fields_by_name:
                each.ClearField(field)
    taught = memory.recall("who kneads the dough", learn=False).memories[0].id
    return memories, memory.aliases(), memory.get_stats()["link_count"], taught


def check_every_door(client, home, fixture, expected):
    before = fixture.read_bytes()
    shutil.copy(fixture, home / "agents" / f"placed-{fixture.stem}.stg")
    client.agent(f"restored-{fixture.stem}").restore(fixture)
    for door in ("placed", "restored"):
        memory = client.agent(f"{door}-{fixture.stem}")
        assert lasting(memory) == expected
        assert memory.remember("A new memory.") == "e:6"
    assert fixture.read_bytes() == before


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_a_file_of_each_version_is_served_restored_and_imported(common_daemon, remote, fixture):
    expected = lasting(STGEngine.load(fixture))
    check_every_door(common_daemon.client, common_daemon.home, fixture, expected)
    remote.import_file(fixture)
    assert lasting(remote) == expected


def test_a_later_release_reads_todays_file_and_migrates_only_its_own(request, forks, tmp_path):
    fixture = Path(shutil.copy(FIXTURES[-1], tmp_path))
    expected = lasting(STGEngine.load(fixture))
    folder = request.getfixturevalue("folder")
    with Machine(forks, folder / "machine").start("real") as machine:
        check_every_door(machine.client, machine.home, fixture, expected)
    assert lasting(STGEngine.load(fixture)) == expected
    (imported := STGEngine()).import_file(fixture)
    assert lasting(imported) == expected
    assert fixture.read_bytes() == FIXTURES[-1].read_bytes()
    with STGEngine.open(fixture) as engine:
        assert lasting(engine) == expected
    with closing(apsw.Connection(str(fixture))) as db:
        assert db.pragma("user_version") == len(MIGRATIONS) + 1


@pytest.mark.parametrize("left", ["packed", "closed", "crashed"])
def test_a_newer_file_is_refused_byte_for_byte_unchanged(common_daemon, remote, tmp_path, left):
    path = Path(shutil.copy(FIXTURES[-1], common_daemon.home / "agents" / f"{remote.name}.stg"))
    with closing(apsw.Connection(str(path))) as db:
        db.pragma("journal_mode", "DELETE" if left == "packed" else "WAL")
        db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, left == "crashed")
        db.execute(f"DROP TABLE records; PRAGMA user_version = {len(MIGRATIONS) + 1}")

    def files():
        found = path.parent.glob(f"{path.name}*")
        return {each.name: each.read_bytes() for each in found if each.suffix != ".stg-shm"}

    before, other = files(), common_daemon.agent(f"{remote.name}-other")
    other.remember("kept")
    uses = [STGEngine.load, STGEngine.open, STGEngine().save, lambda _: remote.remember("new")]
    if left != "crashed":  # These refuse any file with a WAL.
        uses += [other.restore, other.import_file, STGEngine().import_file]
    for use in uses:
        with pytest.raises(DamagedStoreError, match=r"format version \d+, .* upgrade stg-daemon"):
            use(path)
        assert files() == before
    if left != "crashed":
        with pytest.raises(DamagedStoreError, match="newer"):
            other.save(path)
        assert files() == before
    assert [each.text for each in other.dump()] == ["kept"]


@pytest.mark.parametrize("first", ["restore", "import", "write", "write and restore"])
def test_a_deleted_agents_ids_are_never_given_to_other_memories(
    common_daemon, remote, tmp_path, first
):
    remote.add_edge("Ada", "London")
    remote.save(backup := tmp_path / "backup.stg")
    export, kept = remote.export_bytes(), remote.dump()[0].id
    used = {kept, remote.add_edge("Ben", "Paris"), remote.get_node("Paris").id}
    common_daemon.client.delete_agent(remote.name)
    if "write" in first:
        assert remote.add_edge("Cy", "Rome") not in used
    if "restore" in first:
        remote.restore(backup)
    if first == "import":
        remote.import_bytes(export)
    assert (remote.dump()[0].id == kept) == (first != "write")
    assert not used & {remote.add_edge("Di", "Oslo"), remote.get_node("Oslo").id}
