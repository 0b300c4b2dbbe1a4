"""Random histories through the daemon's actors, scheduler, stores and feeds, on a mock clock."""

import itertools
import tempfile
import threading
from concurrent.futures import Future
from pathlib import Path

import pytest
import trio
import trio.testing
from hypothesis import strategies as st
from hypothesis.stateful import invariant, precondition, rule, run_state_machine_as_test

from histories import Histories, assert_alike, bytes_under, everything, runs
from stg_api import METHODS, DamagedStoreError, Memory, StorageError, v1
from stg_daemon._settings import Settings
from stg_engine import HANDLERS, Agent, Caller, SqliteStore
from world import ObservedFiles, World

NAME = "default"
TRACES = ("salience", "activation", "stability", "dormant")


class Facade(Memory):
    def __init__(self, answer):
        self._answer = answer

    def call(self, request, response):
        return self._answer(request)

    def stream(self, request, response):
        raise NotImplementedError


class Life:
    """One run of the daemon, in a thread of its own, from its start to a stop or a crash."""

    def __init__(self, clock, stores):
        started = Future()

        async def main():
            async with trio.open_nursery() as nursery:
                world = World(nursery, clock, stores)
                await world.restart()
                started.set_result(
                    (world, nursery.cancel_scope, trio.lowlevel.current_trio_token())
                )
                await trio.sleep_forever()

        self._thread = threading.Thread(target=lambda: trio.run(main, clock=clock), daemon=True)
        self._thread.start()
        self.world, self._scope, self._token = started.result(60)

    def run(self, function, *arguments, **options):
        async def settled():
            try:
                return await function(*arguments, **options)
            finally:
                await self.world.settle()

        return trio.from_thread.run(settled, trio_token=self._token)

    def end(self, *, crash):
        if not crash:
            self.run(self.world.agents.close)
        self._token.run_sync_soon(self._scope.cancel)
        self._thread.join()


class Replica:
    """What a subscriber knows from `Watch` alone."""

    def __init__(self):
        self.cursor = v1.Cursor()
        self.revision = 0
        self.memories = {}

    def read(self, subscription):
        assert subscription.error is None
        for response in subscription.responses:
            self.cursor = response.cursor
            if response.HasField("change"):
                self._apply(response.change)
        subscription.encoded.clear()

    def _apply(self, change):
        assert change.revision == self.revision + 1, "the watch has a gap or a repeat"
        self.revision += not change.partial
        for item in change.items:
            if item.HasField("memory"):
                self.memories[item.id] = item.memory
            else:
                self.memories.pop(item.id, None)

    def assert_holds(self, memories):
        assert lasting(self.memories.values()) == lasting(memories), "the watch missed something"


def lasting(memories):
    found = {memory.id: memory for memory in memories if memory.kind != v1.KIND_CONCEPT}
    for memory, name in itertools.product(found.values(), TRACES):
        memory.ClearField(name)
    return found


class DaemonHistories(Histories):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.clock = trio.testing.MockClock()
        self.stores = self.make_stores()
        self.memory = Facade(lambda request: self.life.run(self.life.world.call, request, NAME))
        self.replica = Replica()
        self.start()

    def make_stores(self):
        return ObservedFiles(Path(self.folder.name))

    def stored_bytes(self):
        return bytes_under(Path(self.folder.name))

    def teardown(self):
        self.life.end(crash=True)
        self.folder.cleanup()

    def start(self):
        self.life = Life(self.clock, self.stores)
        self.subscribe()

    def subscribe(self):
        self.subscription = self.life.run(self.life.world.watch, NAME, cursor=self.replica.cursor)

    def now(self):
        return self.life.world.now()

    def jump(self, seconds):
        self.life.run(self.life.world.advance, seconds)

    def ask(self, work):
        return self.life.run(self.life.world.ask, work, NAME, slow=True)

    def seen_in(self, agent):
        def answer(request):
            method = METHODS[type(request)]
            reply = agent.apply(method, request.SerializeToString(), now, Caller())
            return method.response.FromString(reply)

        now = self.now()
        return everything(Facade(answer))

    @rule(crash=st.booleans())
    def restart(self, crash):
        before = self.ask(self.seen_in)
        self.life.end(crash=crash)
        self.start()
        if not crash and before[0]["revision"]:  # A crash may cost the last second's traces.
            assert_alike(self.ask(self.seen_in), before)

    @rule()
    def unload(self):
        """Idle time unloads it, and the jobs that fall due on the way run."""
        self.life.run(self.life.world.advance, Settings().unload_after_s + 12, 3)
        assert not self.life.world.agents.is_loaded(NAME)

    @rule()
    def fail_a_commit(self):
        def refuse():
            raise StorageError("the disk is full")

        self.stores.before_commit = refuse
        with pytest.raises(StorageError):
            self.memory.add_edge("Ada", "Nowhere", relation="went to")
        self.stores.before_commit = lambda: None

    @precondition(lambda self: self.model.items)
    @rule(text=st.sampled_from(["tea", "Ada"]))
    def miss_some_changes(self, text):
        async def leave():
            self.subscription.scope.cancel()

        self.life.run(leave)
        self.remember(text, None, "k", None, None)
        self.confide(text)
        self.forget_one(0)
        self.subscribe()

    @invariant()
    def the_resident_graph_is_the_stored_one(self):
        def compare(agent):
            if agent.core.revision and not agent.has_traces:
                return self.seen_in(agent), self.seen_in(Agent(agent.store))
            return [], []

        assert_alike(*self.ask(compare))

    @invariant()
    def the_watch_gives_the_same_state(self):
        self.replica.read(self.subscription)
        self.replica.assert_holds(self.memory.dump())


