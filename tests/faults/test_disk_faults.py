"""A daemon's disk fills up, fails or loses power at each operation of each kind of call."""

import itertools
import random
import resource
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress

import pytest

from faults.disk import Disk
from faults.forking import Machine, wait_for
from faults.lanes import Lane, check_erased
from stg_api import StgError, StorageError
from stg_daemon import _config

LANES = {
    "create": "deletions",
    "write": "writes",
    "dream": "dreams",
    "import": "imports",
    "forget": "forgets",
    "replace": "replacements",
    "purge": "dreams",
    "delete": "deletions",
    "backup": "backups",
    "restore": "restores",
    "migrate": "migrations",
}
ERRORS = ("full", "write", "sync", "once", "dead")
ONE_COMMIT = ("write", "dream", "import")
"""These are not applied if they fail. The others may fail after the step that decides them."""


@contextmanager
def watching(lane):
    """Yields the texts that a subscriber has been told of so far."""
    seen, changes = [], lane.machine.client.agent(lane.name).watch()

    def read():
        with suppress(StgError, ValueError):  # The agent cannot be loaded, or the daemon is gone.
            for each in changes:
                seen.extend(item.memory.text.split()[0] for item in each.change.items)
                if set(seen) >= wanted:
                    break
        changes.close()

    wanted = set(lane.pending.after.texts) - set(lane.state.texts)
    (reader := threading.Thread(target=read, daemon=True)).start()
    yield seen
    wait_for(lambda: not reader.is_alive())
    assert sorted(seen) in ([], sorted(wanted)), "an event was repeated or made up"


def strike(machine, lane, fault, after, ending, chance):
    """Has the next step meet a fault, and checks all that follows. Returns what came of it."""
    step, before = lane.pending, lane.state
    machine.disk.plan(fault, after)
    if fault == "kill":
        with ThreadPoolExecutor(1) as pool:
            run = pool.submit(lane.run, lambda: lane.pending is None)
            wait_for(lambda: run.done() or machine.disk.struck())
            machine.kill()
            run.result()
    else:
        try:
            lane.step()
        except StorageError as error:
            assert "the disk says no" in str(error)
    is_struck = machine.disk.struck()
    if fault != "kill":
        with suppress(StorageError):
            lane.check()  # From here on the lane insists on what this read showed.
    if ending == "clears" and fault != "kill":
        machine.disk.plan()
    else:
        machine.kill()
        if ending != "clears":
            machine.disk.cut_power(chance if ending == "tears" else None)
        check_erased(machine, [lane])
        machine.start()
    lane.check()
    if not lane.pending:
        return "overcome" if is_struck else None
    is_applied = lane.state != before
    if step.kind in ONE_COMMIT and fault in ("full", "write", "sync") and ending == "clears":
        assert not is_applied, "a call that failed was applied"
    return "applied" if is_applied else "not applied"


def sweep(machine, kind, fault, ending, places=None):
    """`ending` is that the fault "clears", or a power cut that "drops" or "tears" what it may."""
    chance, counts = random.Random(f"{kind} {fault} {ending}"), Counter()
    lane = Lane(LANES[kind], machine, chance, 4)
    with machine:
        machine.start("faulty" if ending == "clears" and fault != "kill" else "tracked")
        for after in itertools.count() if places is None else places:
            while lane.take().kind != kind:
                lane.step()
            with watching(lane) if kind == "write" else nullcontext() as seen:
                outcome = strike(machine, lane, fault, after, ending, chance)
                assert set(seen or ()) <= set(lane.state.texts if seen else ()), "an event lied"
                if lane.pending:
                    lane.step()
                    lane.check()
            wait_for(lambda: not list(machine.home.glob("run/scratch/tmp*")))
            check_erased(machine, [lane])
            if outcome is None:
                break
            counts[outcome] += 1
    assert "Traceback" not in machine.log() and "internal" not in machine.log()
    return counts


@pytest.mark.parametrize("kind", LANES)
def test_a_failing_disk_gives_a_clear_error_and_service_resumes(forks, folder, kind):
    for fault, places in {"full": [0], "write": [2], "sync": [0, 1, 2]}.items():
        if fault == "full" and kind not in ("create", "write", "backup", "restore", "migrate"):
            continue  # The WAL has room for it already.
        assert sweep(Machine(forks, folder / fault), kind, fault, "clears", places)


@pytest.mark.parametrize("kind", LANES)
def test_a_power_cut_loses_nothing_that_was_acknowledged_or_shown(forks, folder, kind):
    just_after_the_reply = 10_000
    places = [0, just_after_the_reply]
    assert sweep(Machine(forks, folder / "machine"), kind, "sync", "drops", places)


