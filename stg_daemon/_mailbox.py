"""What is sent to an actor, and where it waits."""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import trio

from stg_api import DeadlineExceededError, Method, OverloadedError, StgError, wire
from stg_daemon._costs import Cost
from stg_engine import Agent

T = TypeVar("T")

MAILBOX_BYTES = 4 * wire.MAX_REQUEST_BYTES
FEW_CALLS = 32  # So many may wait however slow they are, unless their deadline is too near.
_SHORT_WAIT_S = 0.01


class Event(Protocol):
    """Trio's or asyncio's."""

    def set(self) -> None: ...
    def wait(self) -> Awaitable[object]: ...


@dataclass(slots=True, eq=False)
class Outcome(Generic[T]):
    """The result of something that an actor will do."""

    done: bool = field(default=False, init=False)
    abandoned: bool = field(default=False, init=False)
    value: T = field(init=False)
    error: StgError | None = field(default=None, init=False)
    _event: Event | None = field(default=None, init=False)

    def finish(self, error: StgError | None = None) -> None:
        """Releases the waiter, with this error in place of what the work gave."""
        self.error = error or self.error
        self.done = True
        if self._event is not None:
            self._event.set()

    async def result(self, make_event: Callable[[], Event] = trio.Event) -> T:
        """Waits for the result. Cancelling drops work that has not begun, and no other."""
        if not self.done:
            self._event = make_event()
            try:
                await self._event.wait()
            finally:
                self.abandoned = True
        if self.error is not None:
            raise self.error
        return self.value


@dataclass(slots=True, eq=False)
class Ticket(Outcome[T]):
    """Work on an agent. It raises a `StgError` other than `InternalError` only with no change."""

    work: Callable[[Agent], T]
    writes: bool = False
    slow: bool = False
    """It runs in a thread."""
    asks: bool = False
    """It asks a question, so it too runs in a thread if the agent has models."""
    missing_ok: bool = False
    background: bool = False
    """It is the daemon's own: never refused for lack of room, and no reason to stay loaded."""
    watches: bool = False
    """It is a subscriber's, and no reason to take the agent from another daemon."""
    call: tuple[Method, bytes] | None = None
    """What it applies, so that a stored reply to it can be read ahead."""
    size_bytes: int = 0
    deadline: float = math.inf
    """On Trio's clock."""
    cost: Cost | None = None

    def is_wanted(self) -> bool:
        """Returns whether anyone still waits for it. If its deadline has passed, it fails now."""
        if not self.done and self.deadline <= trio.current_time():
            self.finish(DeadlineExceededError("the deadline passed before the call's turn came"))
        return not (self.done or self.abandoned)


class Mailbox:
    """Tickets in order of arrival. When it is full, or the wait is long, a newcomer is refused.

    Without the second rule, each call of a long queue would start just before its deadline and
    finish after it, and the agent would work all the time for nobody.
    """

    def __init__(self, max_calls: int, max_wait_s: float) -> None:
        self.max_calls = max_calls
        self.max_wait_s = max_wait_s
        self._tickets: list[Ticket[Any]] = []
        self._calls = 0
        self._bytes = 0
        self._costs: dict[Cost, int] = {}
        self._turn_ends_at = 0.0

    def __len__(self) -> int:
        return len(self._tickets)

    def put(self, ticket: Ticket[Any]) -> None:
        if not ticket.background:
            if self._calls >= self.max_calls:
                raise OverloadedError(f"{self.max_calls} calls already wait for this agent")
            if self._bytes + ticket.size_bytes > MAILBOX_BYTES:
                raise OverloadedError(f"at most {MAILBOX_BYTES >> 20} MiB may wait for one agent")
            if self._calls:
                self._check_wait(ticket)
            self._calls += 1
            self._bytes += ticket.size_bytes
            if ticket.cost is not None:
                self._costs[ticket.cost] = self._costs.get(ticket.cost, 0) + 1
        self._tickets.append(ticket)

    def _check_wait(self, ticket: Ticket[Any]) -> None:
        wait_s = self._work_s() + max(0.0, self._turn_ends_at - time.perf_counter())
        if wait_s > self.max_wait_s and self._calls >= FEW_CALLS:
            raise OverloadedError(f"over {self.max_wait_s:g} s of work waits for this agent")
        # Half, since a write is answered only with the others of its turn.
        if wait_s > _SHORT_WAIT_S and wait_s > (ticket.deadline - trio.current_time()) / 2:
            raise OverloadedError("more work waits for this agent than the call's deadline allows")

    def _work_s(self) -> float:
        return sum(cost.seconds * count for cost, count in self._costs.items())

    def put_back(self, tickets: list[Ticket[Any]]) -> None:
        self._tickets[:0] = tickets

    def has_wanted(self) -> bool:
        return any(ticket.is_wanted() for ticket in self._tickets)

    def has_caller(self) -> bool:
        return any(ticket.is_wanted() and not ticket.watches for ticket in self._tickets)

    def take(self) -> list[Ticket[Any]]:
        tickets, self._tickets = self._tickets, []
        self._turn_ends_at = time.perf_counter() + self._work_s()
        self._calls = self._bytes = 0
        self._costs.clear()
        return tickets


class Signal:
    """Wakes one waiting task. Signals given while it is not waiting count as one."""

    def __init__(self) -> None:
        self._event = trio.Event()

    def set(self) -> None:
        self._event.set()

    async def wait(self, deadline: float = math.inf) -> None:
        with trio.move_on_at(deadline):
            await self._event.wait()
            self._event = trio.Event()
