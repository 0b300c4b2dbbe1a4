"""All the agents of a daemon. Plain Trio: it knows nothing of gRPC."""

import math
import time
from collections.abc import Callable
from typing import Any, TypeVar

import trio

from stg_api import AgentNotFoundError, Method, OverloadedError, UnavailableError, wire
from stg_daemon._access import Access
from stg_daemon._actor import Actor, Surroundings
from stg_daemon._embedding import Embedder
from stg_daemon._feeds import Feeds
from stg_daemon._mailbox import Outcome, Signal, Ticket
from stg_daemon._measures import Measures
from stg_daemon._models import ModelProcesses
from stg_daemon._ownership import Ownership
from stg_daemon._residency import Residency
from stg_daemon._scheduler import Scheduler
from stg_daemon._settings import Settings
from stg_daemon._stores import SharedStores, Stores
from stg_engine import ASKING

T = TypeVar("T")

LARGE_REQUEST_BYTES = 16 << 10  # About a millisecond of parsing and indexing.
SLOW_CALL_S = 0.001  # On the loop, a flood of such calls would keep every other caller out.
MAX_WAITING_AGENTS = 4_096


class Agents:
    """Routes work to actors, which exist only while their agents are loaded or awaited.

    `clock` gives epoch seconds. It is not Trio's clock, which stands still while a machine sleeps.
    """

    def __init__(
        self,
        nursery: trio.Nursery,
        stores: Stores,
        settings: Settings,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.stores = stores
        self.clock = clock
        self.residency = Residency(settings.max_loaded_agents, settings.memory_budget_mib << 20)
        self.models = ModelProcesses(settings.models)
        self.feeds = Feeds(settings.max_subscribers, _max_watched(settings), self._nudge)
        self.measures = Measures()
        scheduler = Scheduler(clock, self.measures)
        self.ownership: Ownership | None = None
        if isinstance(stores, SharedStores):
            self.ownership = Ownership(stores, self.feeds, self.models, self._loaded)
            nursery.start_soon(self.ownership.patrol)
        self._around = Surroundings(
            settings,
            stores,
            clock,
            self.residency,
            self.feeds,
            self.measures,
            scheduler.attend,
            self.models,
            Embedder(clock),
            self.ownership,
        )
        self._nursery = nursery
        self._actors: dict[str, Actor] = {}
        self._actor_ended = Signal()
        self._closed = False

    def configure(self, settings: Settings) -> None:
        self._around.settings = settings
        self.models.allowed = settings.models
        self.residency.set_limits(settings.max_loaded_agents, settings.memory_budget_mib << 20)
        self.feeds.set_limits(settings.max_subscribers, _max_watched(settings))
        for actor in self._actors.values():
            actor.configure(settings)

    def mailbox_depths(self) -> list[int]:
        return [actor.mailbox_depth for actor in self._actors.values()]

    def submit(
        self, method: Method, request: bytes, access: Access, deadline: float = math.inf
    ) -> Ticket[Any]:
        """Sends a call that the engine handles to its agent. The result is an engine `Reply`."""
        actor = self._actor(access.agent)
        cost = actor.costs[method.handler, len(request).bit_length()]
        ticket = Ticket(
            lambda agent: agent.apply(method, request, self.clock(), access.caller),
            writes=method.writes,
            slow=method.slow or len(request) > LARGE_REQUEST_BYTES or cost.seconds > SLOW_CALL_S,
            asks=method.name in ASKING,
            missing_ok=access.missing_ok,
            call=(method, request),
            size_bytes=len(request),
            deadline=deadline,
            cost=cost,
        )
        actor.post(ticket)
        return ticket

    async def ask(self, name: str, ticket: Ticket[T]) -> T:
        """Has an agent's actor do any work."""
        self._actor(name).post(ticket)
        return await ticket.result()

    def replace(self, name: str, work: Callable[[], None]) -> Outcome[None]:
        """Unloads an agent and runs work that deletes or replaces its store. Its cursors expire."""
        return self._actor(name).post_unloaded(work)

    async def delete(self, name: str) -> None:
        def erase() -> None:
            if not self.stores.delete(name) and name != wire.DEFAULT_AGENT:
                raise AgentNotFoundError(f"there is no agent {name!r}")

        await self.replace(name, erase).result()

    def is_loaded(self, name: str) -> bool:
        return name in self._actors and self._actors[name].is_loaded

    async def close(self) -> None:
        """Refuses new work, finishes what is queued, stores traces and unloads every agent."""
        self._closed = True
        self.feeds.close()
        for actor in self._actors.values():
            actor.dismiss()
        while self._actors:
            await self._actor_ended.wait()
        self.models.close()

    def _actor(self, name: str) -> Actor:
        if self._closed:
            raise UnavailableError("the daemon is stopping")
        actor = self._actors.get(name)
        if actor is None:
            if len(self._actors) >= self.residency.max_agents + MAX_WAITING_AGENTS:
                raise OverloadedError(f"{MAX_WAITING_AGENTS} agents already wait to be loaded")
            actor = self._actors[name] = Actor(name, self._around)
            self._nursery.start_soon(self._run, actor)
        return actor

    async def _run(self, actor: Actor) -> None:
        try:
            await actor.run()
        finally:
            del self._actors[actor.name]
            self._actor_ended.set()

    def _loaded(self) -> dict[str, Actor]:
        return {name: actor for name, actor in self._actors.items() if actor.is_loaded}

    def _nudge(self, name: str) -> None:
        if name in self._actors:
            self._actors[name].nudge()


def _max_watched(settings: Settings) -> int:
    # Agents that subscribers keep loaded must leave places for the others.
    return settings.max_loaded_agents * 3 // 4
