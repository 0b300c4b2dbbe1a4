"""A real daemon that is offered ten times what it can do, by callers that never wait."""

import json
import random
import subprocess
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

import psutil
import pytest

from conftest import ROOT
from daemons import DaemonProcess
from stg_api import METHODS, items, v1, wire

WORDS = [f"w{number}x" for number in range(3_000)]
FLOOD = ROOT / "target" / "clients" / "flood"


def words(rng, count):
    return " ".join(rng.choices(WORDS, k=count))


def recall(rng):
    return v1.RecallRequest(question=words(rng, 3), limit=10, learn=True)


def write(rng):
    return v1.WriteRequest(items=[items.episode(words(rng, 10))])


def batch(rng):
    return v1.BatchRecallRequest(requests=[recall(rng) for _ in range(200)])


def bulk_write(rng):
    return v1.WriteRequest(items=[items.episode(words(rng, 10)) for _ in range(1_000)])


class Flood:
    """How long the calls took by status, and what a quiet agent and the daemon's memory showed."""

    def __init__(self, daemon, requests, calls, callers=0, per_second=0, deadline_s=120):
        order = {
            "address": f"unix:{wire.socket_path(daemon.home)}",
            "agent": "busy",
            "method": METHODS[type(requests[0])].path,
            "requests": [b64encode(each.SerializeToString()).decode() for each in requests],
            "perSecond": per_second,
            "calls": calls,
            "callers": callers,
            "deadlineS": deadline_s,
        }
        quiet, process = daemon.agent("quiet"), psutil.Process(daemon.process.pid)
        self.quiet_s, self.resident = [], [process.memory_info().rss]
        with ThreadPoolExecutor() as pool:
            output = pool.submit(subprocess.check_output, FLOOD, input=json.dumps(order), text=True)
            while not output.done():
                began = time.monotonic()
                assert quiet.recall("tea").memories
                self.quiet_s.append(time.monotonic() - began)
                self.resident.append(process.memory_info().rss)
                time.sleep(0.05)
        outcome = json.loads(output.result())
        self.seconds = outcome["seconds"]
        self.served_per_s = len(self.seconds.get("OK", [])) / outcome["elapsed_s"]

    def __str__(self):
        calls = (
            f"{len(s):,} {code} in {median(s) * 1e3:,.1f} ms" for code, s in self.seconds.items()
        )
        return (
            f"{self.served_per_s:,.0f} served a second; {', '.join(calls)}; the quiet agent took "
            f"{median(self.quiet_s) * 1e3:,.1f} ms and at worst {max(self.quiet_s) * 1e3:,.0f}; "
            f"memory rose by {(max(self.resident) - self.resident[0]) >> 20} MiB"
        )


@pytest.fixture
def busy(tmp_path):
    if not FLOOD.exists():
        pytest.skip("needs target/clients/flood, which `make clients` builds with Go")

    def start(**settings):
        daemon = daemons.enter_context(DaemonProcess(tmp_path / "home", **settings))
        rng = random.Random(1)
        daemon.agent("busy").remember_all([words(rng, 10) for _ in range(20_000)])
        daemon.agent("quiet").remember("Ada likes tea")
        return daemon

    with ExitStack() as daemons:
        yield start


def test_excess_calls_are_refused_and_the_rest_are_served(busy):
    daemon, rng = busy(max_wait_s=0.5), random.Random(2)
    requests = [batch(rng) for _ in range(20)]
    capacity = Flood(daemon, requests, calls=20, callers=2).served_per_s
    flood = Flood(daemon, requests, calls=500, per_second=10 * capacity)
    assert set(flood.seconds) == {"OK", "ResourceExhausted"}
    assert daemon.agent("busy").recall(WORDS[0]).memories


@pytest.mark.torture
@pytest.mark.parametrize(
    ("make", "calls", "refusal"),
    [
        (batch, 200, "ResourceExhausted"),
        (bulk_write, 200, "ResourceExhausted"),
        # These cost little more to serve than to refuse, so gRPC has to drop them unread.
        (recall, 10_000, "Canceled"),
        (write, 10_000, "Canceled"),
    ],
)
def test_ten_times_capacity(busy, make, calls, refusal):
    """It compares speeds, so it needs a quiet machine."""
    daemon, rng = busy(), random.Random(2)
    requests = [make(rng) for _ in range(calls * 6)]
    steady = Flood(daemon, requests[:calls], calls=calls, callers=32)
    rate = 10 * steady.served_per_s
    flood = Flood(daemon, requests[calls:], calls=round(rate * 15), per_second=rate, deadline_s=10)
    print(f"\n{make.__name__}\n  at capacity: {steady}\n  at ten times: {flood}")
    assert len(flood.seconds.get("DeadlineExceeded", [])) < len(flood.seconds["OK"]) / 10
    assert median(flood.seconds[refusal]) < 0.1
    assert flood.served_per_s > steady.served_per_s * (0.5 if refusal != "Canceled" else 0.25)
    assert max(flood.resident) - flood.resident[0] < 512 << 20
