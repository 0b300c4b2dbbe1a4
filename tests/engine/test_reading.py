"""Browsing: lists, paths and figures."""

import pytest

from stg_api import InvalidArgumentError, items, v1


def routes(result):
    return ["".join(concept.name for concept in path.concepts) for path in result.paths]


def test_paths_come_shortest_first_then_most_confident(engine):
    for pair, confidence in {"AB": 0.5, "BD": 0.5, "AC": 0.9, "CD": 0.9, "BC": 1, "DA": 1}.items():
        engine.add_edge(*pair, confidence=confidence)
    found = engine.paths("A", "D")
    assert (routes(found), found.truncated) == (["ACD", "ABD", "ABCD"], False)
    assert (found.paths[0].confidence, found.paths[0].tension) == pytest.approx((0.81, 0.04))
    assert routes(engine.paths("A", "D", max_depth=2, undirected=True))[0] == "AD"
    assert engine.paths("A", "D", limit=1).truncated
    assert routes(engine.paths("A", "A")) == ["A"]


def test_paths_leave_out_superseded_facts_unless_asked(engine):
    engine.ingest_stl('[M] -> [L] ::mod(status="in", time=2020)\n[M] -> [Z] ::mod(status="in")')
    assert not engine.paths("M", "L").paths
    assert engine.paths("M", "L", include_superseded=True).paths
    assert engine.paths("M", "L", as_of="2021-01-01").paths


def test_paths_in_a_dense_graph_are_bounded(engine):
    engine.write([items.fact(f"n{a}", f"n{b}") for a in range(60) for b in range(60) if a != b])
    found = engine.paths("n0", "n1", max_depth=16, limit=1_000)
    assert (len(found.paths), found.truncated) == (1_000, True)


def test_pages_neither_skip_nor_repeat_while_memories_come_and_go(engine):
    ids = [engine.remember(f"note {n}") for n in range(10)]
    first = engine.list_memories(page_size=4)
    engine.forget(ids[:2])
    ids.append(engine.remember("late"))
    rest = engine.list_memories(page_token=first.next_page_token)
    assert [memory.id for memory in (*first.memories, *rest.memories)] == ids
    assert (first.total_size, rest.total_size, rest.next_page_token) == (10, 9, "")


def test_a_page_stays_under_the_default_message_limit(engine):
    engine.write([items.episode(f"{n} " + "x" * 900_000) for n in range(6)])
    assert engine.list_memories().ByteSize() < 4 << 20
    assert len(engine.dump()) == 6


def test_memories_can_be_browsed_by_time(engine):
    for day in (3, 1, 2, 9):
        engine.remember(f"day {day}", time=f"2026-01-0{day}")
    assert [m.text for m in engine.timeline("2026-01-01", "2026-01-03")] == ["day 1", "day 2"]
    assert engine.dump(order="newest", as_of="2026-01-05")[0].text == "day 3"


def test_grep_reads_text_and_modifiers_and_refuses_a_costly_pattern(engine):
    fact = engine.add_edge("Kiln", "Glaze", modifiers={"note": "cone 6"})
    note = engine.remember("a" * 50_000 + "!")
    assert [m.id for m in engine.grep(r"^kiln|CONE \d")] == [fact]
    assert [m.id for m in engine.grep(r"(a+)+!$")] == [note]
    for pattern in ("(", r"((\w{100}){100}){100}"):
        with pytest.raises(InvalidArgumentError, match="pattern"):
            engine.grep(pattern)


def test_query_matches_part_of_a_name_and_counts_all_matches(engine):
    engine.ingest_stl("\n".join(f"[Ops:Web-Server {n}] -> [Rack]" for n in range(17)))
    page = engine.query("web_server", namespace="ops", page_size=1)
    assert (len(page.concepts), page.total_size, page.concepts[0].outgoing_count) == (1, 17, 1)


def test_stats_have_tension_and_psi(engine):
    assert engine.get_stats()["psi"] == 1
    engine.ingest_stl(
        '[A] -> [B] ::mod(confidence=0.9)\n[B] -> [C] ::mod(rule="causal", confidence=0.2)'
    )
    engine.remember("We saw Paris and Rome.")
    stats = engine.get_stats()
    assert [engine.get_node(name).tension for name in "ABC"] == pytest.approx([0.02, 0.33, 0.64])
    assert stats["psi"] == pytest.approx(0.5 * 0.55 / 0.64)
    assert (stats["node_count"], stats["edge_count"], stats["graph_density"]) == (4, 2, 2 / 6)


def test_analysis_finds_the_bridge_between_two_triangles(engine):
    engine.ingest_stl("[A] -> [B] -> [C] -> [A] -> [Mid] -> [X] -> [Y] -> [Z] -> [X]\n[P] -> [Q]")
    shape = engine.analyze()
    assert (shape.component_count, shape.largest_component_size, shape.bridge_count) == (2, 7, 3)
    assert (shape.brokers[0].concept.name, shape.hubs[0].value) == ("Mid", 3)
    graph = engine.to_networkx()
    assert (len(graph), graph.number_of_edges()) == (9, 9)


def test_any_first_read_finds_the_communities(engine):
    engine.ingest_stl("[Ada] -> [Mill] -> [Corn] -> [Ada]")
    request = v1.BatchGetNodesRequest(ids=["c:1"])
    [node] = engine.call(request, v1.BatchGetNodesResponse).nodes
    assert len(node.concept.communities) == 3
