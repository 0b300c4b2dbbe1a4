"""Runs the jobs of loaded agents when they are due."""

import logging
import math
import time
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import trio

from stg_api import METHODS, StgError, UnavailableError, v1
from stg_daemon import _faults
from stg_daemon._actor import Actor
from stg_daemon._mailbox import Ticket
from stg_daemon._measures import Measures
from stg_engine import Agent, Caller

T = TypeVar("T")

MIN_PAUSE_S = 1.0  # Between looks at a schedule, however often its agent is written to.
SPREAD_S = 2.0  # Agents that load together begin their jobs at different points of this span.
QUIET_S = 0.25  # A job waits for a lull this long in its agent's calls,
MAX_DEFERRAL_S = 10.0  # but no longer than this.
RETRY_S = 600.0  # A job that fails may cost a reload, so it is not tried again soon.
_MAX_SLEEP_S = 600.0  # The epoch clock can move on without Trio's.
_HEAVY_JOBS = 2  # At once, among all agents.

_DAEMON = Caller()
_GET_SCHEDULE = METHODS[v1.GetScheduleRequest]
_RUN_JOB = METHODS[v1.RunJobRequest]

_log = logging.getLogger(__name__)


class Scheduler:
    """Sends actors ordinary messages. Due times come from each agent's own stored state."""

    def __init__(self, clock: Callable[[], float], measures: Measures) -> None:
        self._clock = clock
        self._measures = measures
        self._heavy = trio.CapacityLimiter(_HEAVY_JOBS)
        self._gravity_threads = trio.CapacityLimiter(_HEAVY_JOBS)
        self._retry_at: dict[tuple[str, int], float] = {}

    async def attend(self, actor: Actor) -> None:
        """Runs one agent's jobs, from when it loads until this is cancelled as it unloads."""
        await trio.sleep(SPREAD_S * zlib.crc32(actor.name.encode()) / 2**32)
        while True:
            await trio.sleep(MIN_PAUSE_S)
            try:
                due = await self._due_times(actor)
            except StgError:  # The actor has logged it.
                await trio.sleep(RETRY_S)
                continue
            now = self._clock()
            if jobs := [job for job, due_at in due.items() if due_at <= now]:
                await self._yield_to_callers(actor)
                for job in jobs:
                    await self._run(actor, job)
            else:
                sleep_s = min(min(due.values(), default=math.inf) - now, _MAX_SLEEP_S)
                await actor.changed.wait(trio.current_time() + sleep_s - MIN_PAUSE_S)

    async def _due_times(self, actor: Actor) -> dict[v1.Job, float]:
        reply: Any = await _ask(
            actor, lambda agent: agent.apply(_GET_SCHEDULE, b"", self._clock(), _DAEMON)
        )
        return {
            status.job: max(
                status.next_run_time.ToMicroseconds() / 1e6,
                self._retry_at.get((actor.name, status.job), -math.inf),
            )
            for status in v1.GetScheduleResponse.FromString(reply).jobs
            if status.HasField("next_run_time")
        }

    async def _yield_to_callers(self, actor: Actor) -> None:
        with trio.move_on_after(MAX_DEFERRAL_S):
            while (quiet_at := actor.used_at + QUIET_S) > trio.current_time():  # noqa: ASYNC110
                await trio.sleep_until(quiet_at)

    async def _run(self, actor: Actor, job: v1.Job) -> None:
        request = v1.RunJobRequest(job=job).SerializeToString()

        def run_job(agent: Agent) -> None:
            agent.apply(_RUN_JOB, request, self._clock(), _DAEMON)

        name, began = v1.Job.Name(job).removeprefix("JOB_").lower(), time.monotonic()
        try:
            if job == v1.JOB_DECAY:  # Subscribers must not wait for other agents' dreams.
                await _ask(actor, run_job, writes=True, slow=True)
            else:
                async with self._heavy:
                    if job == v1.JOB_GRAVITY:
                        await self._refresh_gravity(actor)
                    else:
                        await _ask(actor, run_job, writes=True, slow=True)
        except UnavailableError:  # The database is away, or another daemon has the agent now.
            await trio.sleep(MAX_DEFERRAL_S)
            return
        except Exception as error:  # noqa: BLE001 (a bug fails one job, not the daemon)
            if not isinstance(error, StgError):
                _faults.report(error)
            fields = {"job": name, "agent": actor.name, "error": type(error).__name__}
            _log.error("job failed", extra=fields)
            self._retry_at[actor.name, job] = self._clock() + RETRY_S
        else:
            self._retry_at.pop((actor.name, job), None)
        self._measures.jobs[name].add_since(began, failed=(actor.name, job) in self._retry_at)

    async def _refresh_gravity(self, actor: Actor) -> None:
        job = await _ask(actor, lambda agent: agent.core.gravity_job(), slow=True)
        # It works on a snapshot, so the actor goes on serving, and may even unload.
        limiter = self._gravity_threads
        await trio.to_thread.run_sync(job.run, abandon_on_cancel=True, limiter=limiter)
        await _ask(
            actor,
            lambda agent: agent.core.apply_gravity(job, self._clock()),
            writes=True,
            slow=True,
        )


async def _ask(
    actor: Actor, work: Callable[[Agent], T], *, writes: bool = False, slow: bool = False
) -> T:
    ticket = Ticket(work, writes=writes, slow=slow, missing_ok=True, background=True)
    actor.post(ticket)
    return await ticket.result()
