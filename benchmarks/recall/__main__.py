"""Runs the named parts, or all that need no model. Fails if a required figure is missed."""

import argparse
import sys

from benchmarks.recall import accuracy, living, noise, semantic
from benchmarks.recall.data import DATA, WORDNET
from benchmarks.recall.harness import Report

PARTS = {
    "sets": accuracy.sets,
    "conditions": accuracy.conditions,
    "ablations": accuracy.ablations,
    "strength": accuracy.strength,
    "living": living.living,
    "noise": noise.noise,
    "semantic": semantic.semantic,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall", description=__doc__)
    for name in PARTS:
        parser.add_argument(f"--{name}", dest="parts", action="append_const", const=name)
    parts = parser.parse_args().parts or [name for name in PARTS if name != "semantic"]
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
