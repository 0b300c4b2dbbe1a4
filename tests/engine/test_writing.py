"""Restating, superseding and time."""

import os
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest

from stg_api import (
    InvalidArgumentError,
    NodeNotFoundError,
    RevisionMismatchError,
    items,
    plain,
)


def lives(city, date=None, extra=""):
    dated = f', time="{date}"' if date else ""
    return f'[Mira] -> [{city}] ::mod(status="lives_in"{dated}{extra})'


def current(engine):
    return [fact.target.name for fact in engine.dump({"superseded": False})]


def test_saying_a_fact_500_times_leaves_one_no_more_certain(engine):
    ids = {engine.add_edge("Ada", "London", "born in", 0.7) for _ in range(500)}
    (fact,) = engine.dump()
    assert (ids, fact.confidence, fact.salience) == ({fact.id}, 0.7, 0.7)
    assert engine.get_stats()["revision"] == 1


def test_a_restatement_replaces_a_given_confidence_and_adds_its_source(engine):
    engine.ingest_stl('[A] -> [B] ::mod(confidence=0.9, source="diary")')
    (result,) = engine.write([items.stl('[a] -> [b] ::mod(source="letter")')]).results
    assert not result.created
    assert engine.get_memory(result.id).confidence == 0.9
    engine.ingest_stl("[A] -> [B] ::mod(confidence=0)")
    fact = engine.get_memory(result.id)
    assert (fact.confidence, list(fact.sources)) == (0, ["diary", "letter"])


def test_parallel_facts_are_kept_and_sending_them_twice_adds_nothing(engine):
    text = '[A] -> [B] ::mod(lesson="one")\n[A] -> [B] ::mod(lesson="two", salience=0.7)'
    assert engine.ingest_stl(text) == engine.ingest_stl(text) == 2
    assert [fact.salience for fact in engine.dump()] == [0.5, 0.7]
    assert len(engine.recall("A").memories) == 2


def test_a_dated_fact_restates_only_its_own_date(engine):
    went = [f'[Me] -> [Gym] ::mod(time="2026-03-0{day}")' for day in (1, 2, 1)]
    results = engine.write(
        [items.stl("\n".join([*went, "[Me] -> [Gym]", "[Me] -> [Pool]"]))]
    ).results
    assert [result.created for result in results] == [True, True, False, False, True]
    assert engine.get_memory(results[4].id).time == engine.get_memory(results[4].id).create_time


def test_an_episode_repeats_only_in_a_thread_and_without_a_time(engine):
    assert engine.remember("yes") == engine.remember("yes") != engine.remember("yes", "Ada")
    assert engine.remember("yes", thread="t") != engine.remember("yes", thread="t")
    dated = {"thread": "t", "time": "2026-01-01"}
    assert engine.remember("yes", **dated) == engine.remember("yes", **dated)


def test_many_sentences_go_in_with_one_write(engine):
    first, second, again = engine.remember_all(["one", "two", "one"])
    assert (again, engine.get_memory(second).text) == (first, "two")
    counts = engine.write([items.episode("two"), items.episode("three")], counts_only=True)
    assert (counts.result_count, counts.created_count, counts.revision) == (2, 1, 2)
    assert not counts.results


def test_berlin_lisbon_berlin_is_three_facts_with_berlin_current(engine):
    results = [
        engine.write([items.stl(lives(c))]).results[0] for c in ("Berlin", "Lisbon", "Berlin")
    ]
    first, second, third = (result.id for result in results)
    assert [list(result.superseded) for result in results] == [[], [first], [second]]
    assert [(m.id, m.superseded_by) for m in engine.history(first)] == [
        (first, second),
        (second, third),
        (third, ""),
    ]
    engine.forget([third])
    assert current(engine) == ["Lisbon"]


def test_a_back_filled_fact_does_not_displace_a_newer_one(engine):
    engine.ingest_stl(lives("Zürich", "2025-06-01"))
    (old,) = engine.write([items.stl(lives("Lisbon", "2019-01-01"))]).results
    assert current(engine) == ["Zürich"]
    assert old.superseded_by == engine.dump()[0].id


