"""Work that must not grow with the store, or only in step with it. It is counted, never timed."""

import pytest

from stg_engine import STGEngine
from stg_engine._sqlite import SqliteStore

SMALL, LARGE = 2_000, 20_000
PAGE_BYTES = 4_096


@pytest.fixture
def stored(monkeypatch):
    """The bytes of records in each commit."""
    sizes, commit = [], SqliteStore.commit

    def counted(store, changes, *rest):
        sizes.append(changes.size)
        return commit(store, changes, *rest)

    monkeypatch.setattr(SqliteStore, "commit", counted)
    return sizes


def fill(engine, size):
    half = range(size // 2)
    engine.ingest_stl("\n".join(f'[n{i}] -> [n{i + 1}] ::mod(relation="feeds")' for i in half))
    return engine.remember_all(f"Note w{i} is kept in drawer d{i // 5}." for i in half)


@pytest.mark.parametrize(
    ("write", "pages"),
    [
        (lambda engine, ids: engine.remember("The kettle is new."), 1),
        (lambda engine, ids: engine.add_edge("n7", "Kettle", "owns"), 2),
        (lambda engine, ids: engine.pin(ids[500]), 1),
        (lambda engine, ids: engine.forget(ids[500]), 1),
        (lambda engine, ids: engine.forget(concept="n500"), 3),
        (lambda engine, ids: engine.dream(), 0),
    ],
    ids=["remember", "add_edge", "pin", "forget", "forget a concept", "dream"],
)
def test_a_single_write_stores_only_its_own_pages(tmp_path, clock, stored, write, pages):
    header_bytes = 300
    with STGEngine.open(tmp_path / "memory.stg", clock=clock) as engine:
        ids = fill(engine, LARGE)
        stored.clear()
        write(engine, ids)
        assert 0 < sum(stored) <= header_bytes + pages * PAGE_BYTES


def test_a_write_does_not_store_a_long_neighbour_again(tmp_path, clock, stored):
    with STGEngine.open(tmp_path / "memory.stg", clock=clock) as engine:
        before = engine.remember("Before.")
        engine.remember("long " * 100_000)
        stored.clear()
        engine.remember("After.")
        engine.pin(before)
        assert 0 < sum(stored) < PAGE_BYTES


def test_a_recall_reaches_and_stores_as_much_in_a_larger_memory(tmp_path, clock, stored):
    work = []
    for size in (SMALL, LARGE):
        with STGEngine.open(tmp_path / f"{size}.stg", clock=clock) as engine:
            fill(engine, size)
            engine.run_job("gravity")
            stored.clear()
            results = [engine.recall(question) for question in ("w70 d3", "n70")]
        work.append(([(it.seed_count, it.activated_count) for it in results], sum(stored)))
    (small_reach, small_bytes), (large_reach, large_bytes) = work
    assert small_reach == large_reach
    assert all(seeds for seeds, _ in large_reach)
    assert 0 < large_bytes <= 1.1 * small_bytes


def test_a_word_that_every_memory_has_is_read_only_up_to_the_budget(engine):
    pairs = ((one, other) for one in range(400) for other in range(300))
    engine.ingest_stl("\n".join(f'[a{a}] -> [b{b}] ::mod(relation="feeds")' for a, b in pairs))
    result = engine.recall("feeds")
    assert (result.seed_count, result.truncated) == (100_000, True)


def test_sizes_grow_in_step_with_the_memory(tmp_path, clock, stored):
    sizes = []
    for size in (SMALL, LARGE):
        with STGEngine.open(tmp_path / f"{size}.stg", clock=clock) as engine:
            stored.clear()
            fill(engine, size)
            ingested = sum(stored)
            engine.export_file(export := tmp_path / f"{size}.stgx")
            sizes.append((ingested, export.stat().st_size, engine.get_stats()["resident_bytes"]))
    for small, large in zip(*sizes, strict=True):
        assert 8 < large / small < 12
