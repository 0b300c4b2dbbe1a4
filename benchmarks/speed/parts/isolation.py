"""A quiet agent's recall while a large one ingests, refreshes its gravity and dreams."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from benchmarks.speed import corpus
from benchmarks.speed.processes import check
from benchmarks.speed.report import Figure, Row, aside, latency, limited, milliseconds, percentile
from benchmarks.speed.run import Run
from stg_api import Memory, v1

_QUIET_GLOSSES = 30_000
_RECALL_PERIOD_S = 0.005
_MAX_SLOWDOWN = 5
_MIN_LIMIT_S = 0.010
_USED_BEFORE_A_DREAM = 200
_WRITE_PAUSE_S = 0.3  # Just over the lull that the scheduler waits for.
_SCHEDULER_TIMEOUT_S = 60


def _recall_during(work: Future[None], memory: Memory, questions: Iterator[str]) -> list[float]:
    """Recalls at a fixed pace. One held up by the one before counts from when it was due."""
    seconds: list[float] = []
    due = time.perf_counter()
    while not (seconds and work.done()):
        start = due
        if (early_s := due - time.perf_counter()) > 0:
            time.sleep(early_s)
            start = time.perf_counter()
        question = next(questions, "")
        check(bool(question), "the quiet agent ran out of distinct questions")
        check(bool(memory.recall(question).memories), f"{question!r} found nothing")
        seconds.append(time.perf_counter() - start)
        due += _RECALL_PERIOD_S
    work.result()
    return seconds


class _Notes:
    """Writes to the busy agent while its jobs run."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.written: dict[str, str] = {}

    def write_until(self, done: Callable[[], bool]) -> None:
        while not done():
            time.sleep(_WRITE_PAUSE_S)
            text = f"Note {len(self.written)} was written meanwhile."
            self.written[self._memory.remember(text)] = text

    def write_until_scheduled_gravity(self) -> None:
        deadline = time.monotonic() + _SCHEDULER_TIMEOUT_S

        def refreshed() -> bool:
            check(time.monotonic() < deadline, "the scheduler did not refresh gravity")
            jobs = self._memory.get_schedule()
            return any(it.job == v1.JOB_GRAVITY and it.HasField("last_run_time") for it in jobs)

        self.write_until(refreshed)

    def lost(self) -> int:
        page = self._memory.list_memories({"ids": list(self.written)}, page_size=len(self.written))
        return len(self.written.items() - {(each.id, each.text) for each in page.memories})


def measure(run: Run) -> Iterator[Row]:
    facts = run.facts
    text, names = corpus.stl(facts), corpus.names(facts)[:_USED_BEFORE_A_DREAM]
    glosses = run.glosses[:_QUIET_GLOSSES]
    questions = iter(list(corpus.keywords(glosses)))
    with run.daemon() as daemon, run.client_of(daemon) as busy, ThreadPoolExecutor() as threads:
        busy.call("create", "quiet")
        busy.call("ingest_sentences", glosses)
        busy.call("refresh_gravity")
        busy.call("create", "busy")
        quiet, notes = daemon.client.agent("quiet"), _Notes(daemon.client.agent("busy"))

        def repeat(method: str, *arguments: object) -> None:
            deadline = time.monotonic() + run.cap_s
            writer = threads.submit(notes.write_until, lambda: time.monotonic() > deadline)
            while not writer.done():
                busy.call(method, *arguments)
            writer.result()

        phases: dict[str, Callable[[], None]] = {
            "ingests": partial(busy.call, "ingest_stl", text),
            "awaits and gets its scheduled gravity": notes.write_until_scheduled_gravity,
            "refreshes gravity on request": partial(repeat, "refresh_gravity"),
            "dreams": partial(repeat, "dream_after", names),
        }
        alone = _recall_during(threads.submit(time.sleep, run.cap_s), quiet, questions)
        beside = {
            phase: _recall_during(threads.submit(work), quiet, questions)
            for phase, work in phases.items()
        }
        daemon.kill()
        daemon.start()
        lost = notes.lost()

    limit_ms = max(_MAX_SLOWDOWN * percentile(alone, 0.99), _MIN_LIMIT_S) * 1e3
    yield aside(Row("A quiet agent's recall, alone", latency(alone)))
    for phase, seconds in beside.items():
        work = f"A quiet agent's p99 while one of {len(facts):,} facts {phase}"
        yield limited(work, milliseconds(percentile(seconds, 0.99)), limit_ms)
    yield aside(Row("Its slowest recall", milliseconds(max(map(max, beside.values())))))
    work = f"Writes lost after `kill -9`, of {len(notes.written)} made during those jobs"
    yield limited(work, Figure(lost), 0)