@pytest.mark.parametrize("cities", [("Oslo", "Rome"), ("Rome", "Oslo")])
def test_undated_facts_of_one_call_stand_side_by_side_as_a_conflict(engine, cities):
    engine.ingest_stl(lives("Oslo"))
    for _ in range(2):
        engine.ingest_stl("\n".join(map(lives, cities)))
        assert sorted(current(engine)) == ["Oslo", "Rome"]
    (conflict,) = engine.conflicts().conflicts
    assert (conflict.field, len(conflict.facts)) == ("target", 2)
    engine.ingest_stl(lives("Bern"))
    assert (current(engine), engine.conflicts().total_size) == (["Bern"], 0)


def test_only_single_valued_relations_supersede(engine):
    for book in ("Emma", "Persuasion"):
        engine.add_edge("Austen", book, "wrote")
    engine.ingest_stl(lives("Oslo"))
    engine.ingest_stl(lives("Rome", extra=", exclusive=false"))
    assert current(engine) == ["Emma", "Persuasion", "Oslo", "Rome"]
    engine.configure(single_valued=["Wrote"])
    assert current(engine) == ["Persuasion", "Oslo", "Rome"]
    engine.configure(single_valued=[])
    assert len(current(engine)) == 4


def test_exclusive_displaces_another_value_on_the_same_pair(engine):
    engine.ingest_stl('[Ticket] -> [Board] ::mod(status="open")')
    engine.ingest_stl('[Ticket] -> [Board] ::mod(status="blocked")')
    assert engine.conflicts().conflicts[0].field == "status"
    engine.ingest_stl('[Ticket] -> [Board] ::mod(status="closed", exclusive=true)')
    assert [fact.relation for fact in engine.dump({"superseded": False})] == ["closed"]


def test_a_new_employer_ranks_first_however_often_the_old_was_recalled(engine, clock):
    engine.configure(single_valued="works at")
    old = engine.add_edge("Ada", "Acme", "works at", 0.95, time="2024-01-01")
    question = "Where does Ada work?"
    for _ in range(100):
        engine.recall(question)
    engine.reinforce(question, useful=[old])
    new = engine.add_edge("Ada", "Globex", "works at", 0.6, time="2026-01-01")
    for asked in (question, "Does Ada work at Acme?"):
        first, second = engine.recall(asked).memories
        assert (first.id, second.id, second.superseded_by) == (new, old, new)
    assert engine.propagate(question) == ["Ada", "Globex", "Acme"]
    (then,) = engine.recall(question, as_of=datetime(2025, 1, 1)).memories
    assert (then.id, then.superseded_by) == (old, "")
    assert [memory.id for memory in engine.history(new)] == [old, new]


def test_a_sentence_passes_its_words_to_what_supersedes_it(engine):
    old = engine.remember("I work at the bakery.", key="job")
    middle = engine.remember("Started driving trams.", key="job")
    new = engine.remember("Retired at last.", supersedes=middle)
    assert [memory.id for memory in engine.recall("where do I work").memories] == [new, old]
    assert [memory.id for memory in engine.history(key="job")] == [old, middle, new]
    assert engine.recall("where do I work", disable="recency").memories[0].id == old


def test_erasing_a_middle_version_passes_its_place_on(engine):
    named = engine.remember("second", time="2002-01-01", key="k")
    first = engine.remember("first", time="2001-01-01", key="k", supersedes=named)
    third = engine.remember("third", time="2003-01-01", key="k")
    assert not engine.get_memory(first).superseded_by
    engine.forget(named)
    assert engine.get_memory(first).superseded_by == third


def test_the_current_one_of_thousands_of_versions_comes_first(engine):
    engine.write([items.episode(f"the counter reads {n}", key="counter") for n in range(3_000)])
    assert engine.recall("counter").memories[0].text == "the counter reads 2999"
    assert engine.recall("7").memories[0].text == engine.get_memory(key="counter").text
    assert engine.history(key="counter")[-1].text == "the counter reads 2999"


def test_replace_erases_the_holders_of_a_key(engine):
    old = [engine.remember(text, key="drink") for text in ("tea", "cocoa")]
    (result,) = engine.write([items.episode("coffee", key="drink", replace=True)]).results
    assert (list(result.erased), list(result.superseded)) == (old, [])
    assert [memory.text for memory in engine.dump()] == ["coffee"]


def test_an_earlier_definition_stays_in_the_history(engine):
    concept = engine.add_concept("Pluto", "A planet")
    assert engine.add_concept("pluto", "A dwarf world") == concept
    assert [each.definition for each in engine.history(concept)] == ["A planet", "A dwarf world"]
    assert not engine.recall("planet").memories


