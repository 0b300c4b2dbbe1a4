"""Runs the chosen parts, prints their figures, and fails if a required one is missed."""

import argparse
import gc
import importlib
import os
import platform
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks.speed import gcide, page, report, wordnet
from benchmarks.speed.processes import ROOT
from benchmarks.speed.report import Picture, Row, Section
from benchmarks.speed.run import TARGET_SIZE, Run

PARTS = (
    "sentences",
    "facts",
    "calls",
    "growth",
    "doors",
    "chart",
    "isolation",
    "subscribers",
    "agents",
    "cluster",
)
"""The modules of `parts`, in the order of their rows."""

DOCS = ROOT / "docs"

_SCALES = ("sizes", "queries", "cap_s", "subscribers", "agents")
_MIN_SIZE = 1_000  # Less data yields too few distinct queries.


def _count(text: str) -> int:
    if (count := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return count


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make bench ARGS=",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", default=PARTS, metavar="PART", help="what to measure")
    add("--sizes", type=_count, nargs="+", default=[1_000, TARGET_SIZE, 1_000_000], help="memories")
    add("--everything", action="store_true", help="also the slow corners; see the docs")
    add("--queries", type=_count, default=3_000, help="for one latency beside a peer")
    add("--cap-s", type=float, default=2.0, help="seconds for one figure beside a peer")
    add("--subscribers", type=_count, default=1_000, help="across a restart")
    add("--agents", type=_count, default=10_000, help="in one daemon")
    add("--wordnet", type=Path, default=wordnet.DEBIAN_FOLDER, help="the folder of data.noun")
    add("--gcide", type=Path, default=gcide.DEBIAN_FILE, help="the dictionary in dictd's format")
    add("--folder", type=Path, default=ROOT / "target", help="for files; on the disk to measure")
    add("--write-docs", action="store_true", help="put each finished part's figures in the docs")
    add("--docs", type=Path, default=DOCS, help="the folder of benchmarks.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"{min(unknown)!r} is no part; choose from {', '.join(PARTS)}")
    if min(arguments.sizes) < _MIN_SIZE:
        parser.error(f"--sizes must be at least {_MIN_SIZE}")
    scaled = any(getattr(arguments, each) != parser.get_default(each) for each in _SCALES)
    if arguments.write_docs and scaled and arguments.docs.resolve() == DOCS.resolve():
        parser.error("the page describes the default sizes: with others, give a copy as --docs")
    if not wordnet.is_in(arguments.wordnet):
        parser.error(f"WordNet is not in {arguments.wordnet}: `apt-get install wordnet-base`")
    if not arguments.gcide.exists():
        parser.error(f"GCIDE is not at {arguments.gcide}: `apt-get install dict-gcide`")
    return arguments


def _measure(part: str, run: Run) -> tuple[list[Row | Section | Picture], bool]:
    """Returns a part's results, and whether it finished."""
    results = []
    try:
        for result in importlib.import_module(f"benchmarks.speed.parts.{part}").measure(run):
            results.append(result)
    except Exception:  # noqa: BLE001 - Whatever ends one part, the others still run.
        traceback.print_exc()
        return results, False
    return results, True


def main() -> int:
    arguments = _arguments()
    corpora = [wordnet.read(arguments.wordnet), gcide.read(arguments.gcide)]
    gc.freeze()  # Sweeping the corpora would count against whatever is being timed.
    machine = (
        f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores "
        f"and Python {platform.python_version()}"
    )
    print(f"Measuring on {machine}.")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    failures = []
    for part in arguments.parts:
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.folder) as folder:
            run = Run(
                folder=Path(folder).resolve(),
                corpora=corpora,
                sizes=sorted(set(arguments.sizes)),
                everything=arguments.everything,
                queries=arguments.queries,
                cap_s=arguments.cap_s,
                subscribers=arguments.subscribers,
                agents=arguments.agents,
            )
            results, finished = _measure(part, run)
        rows = [each for each in results if isinstance(each, Row)]
        table = report.markdown([report.COLUMNS, *(row.cells for row in rows)])
        sections = [each.text for each in results if isinstance(each, Section)]
        heading = f"\n## {part} ({time.monotonic() - start:.0f} s)"
        print(heading, table, *sections, sep="\n\n", flush=True)
        failures += [
            f"Missed: {row.work} {row.peer and f'({row.peer})'}" for row in rows if row.missed
        ]
        if not finished:
            failures.append(f"Did not finish: {part}")
        elif arguments.write_docs:
            page.write(arguments.docs, PARTS, part, results, machine)
    for failure in failures:
        print(failure, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
