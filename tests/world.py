"""The daemon without gRPC: real actors, cores and SQLite files on a mock clock."""

import threading

import trio
import trio.testing

from stg_api import METHODS, StgError, items, v1
from stg_daemon._access import Access
from stg_daemon._agents import Agents
from stg_daemon._mailbox import Ticket
from stg_daemon._settings import Settings
from stg_daemon._stores import AgentFiles
from stg_daemon._watch import watch

ORIGIN = 1_780_000_000.0


class Observed:
    """Mixed into stores, it counts loads and commits, and lets a test act before each commit."""

    def __init__(self, place):
        super().__init__(place)
        self.opened = []
        self.commits = 0
        self.before_commit = lambda: None

    def open(self, name):
        self.opened.append(name)
        store = super().open(name)
        return store and self._observed(store)

    def create(self, name):
        return self._observed(super().create(name))

    def _observed(self, store):
        commit = store.commit

        def observed_commit(*arguments):
            self.before_commit()
            commit(*arguments)
            self.commits += 1

        store.commit = observed_commit
        return store


class ObservedFiles(Observed, AgentFiles):
    pass


class Gate:
    """Holds a thread until the test opens it."""

    def __init__(self):
        self._reached, self._open = trio.Event(), threading.Event()
        self._token = trio.lowlevel.current_trio_token()

    def __call__(self, *_):
        self._token.run_sync_soon(self._reached.set)
        assert self._open.wait(20)

    async def reached(self):
        with trio.CancelScope() as scope:  # A deadline on the mock clock would never come.
            timer = threading.Timer(20, self._token.run_sync_soon, [scope.cancel])
            timer.start()
            await self._reached.wait()
        timer.cancel()
        assert self._reached.is_set()

    def open(self):
        self._open.set()


class Subscription:
    """What a watch has sent. It stops reading while `reading` is clear."""

    def __init__(self):
        self.encoded = []
        self.error = None
        self.scope = trio.CancelScope()
        self.reading = trio.Event()
        self.reading.set()

    async def send(self, responses):
        await self.reading.wait()
        self.encoded += responses

    def stall(self):
        self.reading = trio.Event()

    @property
    def responses(self):
        return [v1.WatchResponse.FromString(each) for each in self.encoded]

    @property
    def changes(self):
        return [each.change for each in self.responses if each.HasField("change")]

    @property
    def activations(self):
        return [one for each in self.responses for one in each.activations.activations]


class World:
    def __init__(self, nursery, clock, stores):
        self._nursery, self._clock = nursery, clock
        self.files = stores
        self.agents = None

    def now(self):
        return ORIGIN + self._clock.current_time()

    async def restart(self, **settings):
        if self.agents is not None:
            await self.agents.close()
        self.agents = Agents(self._nursery, self.files, Settings(**settings), self.now)

    def submit(self, request, agent="a", missing_ok=False, **options):
        method, access = METHODS[type(request)], Access(agent, missing_ok)
        return self.agents.submit(method, request.SerializeToString(), access, **options)

    async def call(self, request, agent="a", missing_ok=False):
        reply = await self.submit(request, agent, missing_ok).result()
        return METHODS[type(request)].response.FromString(reply)

    def submit_text(self, text, agent="a", **options):
        return self.submit(v1.WriteRequest(items=[items.episode(text)]), agent, **options)

    async def write(self, *written, agent="a"):
        """Writes items, or texts as episodes. Returns the id of the first."""
        made = [items.episode(each) if isinstance(each, str) else each for each in written]
        return (await self.call(v1.WriteRequest(items=made), agent)).results[0].id

    async def texts(self, agent="a"):
        page = await self.call(v1.ListMemoriesRequest(page_size=10_000), agent)
        return [memory.text for memory in page.memories]

    async def configure(self, agent="a", **settings):
        await self.call(v1.ConfigureRequest(settings=v1.Settings(**settings)), agent)

    async def ask(self, work, agent="a", **options):
        return await self.agents.ask(agent, Ticket(work, **options))

    def start_watch(self, agent="a", **fields):
        subscription = Subscription()

        async def run():
            with subscription.scope:
                try:
                    await watch(self.agents, agent, v1.WatchRequest(**fields), subscription.send)
                except StgError as error:
                    subscription.error = error

        self._nursery.start_soon(run)
        return subscription

    async def watch(self, agent="a", **fields):
        subscription = self.start_watch(agent, **fields)
        await self.settle()
        return subscription

    async def settle(self):
        """Waits until nothing more can happen without time passing."""
        await trio.testing.wait_all_tasks_blocked()
        while trio.testing.active_thread_count():
            await trio.testing.wait_all_threads_completed()
            await trio.testing.wait_all_tasks_blocked()

    async def advance(self, seconds, steps=1):
        await self.settle()
        for _ in range(steps):
            self._clock.jump(seconds / steps)
            await self.settle()
