"""Mixed work on a steady amount of memories, for weeks of the daemon's clock: nothing grows."""

import itertools
import mmap
import random
import struct
import sys
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from daemons import DaemonProcess
from stg_api import StlError, items
from stg_client import Client

WEEK_S = 7 * 86_400  # What the change log keeps.
WORDS = [f"w{number}x" for number in range(2_000)]
SLACK = {"memory": 16 << 20, "threads": 8, "open files": 16, "disk": 2 << 20}

ON_A_SHARED_CLOCK = """
import functools, mmap, runpy, sys
from stg_daemon import _server
with open(sys.argv.pop(), "rb") as file:
    cell = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
_server.Agents = functools.partial(_server.Agents, clock=lambda: memoryview(cell).cast("d")[0])
runpy.run_module("stg_daemon", run_name="__main__")
"""


class Caller:
    """Works on agents of its own. It forgets as much as it remembers, and never repeats a name."""

    def __init__(self, daemon, number, agents, kept):
        self.daemon, self.kept, self.name = daemon, kept, f"caller-{number}"
        self.rng = random.Random(number)
        self.held = {f"{self.name}-{each}": deque() for each in range(agents)}
        self.serial = itertools.count()
        for name in self.held:
            self.write(daemon.agent(name), kept)

    def words(self, count):
        return " ".join(self.rng.choices(WORDS, k=count))

    def write(self, memory, count=2):
        fresh = (f"Name{next(self.serial)}" for _ in range(count // 2))
        pairs = (
            (items.episode(f"{self.words(8)} {name}"), items.fact(name, self.words(1), "near"))
            for name in fresh
        )
        held = self.held[memory.name]
        held.extend(each.id for each in memory.write(itertools.chain(*pairs)).results)
        if len(held) > self.kept + 8:
            memory.forget([held.popleft() for _ in range(len(held) - self.kept)])

    def teach(self, memory):
        memory.reinforce(self.words(3), useful=self.rng.choice(self.held[memory.name]))

    def watch(self, memory):
        with closing(memory.watch(changes=True, activations=True)) as changes:
            self.write(memory)
            next(changes)

    def reconnect(self, memory):
        with Client(home=self.daemon.home) as client:
            client.agent(memory.name).get_stats()

    def refuse(self, memory):
        with suppress(StlError):
            memory.ingest_stl("[A] -> [")

    def copy(self, memory):
        backup = self.daemon.home.with_name(f"{self.name}.stg")
        memory.save(backup)
        passing = f"{self.name}-passing-{next(self.serial)}"
        self.daemon.agent(passing).restore(backup)
        self.daemon.client.delete_agent(passing)

    def step(self):
        work = {
            self.write: 30,
            lambda memory: memory.recall(self.words(3)): 40,
            lambda memory: list(memory.propagate_stream(self.words(2))): 8,
            lambda memory: memory.get_context(self.words(3)): 8,
            lambda memory: memory.dream(): 2,
            self.teach: 5,
            self.watch: 2,
            self.reconnect: 2,
            self.refuse: 2,
            self.copy: 0.3,
        }
        names = list(self.held)
        name = names[int(len(names) * self.rng.random() ** 4)]
        self.rng.choices(list(work), list(work.values()))[0](self.daemon.agent(name))


def usage(daemon):
    process = psutil.Process(daemon.process.pid)
    disk = 0
    for path in daemon.home.rglob("*"):
        with suppress(FileNotFoundError):  # A log goes when its agent unloads.
            disk += path.stat().st_size
    counts = process.memory_info().rss, process.num_threads(), process.num_fds(), disk
    return dict(zip(SLACK, counts, strict=True))


def soak(folder, *, agents, kept, steps_a_week, samples, sample_s=0):
    """Takes a sample after each week of the daemon's clock, and at most every `sample_s`."""
    cell, now, lock = folder / "clock", time.time(), threading.Lock()
    cell.write_bytes(struct.pack("d", now))
    daemon = DaemonProcess(folder / "home", max_loaded_agents=2 * agents)
    daemon.command = [sys.executable, "-c", ON_A_SHARED_CLOCK, str(cell)]
    taken, steps = [], 0

    def work(caller, until):
        nonlocal steps
        for count in itertools.count():
            if count >= steps_a_week // 4 and time.monotonic() >= until:
                return
            caller.step()
            with lock:
                steps += 1
                clock[0] = now + steps * WEEK_S / steps_a_week

    with daemon, cell.open("r+b") as file, ThreadPoolExecutor(4) as pool:
        clock = memoryview(mmap.mmap(file.fileno(), 0)).cast("d")
        callers = [Caller(daemon, number, agents, kept) for number in range(4)]
        for _ in range(samples):
            list(pool.map(work, callers, [time.monotonic() + sample_s] * 4))
            taken.append(usage(daemon))
        assert daemon.stop() == 0
    assert "level=error" not in daemon.log()
    print(f"\n{steps:,} steps in {steps / steps_a_week:.0f} weeks; the most in each third:")
    third = samples // 3
    for name, slack in SLACK.items():
        peaks = [max(each[name] for each in taken[at * third :][:third]) for at in range(3)]
        print(f"  {name}: {', '.join(f'{peak:,}' for peak in peaks)}")
        assert peaks[2] <= peaks[1] * 1.05 + slack, f"{name} keeps growing"


def test_use_levels_off(tmp_path):
    soak(tmp_path, agents=2, kept=50, steps_a_week=240, samples=9)


@pytest.mark.torture
def test_use_levels_off_in_half_an_hour(tmp_path):
    soak(tmp_path, agents=10, kept=1_000, steps_a_week=3_000, samples=30, sample_s=60)
