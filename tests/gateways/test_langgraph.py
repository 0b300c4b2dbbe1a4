"""The LangGraph store: beside LangGraph's own, and inside a graph."""

import asyncio
import os
from typing import TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

from stg_client.langgraph import StgStore

ADA, BOB = ("users", "ada"), ("users", "bob")

labels = st.sampled_from(["a", "A", "ab", " a", "é/"])
namespaces = st.lists(labels, min_size=1, max_size=2).map(tuple)
prefixes = st.lists(labels, max_size=2).map(tuple)
patterns = st.lists(labels | st.just("*"), max_size=2).map(tuple)
keys = st.sampled_from(["k", "K", "k ", "", ".", "a..k", "\n"])
leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
nested = st.recursive(
    leaves, lambda it: st.lists(it) | st.dictionaries(st.text(), it), max_leaves=4
)
tags = st.sampled_from([None, "x", 1, [1, "x"], {"in": "x"}, {"in": "y"}])
values = st.fixed_dictionaries({"n": st.integers(0, 3)}, optional={"tag": tags, "any": nested})
operators = st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"])
filters = st.fixed_dictionaries(
    {}, optional={"n": st.dictionaries(operators, st.integers(0, 3), min_size=1), "tag": tags}
)


@pytest.fixture
def store(remote):
    return StgStore(remote)


def held(*found):
    return sorted((each.namespace, each.key, repr(each.value)) for each in found if each)


def found_keys(store, *arguments, **options):
    return [each.key for each in store.search(*arguments, **options)]


@settings(max_examples=30)
@given(
    writes=st.lists(st.tuples(namespaces, keys, values | values | st.none()), min_size=6),
    searches=st.lists(st.tuples(prefixes, filters), min_size=3, max_size=5),
    listings=st.lists(st.tuples(patterns, patterns, st.sampled_from([None, 1, 2])), max_size=3),
)
def test_it_answers_as_the_in_memory_store_does(common_daemon, writes, searches, listings):
    ours, theirs = StgStore(common_daemon.agent(os.urandom(8).hex())), InMemoryStore()
    for namespace, key, value in writes:
        ops = [GetOp(namespace, key), PutOp(namespace, key, value)]
        assert held(*ours.batch(ops)) == held(*theirs.batch(ops))
    for prefix, filter in [((), None), *searches]:
        expected = held(*theirs.search(prefix, filter=filter, limit=100))
        assert held(*ours.search(prefix, filter=filter, limit=100)) == expected
        assert held(*ours.search(prefix, filter=filter, limit=100, query="tag x")) == expected
    # LangGraph's goes on listing a namespace that is empty, so a copy of its items answers.
    copy = InMemoryStore()
    copy.batch(PutOp(it.namespace, it.key, it.value) for it in theirs.search((), limit=100))
    for prefix, suffix, depth in [((), (), None), *listings]:
        asked = {"prefix": prefix, "suffix": suffix, "max_depth": depth}
        assert ours.list_namespaces(**asked) == copy.list_namespaces(**asked)
        page = {**asked, "offset": 1, "limit": 2}
        assert ours.list_namespaces(**page) == copy.list_namespaces(**page)


def test_pages_hold_every_item_once(store):
    theirs = InMemoryStore()
    for each in (store, theirs):
        each.batch(
            PutOp(ADA, str(n), {"n": n, "text": "tea" if n % 2 else "jam"}) for n in range(30)
        )
    for filter in (None, {"n": {"$gte": 20}}):
        page = {"filter": filter, "offset": 4, "limit": 3}
        assert found_keys(store, ADA, **page) == found_keys(theirs, ADA, **page)
    pages = [found_keys(store, ADA, query="tea", offset=n, limit=7) for n in range(0, 35, 7)]
    order = [int(key) for page in pages for key in page]
    assert sorted(order) == list(range(30))
    assert all(n % 2 for n in order[:15])


def test_a_query_ranks_within_the_namespace_and_the_filter(store, remote):
    remote.remember("The pizza oven is no item.", key="langgraph.users.ada..oven")
    store.put(ADA, "pet", {"text": "Has a cat called Miso", "kind": "fact"})
    store.put(ADA, "food", {"text": "Loves pizza", "kind": "taste"})
    store.put(ADA, "job", {"text": "Once worked in a kitchen that made pizza", "kind": "fact"})
    store.put(BOB, "food", {"text": "Loves pizza too", "kind": "taste"})
    found = store.search(ADA, query="Who loves pizza?")
    assert [each.key for each in found] == ["food", "job", "pet"]
    assert found[0].score > found[1].score > found[2].score == 0
    assert found_keys(store, ADA, query="loves pizza", filter={"kind": "fact"}, limit=1) == ["job"]
    assert found_keys(StgStore(remote, min_score=0.2), ADA, query="cat") == ["pet"]


