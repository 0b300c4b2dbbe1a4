"""The six sets beside BM25, under other conditions, and with each mechanism off."""

from statistics import fmean

from benchmarks.recall.bm25 import Bm25
from benchmarks.recall.data import LOCOMO, SETS, DataSet, Store, stores
from benchmarks.recall.harness import (
    YEARS_LATER,
    Loaded,
    Report,
    ask_all,
    evidence_recall,
    recalls,
    untouched,
)
from stg_api import v1

COLUMNS = [f"{each.title} @{each.k}" for each in SETS]
MIN_SCORE = 0.2
MAX_OWN_SILENCED = 2.0
"""In percent: one question of the smallest sets."""


def baseline(data_set: DataSet) -> list[float]:
    return [
        value
        for store in stores(data_set)
        for value in recalls(Bm25(store.records), store.questions, data_set.k)
    ]


def sets(report: Report) -> None:
    ours = {each: ask_all(untouched(each), each.k) for each in SETS}
    theirs = {each: baseline(each) for each in SETS}
    report.table("Evidence recall", COLUMNS)
    report.row("BM25", [fmean(theirs[each]) for each in SETS])
    _required_row(report, "stg-daemon", [fmean(ours[each]) for each in SETS])
    report.row("Required", [each.required for each in SETS])
    report.row("Goal", [each.goal for each in SETS])

    asked = [question.category for store in stores(LOCOMO) for question in store.questions]
    categories = sorted(set(asked))
    report.table("LoCoMo @10", categories)
    for label, values in (("BM25", theirs[LOCOMO]), ("stg-daemon", ours[LOCOMO])):
        pairs = list(zip(asked, values, strict=True))
        report.row(label, [fmean(v for own, v in pairs if own == each) for each in categories])


def conditions(report: Report) -> None:
    """A concept has a neutral elevation until gravity is computed, as it has with gravity off."""
    report.table("Clock, gravity, learning", COLUMNS)
    for clock, now in (("Years later", lambda _: YEARS_LATER), ("At the end", _end)):
        for gravity, disable in (("fresh", []), ("not computed", ["gravity"])):
            loaded = {each: [Loaded(it, now(it)) for it in stores(each)] for each in SETS}
            for learn in (False, True):
                values = [
                    evidence_recall(loaded[each], each.k, learn=learn, disable=disable)
                    for each in SETS
                ]
                _required_row(report, f"{clock}, {gravity}, learn={learn}", values)


def _end(store: Store) -> float:
    times = (record.time.timestamp() for record in store.records if record.time)
    return max(times, default=YEARS_LATER)


def _required_row(report: Report, label: str, values: list[float]) -> None:
    report.row(label, values)
    for each, value in zip(SETS, values, strict=True):
        report.at_least(f"{each.title} ({label})", value, each.required)


def ablations(report: Report) -> None:
    report.table("Change when turned off", COLUMNS)
    full = {each: evidence_recall(untouched(each), each.k) for each in SETS}
    for mechanism in v1.Mechanism.keys()[1:]:
        name = mechanism.removeprefix("MECHANISM_").lower()
        changes = [
            evidence_recall(untouched(each), each.k, disable=[name]) - full[each] for each in SETS
        ]
        report.row(f"`{name}`", changes, "+z.1f")


def strength(report: Report) -> None:
    report.table(f"Questions silenced by min_score={MIN_SCORE}, %", (it.title for it in SETS))
    own = [fmean(s for it in untouched(each) for s in _silenced(it, [it.store])) for each in SETS]
    report.row("The store's own", own)
    for each, value in zip(SETS, own, strict=True):
        report.at_least(f"{each.title}'s questions answered", 100 - value, 100 - MAX_OWN_SILENCED)
    others = [store for each in SETS if each != LOCOMO for store in stores(each)]
    foreign = [
        fmean(_silenced(untouched(each)[0], others if each == LOCOMO else stores(LOCOMO)))
        for each in SETS
    ]
    report.row("LoCoMo's, or on LoCoMo the other sets'", foreign)


def _silenced(loaded: Loaded, asking: list[Store]) -> list[float]:
    search = loaded.search(min_score=MIN_SCORE)
    return [100.0 * (not search(it.text, 1)) for store in asking for it in store.questions]
