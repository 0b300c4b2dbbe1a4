"""Kills, freezes and adds daemons under writers, readers and watchers, and checks what they saw."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import cycle
from typing import NamedTuple, TypeVar

from examples.cluster.servers import PATIENCE_S, ClusterError, Daemon, Nginx, query, wait_until
from stg_api import Memory, StgError, UnavailableError, items, v1
from stg_client import Client

T = TypeVar("T")

AGENTS = 100
FAILOVER_S = 5.0

_WRITERS = 10
_PAUSE_S = 0.03  # Between one writer's writes.
_SENDING_S = 0.5
_NGINX_PATIENCE_S = 4  # The config that we ship waits longer for a frozen daemon.


class Check(NamedTuple):
    promise: str
    faults: list[str]


class Outcome(NamedTuple):
    checks: list[Check]
    failover_s: float
    """From the kill until every agent had answered a new write."""


class _User:
    """Writes numbered episodes to one agent, reads after each, and may watch them arrive."""

    def __init__(self, client: Client, name: str) -> None:
        self.memory = client.agent(name)
        self.written: list[str] = []
        self.times: list[tuple[float, float]] = []  # When each write began, and was acknowledged.
        self.watched: list[str] = []
        self.stale_reads: list[str] = []

    def write(self) -> None:
        text, began = f"note {len(self.written)}", time.monotonic()
        self.send(text)
        self.written.append(text)
        self.times.append((began, time.monotonic()))
        self.read(self.memory)

    def send(self, text: str) -> None:
        # In a thread the same words may be said twice, so only the request_id prevents that.
        request = v1.WriteRequest(items=[items.episode(text, thread="t")], request_id=text)
        _patiently(lambda: self.memory.call(request, v1.WriteResponse))

    def read(self, memory: Memory) -> None:
        acknowledged = set(self.written)
        if missing := acknowledged - {each.text for each in _patiently(memory.dump)}:
            self.stale_reads.append(f"{self.memory.name} lacked {sorted(missing)}")

    def watch(self, changes: Iterator[v1.WatchResponse]) -> None:
        for response in changes:
            self.watched += [item.memory.text for item in response.change.items if item.memory.text]

    def stored(self) -> list[str]:
        return [memory.text for memory in _patiently(self.memory.dump)]

    def answered_at(self, moment: float) -> float | None:
        return next((ended for began, ended in self.times if began > moment), None)


def _patiently(call: Callable[[], T]) -> T:
    give_up = time.monotonic() + PATIENCE_S
    while True:
        try:
            return call()
        except UnavailableError:  # The client gives up after 10 s, and a busy machine is slow.
            if time.monotonic() > give_up:
                raise


def _write(users: list[_User], stopping: threading.Event) -> None:
    for user in cycle(users):
        if stopping.wait(_PAUSE_S):
            return
        user.write()


def run(database_url: str, say: Callable[[str], None]) -> Outcome:
    """Runs the scenario on an empty database. Raises `ClusterError` if it gets stuck."""
    with ExitStack() as stack:
        daemons = [stack.enter_context(Daemon(database_url)) for _ in range(3)]
        nginx = stack.enter_context(Nginx([it.address for it in daemons], _NGINX_PATIENCE_S))
        token = daemons[0].client.create_token(["write"], prefixes=["agent-"]).secret
        client = stack.enter_context(Client(nginx.address, token))
        users = [_User(client, f"agent-{number}") for number in range(AGENTS)]
        stopping = threading.Event()
        stack.callback(stopping.set)
        errors: list[str] = []
        # Not all: a daemon looks after watched agents, so only the others' copies stay stale.
        watchers = users[::2]
        for user in watchers:
            _started(errors, user.watch, user.memory.watch())
        writers = [_started(errors, _write, users[n::_WRITERS], stopping) for n in range(_WRITERS)]

        def until(condition: Callable[[], object], what: str) -> None:
            wait_until(lambda: errors or condition(), what)
            if errors:
                raise ClusterError(errors[0])

        def served_by(count: int, since: float) -> float:
            """Waits until so many daemons share the agents. Returns when all had answered."""
            owners = "SELECT DISTINCT owner FROM stg.agents"
            until(lambda: all(user.answered_at(since) for user in users), "every agent answers")
            until(lambda: len(query(database_url, owners)) == count, f"{count} daemons serve")
            return max(user.answered_at(since) or 0 for user in users) - since

        served_by(3, time.monotonic())
        say(f"Three daemons behind nginx serve {AGENTS} agents, with writers and watchers.")

        killed, frozen = daemons[:2]
        held, began = _loaded(killed), time.monotonic()
        killed.stop()
        failover_s = served_by(2, began)
        say(f"Killed one that had {held} agents. All answered again after {failover_s:.1f} s.")

        held, began = _loaded(frozen), time.monotonic()
        frozen.send(signal.SIGSTOP)
        seconds = served_by(1, began)
        say(f"Froze one that had {held} agents. All answered again after {seconds:.1f} s.")

        # These reads go round nginx, and wait for it, so they reach its stale copies first.
        readers = [_started(errors, it.read, frozen.client.agent(it.memory.name)) for it in users]
        time.sleep(_SENDING_S)
        frozen.send(signal.SIGCONT)
        until(lambda: not any(reader.is_alive() for reader in readers), "it has answered")
        served_by(2, time.monotonic())
        served_by(2, time.monotonic())
        say("Woke it, asked it at once about every agent, and nginx gave it agents again.")

        added = stack.enter_context(Daemon(database_url))
        nginx.add(added.address)
        served_by(3, time.monotonic())
        served_by(3, time.monotonic())
        say(f"Added a fourth, which took {_loaded(added)} agents.")

        stopping.set()
        until(lambda: not any(writer.is_alive() for writer in writers), "the writers have ended")
        for user in users:
            user.send(user.written[0])
        say("Sent each agent's first write again, as a client does whose reply was lost.")
        until(lambda: all(it.written[-1] in it.watched for it in watchers), "all is seen")
        return Outcome(list(_checks(users, watchers)), failover_s)


def _checks(users: list[_User], watchers: list[_User]) -> Iterator[Check]:
    def differing(among: list[_User], seen: Callable[[_User], list[str]]) -> list[str]:
        found = {user: seen(user) for user in among}
        return [
            f"{user.memory.name} wrote {user.written}, and has {texts}"
            for user, texts in found.items()
            if texts != user.written
        ]

    count = sum(len(user.written) for user in users)
    yield Check(
        f"each of {count:,} acknowledged writes is stored once", differing(users, _User.stored)
    )
    stale = [fault for user in users for fault in user.stale_reads]
    yield Check(f"none of {count + len(users):,} reads missed an acknowledged write", stale)
    watched = differing(watchers, lambda user: user.watched)
    yield Check(f"{len(watchers)} watchers saw every write once, in order", watched)


def _loaded(daemon: Daemon) -> int:
    return daemon.client.status().loaded_agents


def _started(errors: list[str], work: Callable[..., None], *arguments: object) -> threading.Thread:
    def guarded() -> None:
        try:
            work(*arguments)
        except StgError as error:  # Closing the client ends a thread this way too.
            errors.append(f"{type(error).__name__} in {work.__name__}: {error}")

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    return thread
