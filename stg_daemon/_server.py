"""The daemon's life: claim the home, listen, serve, reload, drain."""

import gc
import logging
import os
import resource
import signal
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import trio

from stg_api import StgError, UnavailableError, v1
from stg_daemon import _faults, _logs, _secrets, _settings
from stg_daemon._agents import Agents
from stg_daemon._bridge import on_signal
from stg_daemon._calls import Daemon
from stg_daemon._home import Home
from stg_daemon._listeners import Listeners
from stg_daemon._mailbox import Signal
from stg_daemon._notify import Notifier
from stg_daemon._residency import agents_within
from stg_daemon._servicer import Servicer
from stg_daemon._settings import Settings
from stg_daemon._storage import Storage
from stg_daemon._tokens import Tokens

_WANTED_OPEN_FILES = 10_240  # The most that macOS grants.
_STORING_S = 50  # For the last commits of a stop.
_LONGEST_STOP_S = 365 * 86_400
_GC_OBJECTS = 20_000  # At the default of 700, a few calls in flight set off a collection.

_log = logging.getLogger(__name__)


async def serve(path: Path, idle_exit_s: float | None) -> None:
    """Serves a home until a signal, a `Stop` call or `idle_exit_s` without calls."""
    home = Home(path)
    settings = _load_settings(home)
    _logs.configure(settings)
    async with trio.open_nursery() as nursery:
        server = _Server(home, settings, nursery)
        try:
            with home.claimed():
                await server.start()
                await server.until_stopping(idle_exit_s)
                await server.drain()
            server.daemon.stopped.set()
        finally:
            await server.listeners.close()
            server.storage.close()
        nursery.cancel_scope.cancel()


class _Server:
    def __init__(self, home: Home, settings: Settings, nursery: trio.Nursery) -> None:
        self.storage = Storage(home, settings)
        agents = Agents(nursery, self.storage.stores, settings)
        tokens = Tokens(self.storage.tokens, agents.clock)
        status = v1.GetStatusResponse(process_id=os.getpid())
        status.start_time.FromSeconds(int(agents.clock()))
        self.daemon = Daemon(home, settings, agents, tokens, status, self.reload)
        self._servicer = Servicer(self.daemon, nursery)
        self.listeners = Listeners(self.daemon, self._servicer, nursery)
        self._nursery = nursery
        self._notifier = Notifier()
        self._certificate: _secrets.Certificate | None = None
        self._changing = trio.Lock()
        self._hangup = Signal()

    async def start(self) -> None:
        on_signal(signal.SIGTERM, self.daemon.stopping.set)
        on_signal(signal.SIGINT, self.daemon.stopping.set)
        on_signal(signal.SIGHUP, self._hangup.set)
        await self.storage.open()
        await self._apply(self.daemon.settings)
        if self.daemon.tokens.is_shared:
            self._nursery.start_soon(self.daemon.tokens.follow)
        await self.listeners.open_unix()
        if _load_settings(self.daemon.home) != self.daemon.settings:
            self._hangup.set()  # `stg config set` came just now, and found no daemon to tell.
        gc.freeze()  # Or each full collection walks all that was imported, while callers wait.
        gc.set_threshold(_GC_OBJECTS)
        self._announce("serving")
        self._nursery.start_soon(self._notifier.feed_watchdog)
        self._nursery.start_soon(self._reload_on_hangup)

    async def until_stopping(self, idle_exit_s: float | None) -> None:
        stopping = self.daemon.stopping
        while not stopping.is_set():
            if idle_exit_s is None:
                await stopping.wait()
            elif (left_s := idle_exit_s - self._servicer.idle_s()) > 0:
                with trio.move_on_after(left_s):
                    await stopping.wait()
            else:
                stopping.set()

    async def drain(self) -> None:
        async with self._changing:
            _log.info("stopping")
            # The unit's own timeout knows nothing of `stop_grace_s`, and ends in SIGKILL.
            needed_s = min(self.daemon.settings.stop_grace_s + _STORING_S, _LONGEST_STOP_S)
            self._notifier.send("STOPPING=1", f"EXTEND_TIMEOUT_USEC={int(needed_s * 1e6)}")
            await self.listeners.withdraw()
        self.daemon.agents.feeds.close()
        await self._servicer.drain(self.daemon.settings.stop_grace_s)
        await self.daemon.agents.close()

    async def reload(self) -> None:
        """Takes the settings as they are now, or raises and keeps the old. It is not cancelled."""
        async with self._changing:
            if self.daemon.stopping.is_set():
                raise UnavailableError("the daemon is stopping")
            began, failure = time.monotonic(), None
            self._notifier.send("RELOADING=1", f"MONOTONIC_USEC={int(began * 1e6)}")
            try:
                with trio.CancelScope(shield=True):
                    await self._apply(_load_settings(self.daemon.home))
            except Exception as error:  # noqa: BLE001 (a bug fails one reload, not the daemon)
                failure = error if isinstance(error, StgError) else _faults.report(error)
            self.daemon.agents.measures.reloads.add_since(began, failed=failure is not None)
            if failure is not None:
                _log.error("reload failed, so the old settings stay", extra={"error": failure})
                self._notifier.send("READY=1")
                raise failure
            self._announce("reloaded")

    async def _reload_on_hangup(self) -> None:
        while True:
            await self._hangup.wait()
            with suppress(StgError):  # It is in the log.
                await self.reload()

    async def _apply(self, settings: Settings) -> None:
        daemon = self.daemon
        certificate = _secrets.read_certificate(settings, daemon.home.path, os.environ)
        first_token = _secrets.read_first_token(settings, daemon.home.path, os.environ)
        await self.storage.configure(settings)
        try:
            await daemon.tokens.refresh()
            await self.listeners.configure(settings, certificate)
            if first_token is not None:
                await daemon.tokens.adopt_first(first_token)
        except StgError:
            if settings is not daemon.settings:  # At the start there is nothing to go back to.
                await self.listeners.configure(daemon.settings, self._certificate)
                await self.storage.configure(daemon.settings)
            raise
        daemon.settings, self._certificate = settings, certificate
        daemon.agents.configure(settings)
        _logs.configure(settings)

    def _announce(self, event: str) -> None:
        status = self.daemon.status
        places = {
            "socket": str(self.daemon.home.socket),
            "address": status.address,
            "metrics_address": status.metrics_address,
        }
        _log.info(event, extra={key: place for key, place in places.items() if place})
        self._notifier.send("READY=1")


def _load_settings(home: Home) -> Settings:
    settings = _settings.load(home.path, os.environ)
    max_agents, open_files = settings.max_loaded_agents, _raise_open_file_limit()
    if not settings.database_url:
        max_agents = min(max_agents, agents_within(open_files))
    return msgspec.structs.replace(settings, max_loaded_agents=max_agents)


def _raise_open_file_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return _WANTED_OPEN_FILES
    wanted = _WANTED_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _WANTED_OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return max(soft, wanted)
