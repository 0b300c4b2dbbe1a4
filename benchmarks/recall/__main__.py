"""Runs the parts that are named, or all of them, and fails if a required figure is missed."""

import argparse
import sys

from benchmarks.recall import accuracy, living, noise
from benchmarks.recall.data import DATA, WORDNET
from benchmarks.recall.harness import Report

PARTS = {
    "sets": accuracy.sets,
    "conditions": accuracy.conditions,
    "ablations": accuracy.ablations,
    "strength": accuracy.strength,
    "living": living.living,
    "noise": noise.noise,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall", description=__doc__)
    for name in PARTS:
        parser.add_argument(f"--{name}", dest="parts", action="append_const", const=name)
    parts = parser.parse_args().parts or list(PARTS)
    if not DATA.is_dir():
        parser.error(f"the data sets are not in {DATA}")
    if "noise" in parts and not WORDNET.is_dir():
        parser.error(f"WordNet is not in {WORDNET}: install the wordnet-base package")
    report = Report()
    for name in parts:
        PARTS[name](report)
    if report.missed:
        sys.exit("\nMissed:\n" + "\n".join(report.missed))


if __name__ == "__main__":
    main()
