"""The first ten minutes of the library."""

import pytest

from stg_api import DamagedStoreError, FailedPreconditionError
from stg_engine import STGEngine, StlError
from stg_engine.learning import HebbianLearner

NEWTON = """
[Newton] -> [Calculus] ::mod(rule="historical", confidence=0.95)
[Leibniz] -> [Calculus] ::mod(rule="historical", confidence=0.95)
[Calculus] -> [Physics] ::mod(rule="enables", confidence=0.9)
[Physics] -> [Engineering] ::mod(rule="enables", confidence=0.85)
"""
ORDER = ["Newton", "Calculus", "Physics", "Engineering", "Leibniz"]


@pytest.mark.parametrize("options", [{}, {"disable": "gravity"}, {"legacy": True}])
def test_newton_spreads_forward_first(engine, options):
    for line in NEWTON.strip().splitlines():
        assert engine.ingest_stl(line) == 1
    for _ in range(20):
        assert engine.propagate("Newton", **options) == ORDER


def test_the_order_comes_from_the_shape_and_not_from_the_names(engine):
    renamed = dict(zip(ORDER, ["Zinc", "Moss", "Kiln", "Apple", "Reed"], strict=True))
    text = NEWTON
    for old, new in renamed.items():
        text = text.replace(old, new)
    engine.ingest_stl("\n".join(reversed(text.splitlines())))
    assert engine.propagate("Zinc") == list(renamed.values())


def test_a_saved_memory_loads_and_its_file_is_left_alone(engine, tmp_path):
    engine.ingest_stl(NEWTON)
    path = tmp_path / "my_memory.stg"
    engine.save(path)
    saved = path.read_bytes()
    loaded = STGEngine.load(path)
    assert loaded.propagate("Newton") == ORDER
    loaded.add_edge("Tide", "Harbour")
    assert path.read_bytes() == saved
    assert [each.name for each in tmp_path.iterdir()] == ["my_memory.stg"]
    loaded.save(path)
    assert STGEngine.load(path).get_stats()["edge_count"] == 5


def test_an_open_file_has_each_write_at_once(tmp_path):
    with STGEngine.open(tmp_path / "m.stg") as engine:
        engine.ingest_stl(NEWTON)
        assert STGEngine.load(tmp_path / "m.stg").propagate("Newton") == ORDER
    with pytest.raises(FailedPreconditionError, match="closed"):
        engine.get_stats()


def test_two_engines_on_one_file_lose_nothing(tmp_path):
    with STGEngine.open(tmp_path / "m.stg") as one, STGEngine.open(tmp_path / "m.stg") as other:
        ids = [each.remember(f"note {n}") for n in range(3) for each in (one, other)[n % 2 :]]
        last = one.remember("the last note")
        assert other.recall("last").memories[0].id == last
    assert {each.id for each in STGEngine.load(tmp_path / "m.stg").dump()} == {*ids, last}


def test_what_a_recall_learned_is_stored_on_close(tmp_path, clock):
    with STGEngine.open(tmp_path / "m.stg", clock=clock) as engine:
        fact = engine.add_edge("Tide", "Harbour")
        engine.recall("Tide")
        learned = engine.get_memory(fact).salience
    assert (
        STGEngine.load(tmp_path / "m.stg", clock=clock).get_memory(fact).salience == learned > 0.5
    )


@pytest.mark.parametrize("use", [STGEngine.load, STGEngine.open, STGEngine().save])
def test_a_file_that_is_no_memory_is_refused_unchanged(tmp_path, use):
    path = tmp_path / "notes.txt"
    path.write_text("These are somebody's notes, and no database. " * 40)
    before = path.read_bytes()
    with pytest.raises(DamagedStoreError, match=r"notes\.txt"):
        use(path)
    assert path.read_bytes() == before


def test_loading_a_missing_file_says_so(tmp_path):
    with pytest.raises(FileNotFoundError):
        STGEngine.load(tmp_path / "absent.stg")


def test_one_bad_line_stores_nothing_and_is_named(engine):
    with pytest.raises(StlError, match="line 3") as refusal:
        engine.ingest_stl("[A] -> [B]\n[B] -> [C]\n[C] -> [D] ::mod(confidence=85)")
    assert refusal.value.line == 3
    assert (len(engine), engine.get_stats()["revision"]) == (0, 0)


def test_the_hebbian_loop_strengthens_newton_to_calculus(engine):
    engine.ingest_stl(NEWTON)
    (before,) = engine.get_edges("Newton", "Calculus")
    learner = HebbianLearner()
    for _ in range(10):
        activations = engine.propagate("Newton", learn=False)
        activation_map = {n: engine.get_node(n).activation for n in activations}
        learner.learn_from_propagation(engine, activation_map)
    (after,) = engine.get_edges("Newton", "Calculus")
    assert after.salience == pytest.approx(1 - 0.05 * 0.95**10)
    assert before.salience == after.confidence == 0.95
    assert learner.stats == {"strengthened": 40, "weakened": 0, "total_events": 40}