class PostgresHistories(DaemonHistories):
    """Each start is that of another daemon. Erased text must be in no row; the WAL is not ours."""

    def __init__(self, url):
        self.url = url
        super().__init__()

    def make_stores(self):
        from shared_stores import rows_at

        stores = rows_at(self.url)
        stores.delete(NAME)
        return stores

    def stored_bytes(self):
        return self.stores.every_row()

    def start(self):
        self.stores = type(self.stores)(self.stores.database)
        super().start()

    def teardown(self):
        super().teardown()
        self.stores.database.close()


@pytest.fixture(params=["sqlite", "postgres"])
def histories(request):
    if request.param == "sqlite":
        return DaemonHistories
    url = request.getfixturevalue("database_url")
    return lambda: PostgresHistories(url)


def test_the_daemon_agrees_with_the_model(histories):
    run_state_machine_as_test(histories, settings=runs(20))


@pytest.mark.torture
def test_the_daemon_agrees_with_the_model_at_length(histories):
    run_state_machine_as_test(histories, settings=runs(300, steps=100))


class Without:
    """A change set with one of its parts blanked."""

    def __init__(self, changes, **parts):
        self.__dict__.update(parts, _changes=changes)

    def __getattr__(self, name):
        return getattr(self._changes, name)


def wrap(patch, owner, name, wrapper):
    real = getattr(owner, name)
    patch.setattr(owner, name, lambda self, *arguments: wrapper(real, self, *arguments))


def commit_without(patch, **parts):
    def commit(real, store, changes, *rest):
        real(store, Without(changes, **parts), *rest)

    wrap(patch, SqliteStore, "commit", commit)


def a_store_that_deletes_nothing(patch):
    commit_without(patch, deleted="[]")


def an_erasure_that_leaves_the_log(patch):
    commit_without(patch, erased=False)


def a_store_that_forgets_its_replies(patch):
    patch.setattr(SqliteStore, "reply", lambda *_: None)


def traces_that_are_never_stored(patch):
    patch.setattr(Agent, "has_traces", False)


def a_watch_that_skips_a_change(patch):
    def history(real, *arguments):
        entries = real(*arguments)
        return [each for each in entries if each != entries[len(entries) // 2] or not entries[1:]]

    wrap(patch, Agent, "history", history)


def a_dream_that_erases(patch):
    dream = HANDLERS["Dream"]

    def dream_and_erase(core, request, now, caller):
        reply = dream(core, request, now, caller)
        old = v1.Filter(end_time={"seconds": int(now) - 60})
        HANDLERS["Forget"](core, v1.ForgetRequest(filter=old).SerializeToString(), now, caller)
        return reply

    patch.setitem(HANDLERS, "Dream", dream_and_erase)


def settings_that_are_ignored(patch):
    configure = HANDLERS["Configure"]
    patch.setitem(HANDLERS, "Configure", lambda core, _, *rest: configure(core, b"", *rest))


@pytest.mark.parametrize(
    ("plant", "finding"),
    [
        (
            a_store_that_deletes_nothing,
            "differs from the stored|still stored|came back|watch missed|is damaged",
        ),
        (an_erasure_that_leaves_the_log, "erased text is still stored"),
        (a_store_that_forgets_its_replies, "a retry was applied again"),
        (a_watch_that_skips_a_change, "a gap or a repeat|the watch missed"),
        (a_dream_that_erases, "a memory was lost"),
        pytest.param(traces_that_are_never_stored, "differs from the", marks=pytest.mark.torture),
        pytest.param(settings_that_are_ignored, "a wrong superseded", marks=pytest.mark.torture),
    ],
)
def test_the_model_catches_a_planted_fault(monkeypatch, plant, finding):
    plant(monkeypatch)
    with pytest.raises((AssertionError, DamagedStoreError), match=finding):
        run_state_machine_as_test(DaemonHistories, settings=runs(300))