@pytest.mark.torture
@pytest.mark.parametrize("kind", LANES)
@pytest.mark.parametrize(
    ("fault", "ending"),
    [
        *((fault, "clears") for fault in ERRORS),
        ("kill", "clears"),
        ("kill", "drops"),
        ("kill", "tears"),
        ("sync", "tears"),
    ],
)
def test_a_fault_at_each_operation(forks, folder, kind, fault, ending):
    counts = sweep(Machine(forks, folder / "machine"), kind, fault, ending)
    print(f"\n{kind}, {fault}, {ending}: {dict(counts)}", end="")
    assert counts or fault == "full"


STORE = "from stg_engine import SqliteStore as Store, database, _format\n"
BUGS = {
    "forgets replies": ("Store.reply = lambda *_: None", "write", "kill", "clears", "whole"),
    "keeps the WAL": ("Store._finish_erasing = lambda _: 0", "forget", "once", "clears", "erased"),
    "never syncs": (
        "database.make_durable = lambda db: db.pragma('synchronous', 'OFF')",
        *("write", "sync", "drops", "whole|lied"),
    ),
    "syncs no folder": (
        "import stg_daemon._stores as it; it.sync = it.Ledger.change = lambda *_: None",
        *("delete", "full", "drops", "erased"),
    ),
    "migrates in steps": (
        "import contextlib; _format.transaction = contextlib.nullcontext",
        *("migrate", "sync", "clears", "whole|already exists"),
    ),
    "deletes the WAL first": (
        "import stg_daemon._stores as it\n"
        "it.AgentFiles.delete = lambda self, name: database.remove(self.path(name)) or True\n"
        "Store.close = lambda self: self._release.detach()",
        *("delete", "kill", "clears", "whole|not closed"),
    ),
}


@pytest.mark.parametrize("bug", BUGS)
def test_the_checks_catch_a_planted_bug(forks, folder, bug):
    code, kind, fault, ending, finding = BUGS[bug]
    with pytest.raises((AssertionError, StgError), match=finding):
        sweep(Machine(forks, folder / "machine", STORE + code), kind, fault, ending)


def test_a_limit_of_the_real_disk_fails_writes_until_it_is_lifted(forks, folder):
    with Machine(forks, folder / "machine").start("real") as machine:
        memory = machine.client.agent("a")
        memory.remember("kept")
        unlimited = resource.prlimit(machine.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(machine.pid, resource.RLIMIT_FSIZE, (200_000, unlimited[1]))
        for name in ("a", "new"):
            with pytest.raises(StorageError, match=rf"{name}\.stg: disk I/O error .*WRITE"):
                machine.client.agent(name).remember("lost " * 100_000)
        assert [each.text for each in memory.recall("kept lost").memories] == ["kept"]
        assert [each.name for each in machine.client.list_agents()] == ["a", "default"]
        resource.prlimit(machine.pid, resource.RLIMIT_FSIZE, unlimited)
        memory.remember("added " * 100_000)
        assert len(memory.dump()) == 2


def test_a_power_cut_undoes_no_token_revocation_long_name_or_last_id(forks, folder):
    def cut():
        machine.kill()
        machine.disk.cut_power()
        return machine.start().client

    with Machine(forks, folder / "machine").start() as machine:
        token = machine.client.create_token("read", agents="a").token
        assert cut().list_tokens() == [token]
        machine.client.revoke_token(token.id)
        assert cut().list_tokens() == []
        old = machine.client.agent(name := "Long" * 60).remember("one")
        assert name in [each.name for each in cut().list_agents()]
        machine.client.delete_agent(name)
        assert cut().agent(name).remember("two") != old


def test_a_power_cut_does_not_undo_a_change_of_the_config(tmp_path):
    disk = Disk(tmp_path / "home", tmp_path / "notes")
    disk.reset()
    for value in (5, 6):
        with disk.attached(tracks=True):
            _config.set_values(disk.root, [("unload_after_s", str(value))])
        disk.cut_power()
        assert _config.value(disk.root, "unload_after_s") == value


def test_a_scratch_copy_that_could_not_be_removed_goes_once_the_disk_allows(forks, folder):
    with Machine(forks, folder / "machine").start("faulty") as machine:
        machine.client.agent("a").remember("qzmarker")
        machine.client.agent("a").save(folder / "a.stg")
        machine.disk.plan("dead")
        with pytest.raises(StorageError):
            machine.client.agent("a").restore(folder / "a.stg")
        assert list(machine.home.glob("run/scratch/*/*.stg"))
        machine.disk.plan()
        wait_for(lambda: not list(machine.home.glob("run/scratch/tmp*")))


def test_an_agent_can_be_deleted_to_make_room_on_a_full_disk(forks, folder):
    with Machine(forks, folder / "machine").start("faulty") as machine:
        machine.client.agent("a").remember("qzmarker")
        machine.disk.plan("full")
        machine.client.delete_agent("a")
        assert machine.disk.struck()
        assert not list(machine.home.glob("agents/a.*"))
