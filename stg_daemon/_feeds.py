"""What subscribers share. An actor publishes here, and never waits for one of them."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias

import trio

from stg_api import OverloadedError, UnavailableError
from stg_daemon._activations import ActivationLog, Selector
from stg_daemon._changes import START, ChangeCache, Place
from stg_daemon._mailbox import Signal
from stg_daemon._stores import Standing
from stg_engine import Agent

POLL_S = 1.0
"""How often a daemon that shares its agents asks what has become of the watched ones."""

Known: TypeAlias = tuple[Place, Standing | None]
"""A feed's head, and the agent's standing then if it was with another daemon."""


@dataclass(slots=True, eq=False)
class Subscriber:
    feed: "Feed"
    activations: ActivationLog | None
    wake: Signal = field(default_factory=Signal)
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    ending: str = ""
    """Why it must resume in a new stream, which a proxy can send to the agent's owner."""


class Feed:
    """One agent's subscribers. It outlives the actor, so it need not keep the agent loaded."""

    def __init__(self) -> None:
        self.head = START
        """The place after the last commit."""
        self.is_checked = False
        """Whether the head was ever checked against shared stores."""
        self.visited: Standing | None = None
        self.changes = ChangeCache()
        self.subscribers: set[Subscriber] = set()
        self.listeners: dict[Selector, set[Subscriber]] = {}
        self.logs: dict[Selector, ActivationLog] = {}

    def move_head(self, head: Place, *, erased: bool) -> None:
        if erased or not self.head.leads_to(head):
            self.changes.clear()
            for log in self.logs.values():
                log.clear()
        self.head = head
        for subscriber in self.subscribers:
            subscriber.wake.set()

    def end(self, reason: str) -> None:
        self.changes.drop_steps()  # Another daemon may have erased some of it.
        for subscriber in self.subscribers:
            subscriber.ending = reason
            subscriber.wake.set()


class Feeds:
    """The feed of each agent that has subscribers."""

    def __init__(self, max_subscribers: int, max_watched: int, nudge: Callable[[str], None]):
        """`nudge` tells an agent's actor that nobody wants its activations any more."""
        self.subscriber_count = 0
        self.confirmed_at = math.inf
        """Until when, on Trio's clock, no other daemon had changed an agent unnoticed."""
        self._max_subscribers = max_subscribers
        self._max_watched = max_watched
        self._nudge = nudge
        self._feeds: dict[str, Feed] = {}
        self._watched: set[str] = set()
        self._closed = False

    def set_limits(self, max_subscribers: int, max_watched: int) -> None:
        """They apply to new subscribers."""
        self._max_subscribers, self._max_watched = max_subscribers, max_watched

    def wants_activations(self, name: str) -> bool:
        return name in self._watched

    def publish(self, name: str, agent: Agent, clock: Callable[[], float]) -> None:
        """Passes on what is new in an agent that has nothing uncommitted."""
        feed = self._feeds.get(name)
        if feed is None:
            return
        head = Place.after(agent)
        if head != feed.head:
            feed.move_head(head, erased=agent.erased_revision > feed.head.revision)
        if feed.logs and (activations := agent.core.take_activations()):
            for selector, log in feed.logs.items():
                if log.append(activations, agent, clock()):
                    for subscriber in feed.listeners[selector]:
                        subscriber.wake.set()

    def reset(self, name: str) -> None:
        """Notes that an agent was deleted or replaced."""
        if name in self._feeds:
            self._feeds[name].move_head(START, erased=True)

    def catch_up(self, name: str, head: Place) -> None:
        """Notes the head of an agent that is ours, where another daemon may have left it."""
        if feed := self._feeds.get(name):
            feed.is_checked, feed.visited = True, None
            if head != feed.head:
                feed.move_head(head, erased=True)

    def follow(self, name: str, head: Place, standing: Standing) -> None:
        """Notes the head of an agent that another daemon has."""
        if feed := self._feeds.get(name):
            feed.is_checked, feed.visited = True, standing
            if head != feed.head:
                feed.changes.drop_steps()
                feed.move_head(head, erased=False)

    def known(self) -> dict[str, Known]:
        return {name: (it.head, it.visited) for name, it in self._feeds.items() if it.is_checked}

    def compare(self, name: str, known: Known, standing: Standing) -> None:
        """Ends an agent's subscriptions unless its feed has seen this standing, or a later one."""
        feed = self._feeds.get(name)
        if feed and (feed.head, feed.visited) == known and feed.visited != standing:
            feed.end("the agent has gone on in another daemon")

    def end_all(self, reason: str) -> None:
        for feed in self._feeds.values():
            feed.end(reason)

    def close(self) -> None:
        """Ends every subscription with `UnavailableError`, even one that is stuck sending."""
        self._closed = True
        for feed in self._feeds.values():
            for subscriber in feed.subscribers:
                subscriber.scope.cancel()

    @contextmanager
    def subscribe(self, name: str, selector: Selector | None) -> Iterator[Subscriber]:
        """Subscribes to an agent's commits, and with a selector to its activations too."""
        if self.subscriber_count >= self._max_subscribers:
            raise OverloadedError(f"the daemon has its {self._max_subscribers} subscribers")
        if selector and name not in self._watched and len(self._watched) >= self._max_watched:
            raise OverloadedError(f"activations of {self._max_watched} agents are watched already")
        feed = self._feeds.setdefault(name, Feed())
        subscriber = Subscriber(feed, None)
        feed.subscribers.add(subscriber)
        self.subscriber_count += 1
        if selector:
            subscriber.activations = feed.logs.setdefault(selector, ActivationLog(selector))
            feed.listeners.setdefault(selector, set()).add(subscriber)
            self._watched.add(name)
        if self._closed:
            subscriber.scope.cancel()
        try:
            with subscriber.scope:
                yield subscriber
            if subscriber.scope.cancelled_caught:
                raise UnavailableError("the daemon is stopping")
        finally:
            self._unsubscribe(name, selector, subscriber)

    def _unsubscribe(self, name: str, selector: Selector | None, subscriber: Subscriber) -> None:
        feed = subscriber.feed
        self.subscriber_count -= 1
        feed.subscribers.remove(subscriber)
        if not feed.subscribers:
            del self._feeds[name]
        if selector:
            feed.listeners[selector].remove(subscriber)
            if not feed.listeners[selector]:
                del feed.listeners[selector], feed.logs[selector]
            if not feed.logs:
                self._watched.remove(name)
                self._nudge(name)