ZONE_SCRIPT = """
from datetime import datetime
from stg_engine import STGEngine
engine = STGEngine(clock=lambda: 1.78e9)
engine.ingest_stl('[Ada] -> [Acme] ::mod(status="works_at", time="2024-01-01")')
engine.ingest_stl('[Ada] -> [Globex] ::mod(status="works_at", time="2025-03-01T00:30")')
engine.remember("We shipped it.", time=datetime(2025, 4, 30, 23, 59))
for as_of in (datetime(2025, 3, 1, 0, 29), datetime(2025, 3, 1, 0, 30), None):
    print(engine.recall("Where does Ada work?", as_of=as_of).memories[0].target.name)
print(engine.recall("What happened in April 2025?"), engine.get_context(format="text"))
"""


def test_results_are_the_same_in_three_time_zones():
    outputs = {
        subprocess.check_output([sys.executable, "-c", ZONE_SCRIPT], env={**os.environ, "TZ": zone})
        for zone in ("UTC0", "PST8", "LINT-14")
    }
    (output,) = outputs
    assert output.split()[:3] == [b"Acme", b"Globex", b"Globex"]
    assert b"2025-04-30 23:59 UTC" in output


def test_a_fact_holds_from_the_first_modifier_that_is_a_date(engine):
    engine.ingest_stl('[A] -> [B] ::mod(time="Past", timestamp="2020-01-01T02:00+02:00")')
    engine.ingest_stl("[A] -> [C] ::mod(created_at=1577836800)")
    engine.add_edge("A", "D", time=datetime(2020, 1, 1, 5, tzinfo=timezone(timedelta(hours=5))))
    assert {fact.time.ToDatetime() for fact in engine.dump()} == {datetime(2020, 1, 1)}


def test_merge_changes_a_fact_in_place(engine):
    fact = engine.add_edge("Kiln", "Glaze", confidence=0.4, modifiers={"cone": 6}, sources="log")
    assert engine.merge('[kiln] -> [glaze] ::mod(note="matte", source="shelf")') == [fact]
    engine.update_fact(fact, {"cone": None, "confidence": 0.8})
    merged = engine.recall("matte").memories[0]
    assert (merged.id, list(merged.sources)) == (fact, ["log", "shelf"])
    assert plain(merged.modifiers) == {"note": "matte", "confidence": 0.8}
    assert not engine.recall("cone").memories
    with pytest.raises(NodeNotFoundError, match="line 2"):
        engine.merge("[Kiln] -> [Glaze] ::mod(x=1)\n[Glaze] -> [Kiln] ::mod(x=1)")
    assert "x" not in engine.get_memory(fact).modifiers


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (items.episode(" "), "text is empty"),
        (items.episode("x" * (2**20 + 1)), "limit is 1048576"),
        (items.fact("A", "B", confidence=1.5), "confidence is 1.5"),
        (items.fact("A", "B", confidence=float("nan")), "not a finite|NaN"),
        (items.fact("A", "B", modifiers={"confidnce": 0.2}), "confidence"),
        (items.episode("x", metadata={"tags": ["a"]}), "flat"),
        (items.episode("x", replace=True), "needs a key"),
        (items.stl("[A] -> [B] -> [C]", key="k"), "one memory"),
        (items.state(2, 0), "valence"),
        (items.link(0, 5), "earlier item"),
    ],
)
def test_a_write_with_one_bad_item_stores_none(engine, item, cause):
    with pytest.raises(InvalidArgumentError, match=f"item 1: .*({cause})"):
        engine.write([items.episode("fine"), item])
    assert len(engine) == 0


def test_a_write_can_insist_on_a_revision(engine):
    engine.write([items.episode("one")], if_revision=0)
    with pytest.raises(RevisionMismatchError, match="is 1"):
        engine.write([items.episode("two")], if_revision=0)


def test_a_retry_with_the_same_request_id_applies_once(tmp_path, clock):
    from stg_engine import STGEngine

    def say():
        with STGEngine.open(tmp_path / "m.stg", clock=clock) as engine:
            return engine.write([items.episode("yes", thread="t")], request_id="r").results[0].id

    first = say()
    assert say() == first
    clock.jump(days=1.1)
    assert say() != first
