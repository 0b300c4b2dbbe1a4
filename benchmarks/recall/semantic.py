"""The six sets with the dense cue, and LoCoMo with the reranker too. It takes some minutes."""

from statistics import fmean

from benchmarks.recall.accuracy import COLUMNS
from benchmarks.recall.data import LOCOMO, SETS, stores
from benchmarks.recall.harness import Loaded, Report, ask_all

EMBEDDING_MODEL = "intfloat/e5-small-v2"
RERANK_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
LOCOMO_REQUIRED = 83.0
"""With both cues."""


def semantic(report: Report) -> None:
    loaded = {each: [Loaded(store) for store in stores(each)] for each in SETS}
    for each in SETS:
        for store in loaded[each]:
            store.engine.configure(embedding_model=EMBEDDING_MODEL, rerank_model=RERANK_MODEL)
    plain = {each: ask_all(loaded[each], each.k, disable="dense") for each in SETS}
    dense = {each: ask_all(loaded[each], each.k) for each in SETS}
    report.table("Small models", COLUMNS)
    report.row("No model", [fmean(plain[each]) for each in SETS])
    report.row("Dense cue", [fmean(dense[each]) for each in SETS])

    both = ask_all(loaded[LOCOMO], LOCOMO.k, rerank=True)
    asked = [question.category for store in stores(LOCOMO) for question in store.questions]
    categories = sorted(set(asked))
    report.table("LoCoMo @10", ["all", *categories])
    rows = {"No model": plain[LOCOMO], "Dense cue": dense[LOCOMO], "Dense cue and reranker": both}
    for label, values in rows.items():
        pairs = list(zip(asked, values, strict=True))
        parts = [fmean(value for own, value in pairs if own == each) for each in categories]
        report.row(label, [fmean(values), *parts])
    report.at_least("LoCoMo with both models", fmean(both), LOCOMO_REQUIRED)
