"""Many small agents under a low limit on open files."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import median

from benchmarks.speed import load
from benchmarks.speed.processes import Daemon, check
from benchmarks.speed.report import Figure, Row, Target, aside, limited, milliseconds, rate, within
from benchmarks.speed.run import Run
from stg_api import items, v1, wire

_MEMORIES = 100
_FEW_AGENTS = 10
_OPEN_FILES = 1_024
_MAX_RESIDENT_MB = 500
_MAX_IDLE_PERCENT = 1
_MAX_READY_GROWTH = Target(1.25)
_SAMPLE_PERIOD_S = 0.05
_SETTLE_S = 4  # Loaded agents run the jobs that are due within three seconds.
_IDLE_S = 8
_STARTS = 5


class _Population:
    """Agents that each hold a run of glosses, and the most memory that serving them took."""

    def __init__(self, run: Run, daemon: Daemon, count: int) -> None:
        self._daemon = daemon
        self._glosses = run.glosses
        # A stride that is no multiple of the run gives agents different runs.
        starts = (n * (_MEMORIES + 1) % (len(run.glosses) - _MEMORIES) for n in range(count))
        self._starts = {f"agent-{n}": start for n, start in enumerate(starts)}
        self.peak_bytes = 0

    def write(self) -> load.Outcome:
        episodes = [items.episode(gloss) for gloss in self._glosses]
        return self._drive(
            [
                load.call(agent, v1.WriteRequest(items=episodes[start : start + _MEMORIES]))
                for agent, start in self._starts.items()
            ]
        )

    def recall(self) -> load.Outcome:
        """Asks each agent for its longest gloss."""
        calls = []
        for agent, start in self._starts.items():
            question = max(self._glosses[start : start + _MEMORIES], key=len)
            calls.append(load.call(agent, v1.RecallRequest(question=question, learn=True)))
        outcome = self._drive(calls)
        answers = map(v1.RecallResponse.FromString, outcome.replies)
        check(all(answer.memories for answer in answers), "an agent recalled nothing")
        return outcome

    def _drive(self, calls: list[load.Call]) -> load.Outcome:
        with ThreadPoolExecutor(1) as thread:
            socket = wire.socket_path(self._daemon.home)
            driven = thread.submit(load.drive, self._daemon, socket, calls)
            while not driven.done():
                wait([driven], _SAMPLE_PERIOD_S)
                self.peak_bytes = max(self.peak_bytes, self._daemon.resident_bytes())
        return driven.result()


def _idle_percent(daemon: Daemon) -> float:
    time.sleep(_SETTLE_S)
    before_s = daemon.cpu_s()
    time.sleep(_IDLE_S)
    return (daemon.cpu_s() - before_s) / _IDLE_S * 100


def measure(run: Run) -> Iterator[Row]:
    with run.daemon(_OPEN_FILES) as many, run.daemon(_OPEN_FILES) as few:
        _Population(run, few, _FEW_AGENTS).write()
        population = _Population(run, many, run.agents)
        written, recalled = population.write(), population.recall()
        yield limited(
            f"Peak resident size, {run.agents:,} agents of {_MEMORIES} memories, "
            f"{_OPEN_FILES:,} open files",
            Figure(population.peak_bytes / 1e6, "MB"),
            _MAX_RESIDENT_MB,
        )
        for work, outcome in (("created and filled", written), ("loaded and asked", recalled)):
            yield aside(Row(f"Agents {work}", rate(run.agents, outcome.elapsed_s)))
            yield aside(Row("Server CPU for each", milliseconds(outcome.server_cpu_s / run.agents)))
        yield limited(
            "Their idle CPU", Figure(_idle_percent(many), "% of a core"), _MAX_IDLE_PERCENT
        )
        starts = [(many.restart(), few.restart()) for _ in range(_STARTS)]
    with_many, with_few = (milliseconds(median(each)) for each in zip(*starts, strict=True))
    work = f"Time to ready, {run.agents:,} agents"
    yield within(work, with_many, f"with {_FEW_AGENTS} agents", with_few, _MAX_READY_GROWTH)
