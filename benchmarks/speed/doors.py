"""Each way to a memory, and the timing of every feature through one."""

import json
import re
import shutil
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from benchmarks.speed.features import FEATURES, LIBRARY, WASM, Feature
from benchmarks.speed.gateway import Gateway
from benchmarks.speed.processes import STG, Daemon, Talker, check, environment, timed_command
from benchmarks.speed.relays import GoClient, Relay, RelayedMemory, Wasm
from benchmarks.speed.report import MIN_SAMPLES_FOR_P99, Figure, latency
from benchmarks.speed.run import TARGET_SIZE, Run
from benchmarks.speed.store import Case, Store
from benchmarks.speed.subjects.__main__ import once
from stg_api import v1, wire
from stg_engine import STGEngine

Timed: TypeAlias = tuple[float, object]
"""The seconds that a call took, and its answer."""

_CAP_SHARE = 0.05  # Of a run's cap. There are a thousand figures.
_P99_CAP_SHARE = 0.4  # A feature gets this much if that is enough for a p99.
_MIN_SAMPLES = 3  # So that a slow first call is not the p50.
_MCP_VERSION = "2025-06-18"


class Door(ABC):
    """Holds a copy of the store as the agent `default`, until `resources` is closed."""

    name: str

    def __init__(self, run: Run, store: Store, daemon: Daemon | None, resources: ExitStack) -> None:
        self._run, self._store, self._resources = run, store, resources
        self._daemon = daemon
        self._agent = wire.DEFAULT_AGENT
        self._open()

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def _memory(self) -> Any:
        """Returns a facade over the agent in use."""

    def _offers(self, feature: Feature) -> bool:
        return self.name not in feature.lacking

    def _time(self, feature: Feature, case: Case) -> Timed:
        return once(feature.python, self._memory(), case)

    def _delete(self) -> None:
        self._memory().call(v1.DeleteAgentRequest(), v1.DeleteAgentResponse)

    @contextmanager
    def _emptied(self) -> Iterator[None]:
        self._agent = self._run.new_name()
        yield
        self._delete()
        self._agent = wire.DEFAULT_AGENT

    def _sample(self, feature: Feature, case: Case) -> float:
        with self._emptied() if feature.empty else ExitStack():
            if feature.before:
                feature.before(self._memory(), case)
            seconds, answer = self._time(feature, case)
        if wanted := feature.shows(case):
            problem = f"{feature.name} through {self.name} did not show {wanted!r}"
            check(bool(re.search(wanted, str(answer), re.IGNORECASE)), problem)
        return seconds

    def _latency(self, feature: Feature) -> Figure:
        seconds: list[float] = []
        start = time.perf_counter()
        for case in self._store.cases:
            seconds.append(self._sample(feature, case))
            spent = (time.perf_counter() - start) / self._run.cap_s
            pace = spent * MIN_SAMPLES_FOR_P99 / len(seconds)
            enough = len(seconds) >= _MIN_SAMPLES or (feature.whole and spent > _P99_CAP_SHARE / 2)
            near_p99 = len(seconds) < MIN_SAMPLES_FOR_P99 and pace <= _P99_CAP_SHARE
            if spent > _CAP_SHARE and enough and not near_p99:
                break
        return latency(seconds)

    def measure(self) -> dict[str, Figure]:
        # Filling a large memory takes the same seconds through any door.
        fills = type(self) in (Library, Python) or self._store.size <= TARGET_SIZE
        chosen = [each for each in FEATURES if fills or self._run.everything or not each.empty]
        return {each.name: self._latency(each) for each in chosen if self._offers(each)}


class Library(Door):
    name = LIBRARY

    def _open(self) -> None:
        self._folder = Path(self._run.new_path())
        self._folder.mkdir()
        self._resources.callback(shutil.rmtree, self._folder)
        shutil.copy(self._store.file, self._folder / self._agent)
        self._engines: dict[str, STGEngine] = {}
        self._memory()

    def _memory(self) -> STGEngine:
        if self._agent not in self._engines:
            engine = STGEngine.open(self._folder / self._agent)
            self._engines[self._agent] = self._resources.enter_context(engine)
        return self._engines[self._agent]

    def _delete(self) -> None:
        self._engines.pop(self._agent).close()


