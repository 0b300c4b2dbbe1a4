"""The task that owns one agent."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import trio

from stg_api import (
    AgentNotFoundError,
    InternalError,
    RevisionMismatchError,
    StgError,
    UnavailableError,
    wire,
)
from stg_daemon import _faults
from stg_daemon._costs import Cost
from stg_daemon._embedding import Embedder
from stg_daemon._feeds import Feeds
from stg_daemon._mailbox import Mailbox, Outcome, Signal, Ticket
from stg_daemon._measures import Measures, Timing
from stg_daemon._ownership import Ownership
from stg_daemon._residency import Residency
from stg_daemon._settings import Settings
from stg_daemon._stores import AgentMovedError, Stores
from stg_engine import Agent, Models, Store

TRACE_DELAY_S = 0.75  # Leaves the commit a quarter of the promised second.
_SLICE_S = 0.001  # How long a turn keeps the loop before others get it.
_GROUP_BYTES = 1 << 20  # Of one commit, or the first of many large writes waits for the last.
_STORE_THREADS = 32  # Mostly asleep in fsync.
_WORK_THREADS = 16  # Apart from those, so that slow calls never hold up a commit.
_MODEL_THREADS = 16  # Mostly waiting for a model, and so apart from both.

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Surroundings:
    """What all actors share."""

    settings: Settings
    stores: Stores
    clock: Callable[[], float]
    residency: Residency
    feeds: Feeds
    measures: Measures
    companion: Callable[["Actor"], Awaitable[None]]
    """Runs beside an actor for as long as its agent is loaded."""
    models: Models
    embedder: Embedder
    ownership: Ownership | None
    """There is one if other daemons share the stores."""
    model_threads: trio.CapacityLimiter = field(
        default_factory=lambda: trio.CapacityLimiter(_MODEL_THREADS)
    )
    store_threads: trio.CapacityLimiter = field(
        default_factory=lambda: trio.CapacityLimiter(_STORE_THREADS)
    )
    work_threads: trio.CapacityLimiter = field(
        default_factory=lambda: trio.CapacityLimiter(_WORK_THREADS)
    )


class Actor:
    """Loads an agent, works through its mailbox in turns, and unloads it.

    A turn serves the waiting reads, applies the waiting writes, commits once, and only then
    answers the writes and tells subscribers. So nothing uncommitted is ever seen.
    """

    def __init__(self, name: str, surroundings: Surroundings) -> None:
        self.name = name
        self.used_at = trio.current_time()
        """When a caller last came, on Trio's clock."""
        self.changed = Signal()
        """Set by what can change its schedule: a write, or a first or last subscriber."""
        self.costs: dict[tuple[str, int], Cost] = defaultdict(Cost)
        """By method, and by the power of two of the request's size."""
        self._around = surroundings
        self._mailbox = Mailbox(
            surroundings.settings.mailbox_calls, surroundings.settings.max_wait_s
        )
        self._unloaded_work: list[tuple[Callable[[], None], Outcome[None]]] = []
        self._wake = Signal()
        self._lacks_vectors = Signal()
        self._agent: Agent | None = None
        self._held: list[Ticket[Any]] = []  # Applied, and waiting for the commit.
        self._stay_s = surroundings.settings.unload_after_s
        self._traces_due = math.inf
        self._parked = False  # Loaded, all committed, and between turns.
        self._listening = False  # The core buffers activations.
        self._leaving = False
        self._has_models = False  # As of the last commit.
        self._failed = False  # The graph may be ahead of the store.

    @property
    def is_loaded(self) -> bool:
        return self._agent is not None

    @property
    def is_watched(self) -> bool:
        """Whether someone subscribes to its activations, which keeps it loaded."""
        return self._around.feeds.wants_activations(self.name)

    @property
    def mailbox_depth(self) -> int:
        return len(self._mailbox)

    def configure(self, settings: Settings) -> None:
        self._mailbox.max_calls = settings.mailbox_calls
        self._mailbox.max_wait_s = settings.max_wait_s
        if self._stay_s != settings.unload_after_s:
            self._stay_s = settings.unload_after_s
            self.nudge()

    def post(self, ticket: Ticket[Any]) -> None:
        """Queues a ticket, or raises `OverloadedError`."""
        if not ticket.background:
            self.used_at = trio.current_time()
            self._around.residency.touch(self)
        if self._parked and not (
            ticket.writes or ticket.slow or (ticket.asks and self._has_models)
        ):
            # Waking the task would cost more than the read, and nothing can be waiting ahead of it.
            assert self._agent is not None
            self._attempt(self._agent, ticket)
            self._settle(self._agent, ticket)
            if self._held or self._failed:
                self.nudge()
        else:
            self._mailbox.put(ticket)
            self.nudge()

    def post_unloaded(self, work: Callable[[], None]) -> Outcome[None]:
        """Queues work that deletes or replaces the closed store. It runs in a thread."""
        outcome: Outcome[None] = Outcome()
        self._unloaded_work.append((work, outcome))
        self._leaving = True
        self.nudge()
        return outcome

    def evict(self) -> bool:
        if not self._leaving and not self.is_watched:
            self._leaving = True
            self.nudge()
        return self._leaving

    def dismiss(self) -> None:
        """Makes it finish what is queued and end."""
        self._stay_s = 0
        self.nudge()

    def nudge(self) -> None:
        """Makes the task look at its state again."""
        self._parked = False
        self._wake.set()

    async def run(self) -> None:
        """Returns once the agent is unloaded and nothing waits. Cancelling it is like a crash."""
        loadable = True
        while True:
            if self._unloaded_work:
                await self._replace_store(*self._unloaded_work.pop(0))
            elif self._mailbox.has_wanted() or (loadable and self.is_watched):
                self._leaving = self._failed = self._listening = False
                await self._around.residency.admit(self)
                try:
                    loadable = await self._reside()
                finally:
                    self._around.residency.release(self)
            else:
                return

    async def _replace_store(self, work: Callable[[], None], outcome: Outcome[None]) -> None:
        outcome.value = None
        error = await self._in_store_thread(work)
        if error is None:
            self._around.feeds.reset(self.name)
        outcome.finish(error)

    async def _reside(self) -> bool:
        """Loads, serves and unloads the agent. Returns whether it could be loaded."""
        ownership, stores = self._around.ownership, self._around.stores
        opener = await ownership.opener(self.name, self._mailbox) if ownership else stores.open
        error = await self._timed(self._around.measures.loads, lambda: self._load(opener))
        if ownership is not None and isinstance(error, AgentMovedError):
            await ownership.visit(self.name, self._mailbox, self._attempt)
            return False
        if (agent := self._agent) is None:
            if not isinstance(error, UnavailableError):  # A database's outage is logged once.
                fields = {"agent": self.name, "error": _loggable(error)}
                _log.error("agent cannot be loaded", extra=fields)
            for ticket in self._mailbox.take():
                ticket.finish(error)
            return False
        try:
            self._take_stock(agent)
            async with trio.open_nursery() as nursery:
                embedder = self._around.embedder
                nursery.start_soon(embedder.attend, self.name, self.post, self._lacks_vectors)
                nursery.start_soon(self._around.companion, self)
                await self._serve(agent)
                nursery.cancel_scope.cancel()
        finally:
            self._agent, self._parked, self._traces_due = None, False, math.inf
            with trio.CancelScope(shield=True):
                await self._in_store_thread(agent.close)
        return True

    def _load(self, opener: Callable[[str], Store | None]) -> None:
        # An agent that does not exist is an empty memory with no store, until a write succeeds.
        store = opener(self.name)
        try:
            agent = Agent(store, self._around.models)
            if store is None:
                agent.core.skip_ids(self._around.stores.deleted_id(self.name))
            self._agent = agent
        finally:
            if self._agent is None and store is not None:
                store.close()

    async def _serve(self, agent: Agent) -> None:
        while not self._failed:
            await self._turn(agent, self._mailbox.take())
            now = trio.current_time()
            stay_s = self._stay_s if agent.store is not None else 0
            unload_at = math.inf if self.is_watched else self.used_at + stay_s
            leaving = self._leaving or (now >= unload_at and not self._mailbox)
            store_traces = self._traces_due < math.inf if leaving else self._traces_due <= now
            if store_traces and not self._failed:
                await self._commit(agent)
            if leaving or self._failed:
                return
            if self._mailbox:
                await trio.lowlevel.checkpoint()
            else:
                self._parked = self._around.ownership is None  # Else each read needs a check.
                await self._wake.wait(min(unload_at, self._traces_due))
                self._parked = False

    async def _turn(self, agent: Agent, tickets: list[Ticket[Any]]) -> None:
        if self._held:  # Rare: a read between turns changed something.
            await self._commit(agent)
        if (ownership := self._around.ownership) and not self._failed:
            self._failed = not await ownership.confirm(self.name, agent, tickets)
        if self._listening != self.is_watched and not self._failed:
            self._listening = not self._listening
            agent.core.watch_activations(self._listening, self._around.clock())
            self.changed.set()
        # None of these has been answered, so any order is fair, and this one needs one commit.
        tickets.sort(key=lambda ticket: ticket.writes)
        yield_at = time.perf_counter() + _SLICE_S
        group_bytes = 0
        for ticket in tickets:
            if (
                self._held
                and not self._failed
                and (group_bytes > _GROUP_BYTES or not ticket.writes)
            ):
                await self._commit(agent)
                group_bytes = 0
            group_bytes += ticket.size_bytes
            if self._failed:
                break
            if not ticket.is_wanted():
                continue
            if (uses_models := ticket.asks and self._has_models) or ticket.slow:
                limiter = self._around.model_threads if uses_models else self._around.work_threads
                await trio.to_thread.run_sync(self._attempt, agent, ticket, limiter=limiter)
            else:
                self._attempt(agent, ticket)
            self._settle(agent, ticket)
            if time.perf_counter() >= yield_at:
                await trio.lowlevel.checkpoint()
                yield_at = time.perf_counter() + _SLICE_S
        if self._failed:
            # What the others did is lost with the graph, so they are applied again after the load.
            self._held = []
            self._mailbox.put_back([ticket for ticket in tickets if not ticket.done])
        elif self._held:
            await self._commit(agent)

    def _attempt(self, agent: Agent, ticket: Ticket[Any]) -> None:
        ticket.error, began = None, time.perf_counter()
        try:
            exists = agent.store is not None or self.name == wire.DEFAULT_AGENT
            if not (exists or ticket.writes or ticket.missing_ok):
                raise AgentNotFoundError(f"there is no agent {self.name!r}: a write creates it")
            ticket.value = ticket.work(agent)
            if ticket.cost is not None:
                ticket.cost.observe(time.perf_counter() - began)
        except Exception as error:  # noqa: BLE001 (a bug fails one agent, not the daemon)
            ticket.error = _as_stg_error(error)

    def _settle(self, agent: Agent, ticket: Ticket[Any]) -> None:
        """Answers a ticket that has been attempted, or holds it for the commit."""
        if isinstance(ticket.error, InternalError):
            _log.error("agent failed, and restarts from disk", extra={"agent": self.name})
            self._failed = True
            ticket.finish()
        elif agent.has_changes if agent.store is not None else agent.core.revision > 0:
            self._held.append(ticket)
        else:
            if self._traces_due == math.inf and agent.store is not None and agent.has_traces:
                self._traces_due = trio.current_time() + TRACE_DELAY_S
                self._wake.set()
            self._publish(agent)
            ticket.finish()

    def _publish(self, agent: Agent) -> None:
        try:
            self._around.feeds.publish(self.name, agent, self._around.clock)
        except Exception as error:  # noqa: BLE001 (a bug fails one agent, not the daemon)
            _faults.report(error)
            self._failed = True

    async def _commit(self, agent: Agent) -> None:
        error = await self._timed(self._around.measures.commits, lambda: self._store_changes(agent))
        held, self._held, self._traces_due = self._held, [], math.inf
        if error is not None:
            if not isinstance(error, AgentMovedError):
                _log.error("commit failed", extra={"agent": self.name, "error": _loggable(error)})
            self._failed = True
            if isinstance(error, RevisionMismatchError):  # Not the caller's `if_revision`.
                error = UnavailableError(f"{error}: try again")
        elif held:
            self._take_stock(agent)
            self._publish(agent)
            self.changed.set()
        elif self._has_models:
            self._take_stock(agent)
        for ticket in held:
            ticket.finish(error)

    def _take_stock(self, agent: Agent) -> None:
        self._around.residency.resize(self, agent.resident_bytes)
        self._has_models = agent.semantic.has_models
        if agent.semantic.index.is_behind:
            self._lacks_vectors.set()

    def _store_changes(self, agent: Agent) -> None:
        if agent.store is None:
            agent.store = self._around.stores.create(self.name)
            if list(agent.store.load()):
                raise RevisionMismatchError("another program has created this agent")
        agent.commit(self._around.clock())

    async def _timed(self, timing: Timing, work: Callable[[], None]) -> StgError | None:
        began = time.monotonic()
        error = await self._in_store_thread(work)
        timing.add_since(began, failed=not isinstance(error, AgentMovedError | None))
        return error

    async def _in_store_thread(self, work: Callable[[], None]) -> StgError | None:
        try:
            await trio.to_thread.run_sync(work, limiter=self._around.store_threads)
        except Exception as error:  # noqa: BLE001 (a bug fails one agent, not the daemon)
            return _as_stg_error(error)
        return None


def _as_stg_error(error: Exception) -> StgError:
    if isinstance(error, StgError) and not isinstance(error, InternalError):
        return error
    return _faults.report(error)


def _loggable(error: StgError | None) -> object:
    return "an internal error" if isinstance(error, InternalError) else error
