"""Serves the measures to Prometheus. It is imported only if they are asked for."""

import socket
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from http import HTTPStatus
from itertools import accumulate

import h11
import trio
from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from stg_api import UnauthenticatedError
from stg_daemon import _faults
from stg_daemon._agents import Agents
from stg_daemon._measures import BOUNDS_S, Timing
from stg_daemon._tokens import Tokens

MAX_CONNECTIONS = 64
_CONNECTION_S = 10.0
_ACCEPT_PAUSE_S = 0.1
_BOUNDS = (*map(str, BOUNDS_S), "+Inf")


class _Collector(Collector):
    def __init__(self, agents: Agents) -> None:
        self._agents = agents

    def collect(self) -> Iterator[Metric]:
        agents, measures = self._agents, self._agents.measures
        yield from _timed("call", "Calls", measures.calls, "method", "code")
        yield from _timed("job", "Scheduled jobs", measures.jobs, "job_name")
        yield from _timed("commit", "Commits", {"": measures.commits})
        yield from _timed("load", "Loads of an agent", {"": measures.loads})
        yield from _timed("reload", "Reloads of the settings", {"": measures.reloads})
        depths, residency = agents.mailbox_depths(), agents.residency
        for name, meaning, value in (
            ("open_calls", "Calls and streams under way", measures.open_calls),
            ("subscribers", "Open watches", agents.feeds.subscriber_count),
            ("mailbox_depth", "Calls that wait in all mailboxes", sum(depths)),
            ("mailbox_depth_max", "Calls that wait in the fullest mailbox", max(depths, default=0)),
            ("agents_loaded", "Agents in memory", residency.loaded),
            ("agents_waiting", "Agents that wait for a place in memory", residency.waiting),
            ("agents_memory_bytes", "What loaded agents take, estimated", residency.resident_bytes),
            ("agents_memory_budget_bytes", "What loaded agents may take", residency.budget_bytes),
        ):
            yield GaugeMetricFamily(f"stg_{name}", f"{meaning}.", value)


def _timed(
    name: str, meaning: str, timings: Mapping[str, Timing], label: str = "", result: str = "outcome"
) -> Iterator[Metric]:
    labels = [label] if label else []
    counts = CounterMetricFamily(f"stg_{name}s", f"{meaning} that ended.", labels=[*labels, result])
    durations = HistogramMetricFamily(
        f"stg_{name}_duration_seconds", f"{meaning} by their duration.", labels=labels
    )
    for key, timing in timings.items():
        values = [key] if label else []
        for outcome, count in timing.outcomes.items():
            counts.add_metric([*values, outcome], count)
        buckets = list(zip(_BOUNDS, accumulate(timing.buckets), strict=True))
        durations.add_metric(values, buckets, timing.total_s)
    yield counts
    yield durations


class Exporter:
    """Answers `GET /metrics` for any valid token, once on each connection."""

    def __init__(
        self, agents: Agents, tokens: Tokens, tls: Callable[[], ssl.SSLContext | None]
    ) -> None:
        self._tokens = tokens
        self._tls = tls
        self._registry = CollectorRegistry()
        self._registry.register(_Collector(agents))
        ProcessCollector(registry=self._registry)

    async def serve(self, bound: socket.socket) -> None:
        """Serves a listening socket until it is cancelled."""
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(bound))
        async with listener, trio.open_nursery() as nursery:
            while True:
                try:
                    stream = await listener.accept()
                except OSError:  # Out of descriptors or memory, for now.
                    await trio.sleep(_ACCEPT_PAUSE_S)
                    continue
                if len(nursery.child_tasks) < MAX_CONNECTIONS:
                    nursery.start_soon(self._converse, stream)
                else:
                    await stream.aclose()

    async def _converse(self, plain: trio.SocketStream) -> None:
        stream: trio.abc.Stream = plain
        if context := self._tls():
            stream = trio.SSLStream(plain, context, server_side=True, https_compatible=True)
        http = h11.Connection(h11.SERVER)
        try:
            with (
                plain.socket,
                trio.move_on_after(_CONNECTION_S),
                suppress(trio.BrokenResourceError, h11.RemoteProtocolError),
            ):
                while (request := http.next_event()) is h11.NEED_DATA:
                    http.receive_data(bytes(await stream.receive_some()))
                if isinstance(request, h11.Request):
                    status, headers, body = self._answer(request)
                    headers += [("content-length", str(len(body))), ("connection", "close")]
                    head = h11.Response(status_code=status, reason=status.phrase, headers=headers)
                    await stream.send_all(http.send(head) + body)
        except Exception as error:  # noqa: BLE001 (a bug fails one scrape, not the daemon)
            _faults.report(error)

    def _answer(self, request: h11.Request) -> tuple[HTTPStatus, list[tuple[str, str]], bytes]:
        headers = {key: value.decode("latin-1") for key, value in request.headers}
        try:
            self._tokens.authenticate(headers.get(b"authorization"))
        except UnauthenticatedError as error:
            return HTTPStatus.UNAUTHORIZED, [("www-authenticate", "Bearer")], f"{error}\n".encode()
        if request.target.partition(b"?")[0] != b"/metrics":
            return HTTPStatus.NOT_FOUND, [], b""
        if request.method != b"GET":
            return HTTPStatus.METHOD_NOT_ALLOWED, [("allow", "GET")], b""
        encode, content_type = choose_encoder(headers.get(b"accept", ""))
        return HTTPStatus.OK, [("content-type", content_type)], encode(self._registry)