class Python(Door):
    name = "gRPC, Python"

    def _open(self) -> None:
        assert self._daemon
        self._home, self._client = self._daemon.home, self._daemon.client
        self._memory().restore(self._store.file)
        self._memory().get_stats()  # Loads it.

    def _memory(self) -> Any:
        return self._client.agent(self._agent)

    def _time(self, feature: Feature, case: Case) -> Timed:
        if not feature.watched:
            return super()._time(feature, case)
        with closing(self._memory().watch()) as changes:
            return self._time_until(feature, case, lambda: next(changes))

    def _time_until(self, feature: Feature, case: Case, received: Callable[[], object]) -> Timed:
        memory = self._memory()
        seconds, (id, change) = once(lambda: (feature.python(memory, case), received()))
        check(f'"{id}"' in str(change), f"a watcher got {change} for {id}")
        return seconds, change


def _relayed(relay: Relay, agent: str, feature: Feature, case: Case) -> Timed:
    memory = RelayedMemory(relay, agent)
    memory.watched = feature.watched
    answer = feature.python(memory, case)
    return memory.seconds, answer


class Go(Python):
    name = "gRPC, Go"

    def _open(self) -> None:
        super()._open()
        self._relay = self._resources.enter_context(GoClient(wire.socket_path(self._home)))

    def _time(self, feature: Feature, case: Case) -> Timed:
        return _relayed(self._relay, self._agent, feature, case)


class Http(Python):
    name = "HTTP"

    def _open(self) -> None:
        super()._open()
        gateway = self._resources.enter_context(Gateway(self._home))
        self._connection = self._resources.enter_context(closing(gateway.connect()))

    def _offers(self, feature: Feature) -> bool:
        return feature.http is not None

    def _time(self, feature: Feature, case: Case) -> Timed:
        assert feature.http
        return once(self._ask, *feature.http(case))

    def _ask(self, path: str, body: object) -> object:
        if body:
            headers = {"Content-Type": "application/json"}
            self._connection.request("POST", path, json.dumps(body).encode(), headers)
        else:
            self._connection.request("GET", path)
        response = self._connection.getresponse()
        answer = json.load(response)
        check(response.status == 200, f"{path} failed: {answer}")
        # What only repeats the request must not pass for an answer.
        return [it for key, it in answer.items() if key not in ("query", "pattern", "target")]


class Mcp(Python):
    name = "MCP"

    def _open(self) -> None:
        super()._open()
        self._server = self._resources.enter_context(Talker([STG, "mcp"], self._home))
        host = {"name": "bench", "version": "0"}
        self._ask("initialize", protocolVersion=_MCP_VERSION, capabilities={}, clientInfo=host)
        self._server.tell(jsonrpc="2.0", method="notifications/initialized")

    def _offers(self, feature: Feature) -> bool:
        return feature.mcp is not None

    def _time(self, feature: Feature, case: Case) -> Timed:
        assert feature.mcp
        tool, arguments = feature.mcp(case)
        return once(lambda: self._ask("tools/call", name=tool, arguments=arguments))

    def _ask(self, method: str, **params: object) -> object:
        id = self._run.new_name()
        reply = self._server.order(jsonrpc="2.0", id=id, method=method, params=params)
        check("result" in reply and not reply["result"].get("isError"), f"MCP failed: {reply}")
        return reply["result"]


class Cli(Python):
    name = "CLI"

    def _offers(self, feature: Feature) -> bool:
        return feature.cli is not None

    def _time(self, feature: Feature, case: Case) -> Timed:
        assert feature.cli
        command = [STG, "--agent", self._agent, *feature.cli(case)]
        if not feature.watched:
            return timed_command(command, self._home)
        pipe, variables = subprocess.PIPE, environment(self._home)
        with subprocess.Popen(command, env=variables, stdout=pipe, stderr=pipe) as watcher:
            assert watcher.stdout
            assert watcher.stderr
            try:
                watcher.stderr.readline()  # It says that it has subscribed.
                return self._time_until(feature, case, watcher.stdout.readline)
            finally:
                watcher.kill()


class WebAssembly(Door):
    name = WASM

    def _open(self) -> None:
        self._relay = self._resources.enter_context(Wasm(self._run.folder))
        self._memory().import_file(self._store.export)

    def _memory(self) -> RelayedMemory:
        return RelayedMemory(self._relay, self._agent)

    def _time(self, feature: Feature, case: Case) -> Timed:
        return _relayed(self._relay, self._agent, feature, case)


def measured(
    door: type[Door], run: Run, store: Store, daemon: Daemon | None = None
) -> dict[str, Figure]:
    """Returns the latency of each feature that a door offers."""
    with ExitStack() as resources:
        return door(run, store, daemon, resources).measure()
