"""LoCoMo in memories that were used, left to age, or given feedback."""

import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean

from benchmarks.recall.bm25 import STOP_WORDS
from benchmarks.recall.data import LOCOMO, Question, Store, stores
from benchmarks.recall.harness import Loaded, Report, recalls
from stg_api import v1
from stg_engine import STGEngine

DAY_S = 86_400
NIGHTS = 730
REPEATS = 10
MAX_LOSS = 1.0
TAUGHT = 98.0
TAUGHT_REWORDED = 95.0


def living(report: Report) -> None:
    report.table("LoCoMo @10", ["Before", "After"])
    for check in (used, aged, taught, mistaught):
        check(report)


def used(report: Report) -> None:
    with _memories(report, "use") as memories:
        before = _recall(memories, _odd)
        for _ in range(REPEATS):
            _recall(memories, _even, learn=True)
        after = _recall(memories, _odd)
    _compare(report, "Used: the questions not asked", before, after, before - MAX_LOSS)

    engine = STGEngine(clock=lambda: 0.0)
    engine.add_edge("Ada", "tea", relation="drinks")
    much_used = engine.add_edge("Ada", "coffee", relation="drinks")
    for _ in range(REPEATS):
        engine.recall("coffee")
    first = engine.recall("What does Ada drink?").memories[0]
    report.require("a much-used fact beats its unused twin", first.id == much_used)


def aged(report: Report) -> None:
    """Half the questions are asked first, so that only part of each memory goes dormant early."""
    with _memories(report, "ageing") as memories:
        before = _recall(memories, _all)
        _recall(memories, _even, learn=True)
        for each in memories:
            for _ in range(NIGHTS):
                each.now += DAY_S
                each.engine.dream()
        report.require("memories went dormant", all(it.engine.pruned() for it in memories))
        after = _recall(memories, _all)
        learning = _recall(memories, _all, learn=True)
    _compare(report, "Aged: two years of nightly dreams", before, after, before - MAX_LOSS)
    _compare(report, "Aged, and revived by the questions", before, learning, before - MAX_LOSS)


def taught(report: Report) -> None:
    with _memories(report, "feedback") as memories:
        before = [_recall(memories, which) for which in (_even, _reworded, _odd)]
        for each in memories:
            for question in _even(each.store):
                useful = sorted({each.memory_ids[gold] for gold in question.gold})
                each.engine.reinforce(question.text, useful=useful)
        after = [_recall(memories, which) for which in (_even, _reworded, _odd)]
    labels = ("the questions taught", "a third of their words changed", "the others")
    floors = (TAUGHT, TAUGHT_REWORDED, before[2])
    for label, old, new, floor in zip(labels, before, after, floors, strict=True):
        _compare(report, f"Taught: {label}", old, new, floor)


def mistaught(report: Report) -> None:
    with _memories(report, "wrong feedback") as memories:
        before = _recall(memories, _even)
        chance = random.Random(0)
        wrong = [
            (each.engine, question.text, chance.sample(sorted(each.record_ids), LOCOMO.k))
            for each in memories
            for question in _even(each.store)
        ]
        for engine, text, ids in wrong:
            engine.reinforce(text, useful=ids)
        misled = _recall(memories, _even)
        for engine, text, ids in wrong:
            engine.reinforce(text, useless=ids)
        after = _recall(memories, _even)
    report.row("Wrong feedback: ten random memories a question", [before, misled])
    report.require("wrong feedback had an effect to take back", misled < before - MAX_LOSS)
    _compare(report, "Wrong feedback, taken back", before, after, before)


@contextmanager
def _memories(report: Report, what: str) -> Iterator[list[Loaded]]:
    """Fresh memories, which must hold the same things, as surely, when they are given back."""

    def held(loaded: Loaded) -> tuple[int, dict[str, tuple[str, float]]]:
        memories: list[v1.MemoryItem] = loaded.engine.dump()
        facts = loaded.engine.get_stats()["edge_count"]
        return facts, {each.id: (each.text, each.confidence) for each in memories}

    memories = [Loaded(store) for store in stores(LOCOMO)]
    for each in memories:
        # Conversations hold no facts, so these give the check some whose confidence could move.
        one, other = sorted({record.speaker or "" for record in each.store.records})
        each.engine.add_edge(one, other, relation="talks with", confidence=0.7)
    before = [held(each) for each in memories]
    yield memories
    after = [held(each) for each in memories]
    report.require(f"{what} leaves memories, facts and confidences as they were", before == after)


def _compare(report: Report, label: str, before: float, after: float, floor: float) -> None:
    report.row(label, [before, after])
    report.at_least(label, after, floor)


def _recall(
    memories: list[Loaded], which: Callable[[Store], list[Question]], *, learn: bool = False
) -> float:
    return fmean(
        value
        for each in memories
        for value in recalls(each.search(learn=learn), which(each.store), LOCOMO.k)
    )


def _all(store: Store) -> list[Question]:
    return store.questions


def _even(store: Store) -> list[Question]:
    return store.questions[::2]


def _odd(store: Store) -> list[Question]:
    return store.questions[1::2]


def _reworded(store: Store) -> list[Question]:
    """The even questions, a third of their content words dropped or swapped for another's."""
    chance = random.Random(0)
    speakers = {record.speaker for record in store.records}

    def is_content(word: str) -> bool:
        return word.isalnum() and word.lower() not in STOP_WORDS and word not in speakers

    split = [re.split(r"(\W+)", question.text) for question in store.questions]
    vocabulary = sorted({word for words in split for word in words if is_content(word)})
    reworded = []
    for question, words in zip(_even(store), split[::2], strict=True):
        places = [place for place, word in enumerate(words) if is_content(word)]
        for place in chance.sample(places, round(len(places) / 3)):
            words[place] = chance.choice(["", chance.choice(vocabulary)])
        reworded.append(replace(question, text="".join(words)))
    return reworded
