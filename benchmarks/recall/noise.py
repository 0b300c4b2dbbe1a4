"""LoCoMo in stores that also hold 100,000 unrelated glosses."""

import random
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean

from benchmarks.recall.accuracy import baseline
from benchmarks.recall.bm25 import Bm25
from benchmarks.recall.data import LOCOMO, Record, glosses, stores
from benchmarks.recall.harness import Loaded, Report, evidence_recall, recalls, untouched
from stg_api import items, v1

GLOSSES = 100_000
BATCH = 10_000

FORMS: dict[str, Callable[[Record], v1.WriteItem]] = {
    "plain sentences": lambda gloss: items.episode(gloss.text),
    "sentences about their lemma": lambda gloss: items.episode(gloss.text, about=gloss.title),
    # A concept has one definition, so each sense has a namespace of its own.
    "defined concepts": lambda gloss: items.concept(
        gloss.title or "", gloss.text, namespace=gloss.id
    ),
}


def sample() -> list[Record]:
    return random.Random(0).sample(glosses(), GLOSSES)


def with_noise(loaded: Loaded, written: list[v1.WriteItem]) -> Loaded:
    for start in range(0, len(written), BATCH):
        loaded.engine.write(written[start : start + BATCH])
    return loaded


def noise(report: Report) -> None:
    added = sample()
    report.table(f"LoCoMo @10 with {GLOSSES:,} glosses", ["Without", "With", "Loss"])
    before = fmean(baseline(LOCOMO))
    losses = {}
    for titled, label in ((False, "BM25, plain sentences"), (True, "BM25, with their lemma")):
        records = added if titled else [replace(gloss, title=None) for gloss in added]
        after = fmean(
            value
            for store in stores(LOCOMO)
            for value in recalls(Bm25(store.records + records), store.questions, LOCOMO.k)
        )
        losses[titled] = before - after
        report.row(label, [before, after, before - after])

    before = evidence_recall(untouched(LOCOMO), LOCOMO.k)
    for form, item in FORMS.items():
        written = [item(gloss) for gloss in added]
        after = evidence_recall((with_noise(Loaded(it), written) for it in stores(LOCOMO)), 10)
        report.row(f"stg-daemon, {form}", [before, after, before - after])
        report.at_least(f"LoCoMo with {form}", after, before - losses[form != "plain sentences"])
