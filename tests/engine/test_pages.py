"""Memories share rows of the store, and short cuts stand in for scans. Neither may show."""

import random

import apsw
import pytest

from stg_api import items
from stg_engine import STGEngine

DAY_S = 86_400


def churn(engine, clock, chooser, rounds):
    """Writes, enlarges and erases memories of all sizes. Returns the words that it erased."""
    live, erased = {}, []

    def word():
        return f"mark{chooser.getrandbits(48):012x}"

    def padded(text):
        return text + " pad" * chooser.choice([0, 0, 0, 5, 200, 3_000])

    def item(mark):
        time = chooser.choice([None, None, clock() + chooser.randint(-9, 9) * DAY_S])
        return chooser.choice(
            [
                items.episode(padded(mark), time=time),
                items.fact("Hub", mark, "has", time=time),
                items.concept(mark, padded("A thing")),
            ]
        )

    for _ in range(rounds):
        clock.now += chooser.choice([0, 30, 200, DAY_S])
        marks = [word() for _ in range(chooser.choice([1, 1, 2, 60]))]
        results = engine.write(map(item, marks)).results
        live.update((result.id, mark) for result, mark in zip(results, marks, strict=True))
        chosen = chooser.choice(list(live))
        if chosen.startswith("f:"):
            engine.update_fact(chosen, {"note": padded("more")})
        engine.stimulate(chosen, chooser.random())
        start = chooser.randrange(len(live))
        if gone := list(live)[start : start + chooser.choice([0, 1, 1, 30])]:
            engine.forget(gone)
            erased += map(live.pop, gone)
    return erased


@pytest.mark.parametrize("seed", range(3))
def test_pages_that_split_and_empty_hold_all_that_is_left_and_no_more(tmp_path, clock, seed):
    chooser, path = random.Random(seed), tmp_path / "0.stg"
    for copy in range(1, 4):
        with STGEngine.open(path, clock=clock) as engine:
            erased = churn(engine, clock, chooser, 15)
            engine.save(saved := tmp_path / f"{copy}.stg")
            expected = list(engine.dump())
        for file in (path, saved):
            assert list(STGEngine.load(file, clock=clock).dump()) == expected
            stored = file.read_bytes()
            assert erased
            assert not [word for word in erased if word.encode() in stored]
        path = saved


def test_memories_written_one_by_one_share_rows(tmp_path):
    with STGEngine.open(path := tmp_path / "memory.stg") as engine:
        for number in range(50):
            engine.remember(f"Note {number}.")
    assert apsw.Connection(str(path)).execute("SELECT count(*) FROM records").get <= 3


@pytest.mark.parametrize("order", ["written", "oldest", "newest"])
def test_a_list_of_everything_equals_one_whose_filter_passes_everything(engine, clock, order):
    churn(engine, clock, random.Random(0), 15)
    token = None
    while token != "":
        page = engine.list_memories(order=order, page_size=7, page_token=token)
        everything = {"min_confidence": 0.01}
        assert page == engine.list_memories(everything, order=order, page_size=7, page_token=token)
        token = page.next_page_token


@pytest.mark.parametrize("threshold", [0.001, 0.5])
def test_a_context_with_no_question_has_the_most_active_memories(engine, clock, threshold):
    churn(engine, clock, random.Random(1), 15)
    for _ in range(3):
        ranked = sorted(enumerate(engine.dump()), key=lambda it: (-it[1].activation, -it[0]))
        expected = [it.id for _, it in ranked if it.activation > threshold and not it.dormant]
        for limit in (3, 100):
            context = engine.get_context(
                format="text", max_chars=1_000_000, limit=limit, min_activation=threshold
            )
            assert [line[3 : line.index(";")] for line in context.splitlines()] == expected[:limit]
        engine.dream()
        engine.remember(f"Written after {len(expected)} were active.")


def test_pruning_reports_each_memory_that_goes_dormant(engine, clock):
    churn(engine, clock, random.Random(2), 20)
    dormant = set()
    for days in (3, 1, 0):
        clock.now += 3_600
        pruned = set(engine.prune(unused_days=days).pruned_ids)
        assert pruned == {it.id for it in engine.dump() if it.dormant} - dormant
        dormant |= pruned
    assert dormant
