"""Erasure."""

import pytest

from stg_api import InvalidArgumentError, items, v1
from stg_engine import STGEngine

MARKER = "zqxmarker"


def texts(engine):
    return [memory.text for memory in engine.dump()]


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir()).lower()


@pytest.mark.parametrize(
    "arguments",
    [{}, {"ids": []}, {"filter": {}}, {"filter": {"metadata": {}}}, {"key": [], "concept": "A"}],
)
def test_an_empty_filter_is_an_error(engine, arguments):
    engine.add_edge("A", "B")
    with pytest.raises(InvalidArgumentError, match="empty"):
        engine.forget(**arguments)
    assert len(engine.dump()) == 1


def test_a_dry_run_shows_what_the_real_one_erases(engine):
    engine.ingest_stl("[A] -> [B]\n[B] -> [C]")
    preview = engine.forget(concept="A", dry_run=True)
    assert ([m.text for m in preview.memories], len(engine.dump())) == (["A -> B"], 2)
    real = engine.forget(concept="A")
    assert (real.ids, real.concept_ids) == (preview.ids, preview.concept_ids)
    assert [concept.name for concept in engine.query().concepts] == ["B", "C"]


def test_forgetting_a_concept_erases_what_names_it_but_not_the_common_word(engine):
    engine.add_edge("Rose", "Garden Club")
    for text in ("Rose called today.", "I met Rose.", "A rose is red.", "Nobody else."):
        engine.remember(text)
    engine.remember("She moved away.", about="Rose")
    engine.forget(concept="Rose")
    assert texts(engine) == ["A rose is red.", "Nobody else."]
    assert not engine.query().concepts


def test_forgetting_a_key_erases_every_version(engine):
    for text in ("tea", "coffee"):
        engine.remember(text, key="drink")
    assert len(engine.forget(key="drink").ids) == 2


def test_forgetting_a_source_erases_what_has_no_other(engine):
    engine.remember("only", sources="mail")
    both = engine.remember("both", sources=["mail", "call"])
    assert list(engine.forget(source="mail").kept_ids) == [both]
    assert [(m.text, list(m.sources)) for m in engine.dump()] == [("both", ["call"])]


def test_an_id_is_never_reused(tmp_path):
    with STGEngine.open(tmp_path / "m.stg") as engine:
        old = engine.add_edge("A", "B"), engine.get_node("A").id
        engine.forget(old[0])
    with STGEngine.open(tmp_path / "m.stg") as engine:
        assert not {engine.add_edge("A", "B"), engine.get_node("A").id} & set(old)


def test_erased_text_is_in_no_reply_and_no_byte(tmp_path, clock):
    engine = STGEngine.open(tmp_path / "m.stg", clock=clock)
    engine.write([items.episode(f"filler number {n}") for n in range(2_000)])
    kept = engine.add_edge("Ada", "Bakery")
    extras = {"metadata": {MARKER: MARKER}, "sources": MARKER, "key": MARKER}
    doomed = engine.write(
        [
            items.episode(f"I told {MARKER.title()} " * 500, MARKER, thread=MARKER, **extras),
            items.fact("Ada", MARKER, MARKER, target_namespace=MARKER, modifiers={"note": MARKER}),
            items.concept("Secret", f"once {MARKER}", aliases=f"{MARKER} two"),
            items.concept("Secret", "now harmless", attributes={"code": MARKER}),
        ],
        request_id=MARKER,
    )
    doomed = [result.id for result in doomed.results]
    engine.connect(doomed[0], "Ada")
    engine.recall(MARKER)
    engine.reinforce(f"what did {MARKER.title()} say of Ada", useful=[kept, doomed[0]])
    engine.select(doomed[:2], thread=MARKER, question=MARKER)
    assert MARKER.encode() in stored(tmp_path)

    engine.forget(doomed)
    replies = [engine.recall(f"{MARKER} Secret Ada", learn=False).memories, engine.dump()]
    replies += [engine.query(), engine.aliases(), engine.nodes("Ada"), engine.get_context()]
    assert MARKER not in str(replies).lower()
    assert MARKER.encode() not in stored(tmp_path)
    assert not engine.recall(MARKER).memories
    assert engine.get_memory(kept).text == "Ada -> Bakery"


def test_memory_levels_off_under_endless_replacing(engine):
    sizes = []
    for round in range(6):
        for n in range(200):
            engine.remember(f"{round} {n} " + "text " * 1_000, key="only", replace=True)
        sizes.append(engine.get_stats()["resident_bytes"])
    assert max(sizes) < 1_500_000
    assert len(engine.recall("text").memories) == 1


@pytest.mark.parametrize("kind", [v1.ForgetRequest, v1.PurgeRequest])
def test_a_condition_from_a_newer_client_does_not_widen_an_erasure(engine, clock, kind):
    engine.remember("Ada likes tea")
    clock.jump(days=400)
    engine.dream()
    request = kind(filter={"kinds": [v1.KIND_EPISODE]})
    request.filter.MergeFromString(b"\xb8\x3e\x01")  # Field 999 is 1.
    with pytest.raises(InvalidArgumentError, match="does not know"):
        engine.call(request, v1.ForgetResponse)
    assert len(engine.dump()) == 1
