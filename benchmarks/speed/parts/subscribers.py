"""Watch: many subscribers across a crash, and one that never reads."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import islice
from typing import NamedTuple

from benchmarks.speed.processes import check
from benchmarks.speed.report import Figure, Row, Target, aside, latency, limited, rate, within
from benchmarks.speed.run import Run
from stg_api import v1
from stg_client import Client

_CHANGES = 60
_WATCHES_A_CONNECTION = 100
_DELIVERY_TIMEOUT_S = 120

_READERS = 4
_LARGE_CHANGES = 1_000
_LARGE_CHANGE_BYTES = 64_000  # In all, far more than gRPC's buffers take off the daemon.
_MAX_SLOWDOWN = Target(1.25)
_MAX_STALLED_MB = 16


def _ids(responses: Iterator[v1.WatchResponse]) -> Iterator[str]:
    return (item.id for response in responses for item in response.change.items)


def _across_a_crash(run: Run) -> Iterator[Row]:
    texts = list(dict.fromkeys(run.glosses))[:_CHANGES]

    def read(responses: Iterator[v1.WatchResponse]) -> list[str]:
        ids = []
        for item in (item for response in responses for item in response.change.items):
            ids.append(item.id)
            if item.memory.text == texts[-1]:
                break
        return ids

    # The clients close first, which frees any thread that still waits.
    with ThreadPoolExecutor(run.subscribers + 1) as threads, ExitStack() as stack:
        daemon = stack.enter_context(run.daemon())
        readers = []
        for number in range(run.subscribers):
            if number % _WATCHES_A_CONNECTION == 0:
                client = stack.enter_context(Client(home=daemon.home))
            readers.append(threads.submit(read, client.agent().watch()))
        memory, halfway = daemon.client.agent(), threading.Event()

        def crash() -> None:
            if halfway.wait(_DELIVERY_TIMEOUT_S):
                daemon.kill()
                daemon.start()

        written: list[str] = []
        crashed, start = threads.submit(crash), time.perf_counter()
        for text in texts:
            if len(written) == _CHANGES // 2:
                halfway.set()
            if text == texts[-1]:
                crashed.result()
            written.append(memory.remember(text))
        done, _ = wait(readers, _DELIVERY_TIMEOUT_S)
        elapsed_s = time.perf_counter() - start
        right = sum(not each.exception() and each.result() == written for each in done)
    yield limited(
        f"Subscribers, of {run.subscribers:,}, that missed, repeated or reordered any of "
        f"{_CHANGES} changes across `kill -9`",
        Figure(run.subscribers - right),
        0,
    )
    yield aside(Row("Deliveries, with the restart", rate(run.subscribers * _CHANGES, elapsed_s)))


class _Delivery(NamedTuple):
    latency: Figure
    growth_bytes: int


def _deliver(run: Run, *, stalled: bool) -> _Delivery:
    """Times each write until all readers have it."""
    metadata = {"padding": "x" * _LARGE_CHANGE_BYTES}
    with run.daemon() as daemon, Client(home=daemon.home) as other:
        memory = daemon.client.agent()
        readers = [_ids(memory.watch()) for _ in range(_READERS)]
        unread = _ids(other.agent().watch()) if stalled else None
        before, seconds, written = daemon.resident_bytes(), [], []
        for number in range(_LARGE_CHANGES):
            start = time.perf_counter()
            written.append(memory.remember(f"Change {number}", metadata=metadata))
            check(all(next(each) == written[-1] for each in readers), "a reader missed a change")
            seconds.append(time.perf_counter() - start)
        growth_bytes = daemon.resident_bytes() - before
        if unread:
            caught_up = list(islice(unread, len(written))) == written
            check(caught_up, "the stalled subscriber did not get every change in the end")
    return _Delivery(latency(seconds), growth_bytes)


def measure(run: Run) -> Iterator[Row]:
    yield from _across_a_crash(run)
    without, beside = _deliver(run, stalled=False), _deliver(run, stalled=True)
    work = f"From a write to {_READERS} readers, beside one that never reads"
    yield within(work, beside.latency, "without it", without.latency, _MAX_SLOWDOWN)
    yield limited(
        f"Daemon memory for it, {_LARGE_CHANGES * _LARGE_CHANGE_BYTES / 1e6:.0f} MB behind",
        Figure((beside.growth_bytes - without.growth_bytes) / 1e6, "MB"),
        _MAX_STALLED_MB,
    )