def test_only_indexed_fields_are_searched(remote):
    store = StgStore(remote, fields=["title"], min_score=0.01)
    value = {"title": "walrus", "notes": [{"text": "narwhal"}]}
    store.put(ADA, "default", value)
    store.put(ADA, "notes", value, index=["notes[*].text"])
    store.put(ADA, "none", value, index=False)
    assert found_keys(store, ADA, query="walrus") == ["default"]
    assert found_keys(store, ADA, query="narwhal") == ["notes"]
    assert store.get(ADA, "none").value == value


def test_an_update_keeps_the_creation_time_and_erases_the_old_value(store, remote):
    store.put(ADA, "city", {"name": "Berlin"})
    first = store.get(ADA, "city")
    store.put(ADA, "city", {"name": "Berlin"})
    assert store.get(ADA, "city") == first
    for name in ("Oslo", "Lisbon"):
        store.put(ADA, "city", {"name": name})
    last = store.get(ADA, "city")
    assert first.created_at == last.created_at < last.updated_at
    assert [each.text for each in remote.dump()] == ["name: Lisbon"]
    store.delete(ADA, "city")
    assert remote.dump() == []


def test_an_agent_with_no_write_is_an_empty_store(store):
    assert store.get(ADA, "k") is None
    assert store.search(ADA, query="tea") == store.list_namespaces() == []
    store.delete(ADA, "k")


def test_dates_compare_and_a_missing_field_has_no_order(store):
    for key, value in {"old": {"on": "2025-12-01"}, "new": {"on": "2026-02-01"}, "no": {}}.items():
        store.put(ADA, key, value)
    assert found_keys(store, ADA, filter={"on": {"$gt": "2026-01-01"}}) == ["new"]


def test_a_refused_batch_changes_nothing(store):
    store.put(ADA, "kept", {})
    good = [PutOp(ADA, "new", {}), PutOp(ADA, "kept", None)]
    with pytest.raises(TypeError, match="JSON"):
        store.batch([*good, PutOp(ADA, "bad", {"it": object()})])
    with pytest.raises(InvalidNamespaceError):
        store.batch([*good, PutOp(("users.ada",), "kept", None)])
    with pytest.raises(ValueError, match="limit"):
        store.batch([*good, PutOp(ADA, "big", {"it": "x" * 2**20})])
    with pytest.raises(ValueError, match="no operator"):
        store.search(ADA, filter={"n": {"$in": [1]}})
    assert found_keys(store, ADA) == ["kept"]


class Turn(TypedDict, total=False):
    user: str
    said: str
    recalled: list[str]


def listen(turn: Turn, runtime: Runtime):
    namespace = ("users", turn["user"])
    found = runtime.store.search(namespace, query=turn["said"], limit=1)
    runtime.store.put(namespace, turn["said"], {"text": turn["said"]})
    return {"recalled": [each.value["text"] for each in found]}


async def listen_async(turn: Turn, runtime: Runtime):
    namespace = ("users", turn["user"])
    found = await runtime.store.asearch(namespace, query=turn["said"], limit=1)
    await runtime.store.aput(namespace, turn["said"], {"text": turn["said"]})
    return {"recalled": [each.value["text"] for each in found]}


@pytest.mark.parametrize("node", [listen, listen_async])
def test_a_graph_recalls_what_an_earlier_graph_stored(remote, node):
    def say(user, said):
        builder = StateGraph(Turn).add_node("listen", node).add_edge(START, "listen")
        graph, turn = builder.compile(store=StgStore(remote)), Turn(user=user, said=said)
        done = graph.invoke(turn) if node is listen else asyncio.run(graph.ainvoke(turn))
        return done["recalled"]

    assert say("ada", "I live in Lisbon.") == []
    say("ada", "My cat is called Miso.")
    assert say("ada", "What is my cat called?") == ["My cat is called Miso."]
    assert say("bob", "What is my cat called?") == []


def test_writers_at_once_lose_nothing(store):
    async def write():
        keys = [*map(str, range(8)), *["same"] * 8]
        await asyncio.gather(*(store.aput(ADA, key, {"n": n}) for n, key in enumerate(keys)))
        return await store.asearch(ADA, limit=100)

    assert sorted(each.key for each in asyncio.run(write())) == [*map(str, range(8)), "same"]
