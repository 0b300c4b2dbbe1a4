"""What a daemon does because others share its agents. Without a database, none of it runs.

An agent belongs to the daemon that loaded it last, and only a caller makes a daemon take one.
"""

import logging
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, Protocol

import trio

from stg_api import StgError, UnavailableError
from stg_daemon import _faults
from stg_daemon._changes import Place
from stg_daemon._feeds import POLL_S, Feeds
from stg_daemon._mailbox import Mailbox, Ticket
from stg_daemon._stores import AgentMovedError, SharedStores, Standing
from stg_engine import Agent, Models, Store, retry_digest

_POLLS_FOR_LOADED = 5  # A stale copy that nobody watches only takes room, so there is no hurry.
_REMEMBER_LOSS_S = 60.0
_FIRST_PAUSE_S = 0.01
_MAX_PAUSE_S = 5.0
_THREADS = 32

_log = logging.getLogger(__name__)


class Holder(Protocol):
    """An actor."""

    def evict(self) -> bool: ...


@dataclass(slots=True)
class _Loss:
    at: float
    in_a_row: int = 0
    """How often the agent was taken from us before we could serve a call."""


class Ownership:
    def __init__(
        self,
        stores: SharedStores,
        feeds: Feeds,
        models: Models,
        loaded: Callable[[], dict[str, Any]],
    ) -> None:
        """`loaded` returns the actors that have an agent in memory, by name."""
        self._stores = stores
        self._feeds = feeds
        self._models = models
        self._loaded: Callable[[], dict[str, Holder]] = loaded
        self._losses: dict[str, _Loss] = {}
        self._threads = trio.CapacityLimiter(_THREADS)
        feeds.confirmed_at = trio.current_time()

    def was_lost(self, name: str) -> bool:
        """Whether another daemon took it lately, so that a watcher here is only coming back."""
        return name in self._losses

    async def opener(self, name: str, mailbox: Mailbox) -> Callable[[str], Store | None]:
        """Returns how to open an agent for those who wait."""
        if (loss := self._losses.get(name)) and loss.in_a_row > 1:
            # Two daemons that both have callers would otherwise undo each other's loads for ever.
            longest_s = min(_FIRST_PAUSE_S * 2 ** min(loss.in_a_row, 16), _MAX_PAUSE_S)
            await trio.sleep(random.uniform(0, longest_s))
        return self._stores.open if mailbox.has_caller() else self._stores.reopen

    async def confirm(self, name: str, agent: Agent, tickets: list[Ticket[Any]]) -> bool:
        """Before a turn: returns false if the copy is stale. If that is unknown, the tickets fail.

        They all came before this check, so what they read is no older than their calls.
        """

        def check() -> None:
            digests = []
            for call in filter(None, (ticket.call for ticket in tickets if ticket.writes)):
                with suppress(StgError):  # The call itself will be refused for it.
                    digests.append(retry_digest(*call))
            self._stores.confirm(name, agent.store, list(filter(None, digests)))
            creates = agent.store is None and any(ticket.writes for ticket in tickets)
            if creates and self._stores.deleted_id(name) > agent.core.last_id:
                raise AgentMovedError  # Since the load, another daemon has made and deleted it.

        if all(it.background and not (it.writes or it.watches) for it in tickets):
            return True  # Nobody is told what these read.
        try:
            await trio.to_thread.run_sync(check, limiter=self._threads)
        except AgentMovedError:
            self._note_loss(name).in_a_row += 1
            return False
        except Exception as error:  # noqa: BLE001 (a bug fails one turn, not the daemon)
            _fail(tickets, error)
            return True
        self._losses.pop(name, None)
        self._feeds.catch_up(name, Place.after(agent))
        return True

    async def visit(
        self, name: str, mailbox: Mailbox, attempt: Callable[[Agent, Ticket[Any]], None]
    ) -> None:
        """Serves the waiting watchers from a copy of an agent that stays with another daemon."""
        self._note_loss(name)
        waiting = [ticket for ticket in mailbox.take() if ticket.is_wanted()]
        mailbox.put_back([ticket for ticket in waiting if not ticket.watches])
        if not (tickets := [ticket for ticket in waiting if ticket.watches]):
            return

        def read() -> tuple[Place, Standing]:
            store, standing = self._stores.visit(name)
            agent = Agent(store, self._models)
            for ticket in tickets:
                attempt(agent, ticket)
            return Place.after(agent), standing

        try:
            head, standing = await trio.to_thread.run_sync(read, limiter=self._threads)
        except Exception as error:  # noqa: BLE001 (a bug fails one turn, not the daemon)
            _fail(tickets, error)
            return
        self._feeds.follow(name, head, standing)
        for ticket in tickets:
            ticket.finish()

    async def patrol(self) -> None:
        """Finds the agents that others have taken or changed while nobody called here."""
        limiter = trio.CapacityLimiter(1)
        for number in count():
            await trio.sleep(POLL_S)
            began, known = trio.current_time(), self._feeds.known()
            expected: dict[str, int | None] = {}
            if number % _POLLS_FOR_LOADED == 0:
                expected = dict.fromkeys(self._loaded())
                self._forget_losses(began - _REMEMBER_LOSS_S)
            expected |= {name: head.revision for name, (head, _) in known.items()}
            if not expected:
                continue
            try:
                found = await trio.to_thread.run_sync(
                    self._stores.surprises, expected, abandon_on_cancel=True, limiter=limiter
                )
            except Exception as error:  # noqa: BLE001 (a bug fails one poll, not the daemon)
                self._feeds.end_all(str(_as_stg_error(error)))
                continue
            loaded = self._loaded()
            for name, standing in found.items():
                if not standing.is_ours:
                    self._note_loss(name)
                    if name in loaded:
                        loaded[name].evict()
                # An actor that holds its agent tells the feed itself.
                if name in known and not (standing.is_ours and name in loaded):
                    self._feeds.compare(name, known[name], standing)
            self._feeds.confirmed_at = began

    def _note_loss(self, name: str) -> _Loss:
        if name not in self._losses:
            _log.debug("agent is with another daemon", extra={"agent": name})
        loss = self._losses.setdefault(name, _Loss(0))
        loss.at = trio.current_time()
        return loss

    def _forget_losses(self, before: float) -> None:
        self._losses = {name: loss for name, loss in self._losses.items() if loss.at >= before}


def _as_stg_error(error: Exception) -> StgError:
    if isinstance(error, AgentMovedError):
        return UnavailableError(f"{error}: try again")
    return error if isinstance(error, StgError) else _faults.report(error)


def _fail(tickets: list[Ticket[Any]], error: Exception) -> None:
    failure = _as_stg_error(error)
    for ticket in tickets:
        ticket.finish(failure)
