"""What PostgreSQL costs beside the embedded store, and what a million agents would need."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.speed import load, report
from benchmarks.speed.processes import Daemon, check
from benchmarks.speed.report import Figure, Row, Section, latency, milliseconds, rate
from benchmarks.speed.run import TARGET_SIZE, Run
from examples.cluster.servers import Nginx, Postgres, query
from stg_api import items, v1, wire
from stg_client import Client
from stg_daemon._settings import Settings

_AGENTS = 500
_MEMORIES = 100
_IN_TURN = 200  # Calls made one at a time.
_JOBS_S = 4.0  # Loaded agents begin the jobs that are due within three seconds.
_TRACES_S = 1.0

_PROJECTED_AGENTS = 1_000_000
_ACTIVE_SHARES = (0.001, 0.01, 0.1)
_TURN_S = 60  # An active agent makes one recall and one write in this time,
_VISIT_S = 1_800  # and is loaded once in this.
_BUSY_SHARE = 0.5  # Of the one core that a daemon's loop can use, so that it can take over.

_TABLE_BYTES = """
    SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
    WHERE relnamespace = 'stg'::regnamespace AND relkind = 'r'
"""


@dataclass
class _Costs:
    """Figures by name, and the amounts that the projection takes."""

    figures: dict[str, Figure] = field(default_factory=dict)
    daemon_s: dict[str, float] = field(default_factory=dict)
    database_s: dict[str, float] = field(default_factory=dict)
    stored_bytes: float = 0
    resident_bytes: float = 0


def _write(*texts: str) -> v1.WriteRequest:
    episodes = [items.episode(text, thread="t") for text in texts]
    return v1.WriteRequest(items=episodes, request_id=os.urandom(16).hex())


def _cpu_s(postgres: Postgres | None) -> float:
    """Of the server and all its processes, those that have ended too."""
    if postgres is None or postgres.process is None:
        return 0.0
    server = psutil.Process(postgres.process.pid)
    total_s = float(sum(server.cpu_times()[:4]))
    for child in server.children():
        with suppress(psutil.NoSuchProcess):
            total_s += sum(child.cpu_times()[:2])
    return total_s


def _in_turn(call: Callable[[int], object]) -> Figure:
    seconds = []
    for number in range(_IN_TURN):
        start = time.perf_counter()
        check(bool(call(number)), "a call had an empty answer")
        seconds.append(time.perf_counter() - start)
    return latency(seconds)


def _many_agents(run: Run, daemon: Daemon, postgres: Postgres | None, costs: _Costs) -> None:
    count, span = min(run.agents, _AGENTS), len(run.glosses) - _MEMORIES
    starts = {f"agent-{n}": n * (_MEMORIES + 1) % span for n in range(count)}
    texts = {agent: run.glosses[start : start + _MEMORIES] for agent, start in starts.items()}

    def drive(work: str, calls: list[load.Call], aftermath_s: float = 0) -> list[bytes]:
        before = daemon.cpu_s(), _cpu_s(postgres)
        outcome = load.drive(daemon, wire.socket_path(daemon.home), calls)
        time.sleep(aftermath_s)
        costs.daemon_s[work] = (daemon.cpu_s() - before[0]) / len(calls)
        costs.database_s[work] = (_cpu_s(postgres) - before[1]) / len(calls)
        costs.figures[f"{work}: rate"] = rate(len(calls), outcome.elapsed_s)
        costs.figures[f"{work}: daemon CPU"] = milliseconds(costs.daemon_s[work])
        if postgres:
            costs.figures[f"{work}: PostgreSQL CPU"] = milliseconds(costs.database_s[work])
        return outcome.replies

    def ask_all(work: str, rank: int, aftermath_s: float) -> None:
        questions = {agent: sorted(mine, key=len)[rank] for agent, mine in texts.items()}
        calls = [
            load.call(a, v1.RecallRequest(question=q, learn=True)) for a, q in questions.items()
        ]
        answers = map(v1.RecallResponse.FromString, drive(work, calls, aftermath_s))
        check(all(answer.memories for answer in answers), "an agent recalled nothing")

    drive("Create and fill", [load.call(agent, _write(*mine)) for agent, mine in texts.items()])
    daemon.restart()
    stored = sum(path.stat().st_size for path in (daemon.home / "agents").iterdir())
    costs.stored_bytes = (query(postgres.url(), _TABLE_BYTES)[0][0] if postgres else stored) / count
    before = daemon.resident_bytes()
    ask_all("Load and recall", -1, _JOBS_S)
    costs.resident_bytes = (daemon.resident_bytes() - before) / daemon.client.status().loaded_agents
    ask_all("Recall", -2, _TRACES_S)
    drive("Write", [load.call(agent, _write(mine[0])) for agent, mine in texts.items()])
    drive("Write, all to one agent", [load.call("one", _write(it[0])) for it in texts.values()])
    costs.figures["On disk, an agent"] = Figure(costs.stored_bytes / 1e3, "kB")
    costs.figures["Resident, a loaded agent"] = Figure(costs.resident_bytes / 1e3, "kB")


def _one_agent(run: Run, daemon: Daemon, costs: _Costs) -> None:
    daemon.restart()
    texts, figures = run.glosses[: run.nearest(TARGET_SIZE)], costs.figures
    questions = sorted(texts[:: max(1, len(texts) // _IN_TURN)], key=len)[-_IN_TURN // 2 :]
    request, start = _write(*texts), time.perf_counter()
    daemon.client.agent("large").call(request, v1.WriteResponse)
    figures[f"Ingest {len(texts):,} sentences"] = rate(len(texts), time.perf_counter() - start)
    daemon.restart()
    start = time.perf_counter()
    check(bool(daemon.client.agent("large").recall(questions[0]).memories), "it recalled nothing")
    figures["Load them and recall"] = milliseconds(time.perf_counter() - start)

    token = daemon.client.create_token("write", agents="small").secret
    daemon.client.agent("small").call(_write(*questions), v1.WriteResponse)
    with Nginx([daemon.client.status().address]) as nginx, Client(nginx.address, token) as proxied:
        for way, client in (("by the socket", daemon.client), ("through nginx", proxied)):
            memory = client.agent("small")
            figures[f"One recall, {way}"] = _in_turn(
                lambda n: memory.recall(questions[n % len(questions)]).memories  # noqa: B023
            )
            figures[f"One write, {way}"] = _in_turn(
                lambda n: memory.remember(texts[n % len(texts)], thread="t")  # noqa: B023
            )


def _measured(run: Run, home: Path, postgres: Postgres | None) -> _Costs:
    home.mkdir(0o700)
    url = postgres.url() if postgres else ""
    (home / "config.toml").write_text(f'listen = "127.0.0.1:0"\ndatabase_url = "{url}"\n')
    costs = _Costs()
    with Daemon(home) as daemon:
        _many_agents(run, daemon, postgres, costs)
        _one_agent(run, daemon, costs)
    return costs


def _projected(costs: _Costs, share: float) -> dict[str, Figure]:
    def cores(cpu_s: dict[str, float]) -> float:
        turn_s = cpu_s["Recall"] + cpu_s["Write"]
        return active * (turn_s / _TURN_S + cpu_s["Load and recall"] / _VISIT_S)

    active, defaults = _PROJECTED_AGENTS * share, Settings()
    needed = max(cores(costs.daemon_s) / _BUSY_SHARE, active / defaults.max_loaded_agents)
    daemons = math.ceil(needed) + 1
    return {
        "Calls": Figure(2 * active / _TURN_S, "/s"),
        "Daemons, with one to spare": Figure(daemons),
        "Their cores at work": Figure(cores(costs.daemon_s)),
        "Their memory for agents": Figure(active * costs.resident_bytes / 1e9, "GB"),
        "PostgreSQL's cores at work": Figure(cores(costs.database_s)),
        "Its connections, at most": Figure(daemons * (defaults.database_connections + 2)),
        "Its tables and indexes": Figure(_PROJECTED_AGENTS * costs.stored_bytes / 1e9, "GB"),
    }


def measure(run: Run) -> Iterator[Row | Section]:
    with Postgres() as postgres:
        # Not in `run.folder`, which PostgreSQL's user may not reach: both must have the same disk.
        embedded = _measured(run, postgres.folder / "embedded", None)
        shared = _measured(run, postgres.folder / "shared", postgres)
    for work, ours in shared.figures.items():
        theirs = embedded.figures.get(work)
        yield Row(f"On PostgreSQL: {work}", ours, "embedded" if theirs else "", theirs, aside=True)
    lines = [
        [work, str(embedded.figures.get(work, "")), str(ours)]
        for work, ours in shared.figures.items()
    ]
    yield Section("cluster", report.markdown([["", "Embedded", "PostgreSQL"], *lines]))
    columns = {
        f"Projected, {_PROJECTED_AGENTS * share:,.0f} active": _projected(shared, share)
        for share in _ACTIVE_SHARES
    }
    yield Section("sizing", report.grid(columns))
