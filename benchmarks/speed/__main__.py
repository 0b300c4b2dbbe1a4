"""Runs the chosen parts, prints a table for each, and fails if a required figure is missed."""

import argparse
import importlib
import os
import platform
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks.speed import report, wordnet
from benchmarks.speed.processes import PEERS, ROOT, BenchError, python_of
from benchmarks.speed.run import TARGET_FACTS, Run
from stg_api import StgError

PARTS = ("facts", "sentences", "calls", "isolation", "subscribers", "agents")
DOCS = ROOT / "docs" / "benchmarks.md"

_SIZES = ("facts", "glosses", "queries", "cap_s", "subscribers", "agents")
_MIN_SIZE = 1_000  # Less data yields too few distinct queries.


def _count(text: str) -> int:
    count = sys.maxsize if text == "all" else int(text)
    if count < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return count


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    sizes = [10_000, TARGET_FACTS, sys.maxsize]
    add("--facts", type=_count, nargs="+", default=sizes, help="default: 10000 100000 all")
    add("--glosses", type=_count, default=sys.maxsize, help="default: all")
    add("--queries", type=_count, default=3_000, help="for one latency (default: %(default)s)")
    add("--cap-s", type=float, default=2.0, help="seconds for one figure (default: %(default)s)")
    add("--subscribers", type=_count, default=1_000, help="default: %(default)s")
    add("--agents", type=_count, default=10_000, help="default: %(default)s")
    add("--wordnet", type=Path, default=wordnet.DEBIAN_FOLDER, help="default: %(default)s")
    add("--folder", type=Path, default=ROOT / "target", help="for files; on the disk to measure")
    add("--write-docs", action="store_true", help="put the tables in docs/benchmarks.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"{min(unknown)!r} is no part; choose from {', '.join(PARTS)}")
    if min(*arguments.facts, arguments.glosses) < _MIN_SIZE:
        parser.error(f"--facts and --glosses must be at least {_MIN_SIZE}")
    if arguments.write_docs and any(
        getattr(arguments, size) != parser.get_default(size) for size in _SIZES
    ):
        parser.error("--write-docs needs the default sizes, which the page describes")
    if not wordnet.is_in(arguments.wordnet):
        parser.error(
            f"WordNet is not in {arguments.wordnet}. Install it with `apt-get install "
            "wordnet-base`, or give the folder that holds data.noun as --wordnet"
        )
    return arguments


def _measure(part: str, run: Run) -> tuple[list[report.Row], bool]:
    """Returns a part's rows, and whether it finished. One that fails does not stop the others."""
    rows = []
    try:
        for row in importlib.import_module(f"benchmarks.speed.parts.{part}").measure(run):
            rows.append(row)
    except (BenchError, StgError, subprocess.TimeoutExpired):
        traceback.print_exc()
        return rows, False
    return rows, True


def main() -> int:
    arguments = _arguments()
    facts, glosses = wordnet.read(arguments.wordnet)
    for peer in PEERS:
        python_of(peer)
    machine = (
        f"Measured on {platform.system()} {platform.machine()} with {os.cpu_count()} cores "
        f"and Python {platform.python_version()}."
    )
    print(machine)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    failures = []
    for part in arguments.parts or PARTS:
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.folder) as folder:
            run = Run(
                folder=Path(folder).resolve(),
                facts=facts,
                glosses=glosses[: arguments.glosses],
                sizes=sorted({min(size, len(facts)) for size in arguments.facts}),
                all_glosses=arguments.glosses >= len(glosses),
                queries=arguments.queries,
                cap_s=arguments.cap_s,
                subscribers=arguments.subscribers,
                agents=arguments.agents,
            )
            rows, finished = _measure(part, run)
        table = report.table(rows)
        print(f"\n## {part} ({time.monotonic() - start:.0f} s)\n\n{table}", flush=True)
        failures += [
            f"Missed: {row.work} {row.peer and f'({row.peer})'}" for row in rows if row.missed
        ]
        if not finished:
            failures.append(f"Did not finish: {part}")
        elif arguments.write_docs:
            page = DOCS.read_text(encoding="utf-8")
            DOCS.write_text(report.between_markers(page, part, f"{table}\n\n{machine}"), "utf-8")
    for failure in failures:
        print(failure, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
