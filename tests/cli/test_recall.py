"""Asking and looking around."""

import re
import shlex

import pytest

from command_line import FROM_NEWTON
from stg_api import v1
from stg_client import RemoteMemory
from stg_client.cli._options import FILTER_OPTIONS


def numbered(output):
    """Returns the concepts by their numbers, however the communities group them."""
    rows = re.findall(r"^ +(\d+)\. +[\d.]+ +(\w+)", output, re.MULTILINE)
    return [name for _, name in sorted(rows, key=lambda row: int(row[0]))]


def test_newton_reaches_the_concepts_in_order(stg, newton):
    assert numbered(stg("propagate", "Newton")) == FROM_NEWTON
    assert numbered(stg("propagate", "--nodes", input="Newton")) == FROM_NEWTON
    assert [x["name"] for x in stg.json("propagate", "Newton")["concepts"]] == FROM_NEWTON


def test_propagate_shows_waves_then_concepts_then_memories(stg, newton):
    stg("schedule", "--run", "gravity")
    output = stg("propagate", "Newton")
    places = [output.index(part) for part in ["Seeds", "Wave 1", "Community", "MEMORY"]]
    assert places == sorted(places)
    assert numbered(output) == FROM_NEWTON
    assert "Wave" not in stg("propagate", "Newton", "--brief")
    assert [wave["round"] for wave in stg.json("propagate", "Newton")["waves"]][:2] == [0, 1]


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("--no-recency-weight", {"disable": [v1.MECHANISM_RECENCY]}),
        ("--no-multi-seed", {"disable": [v1.MECHANISM_MULTI_SEED]}),
        ("--no-context-anchor", {"disable": [v1.MECHANISM_CONTEXT_ANCHOR]}),
        ("--no-edge-fallback", {"disable": [v1.MECHANISM_EDGE_FALLBACK]}),
        ("--no-community-filter", {"disable": [v1.MECHANISM_COMMUNITY_FILTER]}),
        ("--no-gravity", {"disable": [v1.MECHANISM_GRAVITY]}),
        ("--legacy", {"legacy": True}),
        ("--coarse", {"resolution": v1.RESOLUTION_COARSE}),
        ("--fine", {"resolution": v1.RESOLUTION_FINE}),
        ("--no-learn", {"learn": False}),
    ],
)
def test_each_switch_reaches_the_daemon_alone(stg, newton, monkeypatch, flag, expected):
    sent, stream = [], RemoteMemory.stream

    def record(self, request, response):
        sent.append(request.recall)
        return stream(self, request, response)

    monkeypatch.setattr(RemoteMemory, "stream", record)
    assert "Calculus" in stg("propagate", "Newton", flag)
    defaults = {"question": "Newton", "limit": 10, "concept_limit": 20, "learn": True}
    assert sent == [v1.RecallRequest(**defaults | expected)]


def test_explain_names_the_cue_behind_each_result(stg, newton):
    assert re.search(r'\+\d\.\d{3} \w+ "newton"', stg("recall", "Newton", "--explain"), re.I)


def test_finding_nothing_is_a_success_with_an_empty_answer(stg, newton):
    for command in ["recall", "propagate", "search", "grep"]:
        result = stg.run(command, "xylophone")
        assert (result.exit_code, result.stdout) == (0, ""), command
        assert "Nothing matches" in result.stderr
        assert stg.texts(command, "xylophone") == []


def test_the_filter_flags_cover_the_whole_filter():
    assert {each.name for each in FILTER_OPTIONS} == set(v1.Filter.DESCRIPTOR.fields_by_name)


def test_one_filter_serves_every_read(stg):
    stg("remember", "Tea is at four.", "--speaker=kitchen", "--meta=floor=1", "--time=2020-01-01")
    stg("remember", "Tea is at five.", "--speaker=office", "--meta=floor=2", "--pin")
    filters = ["--speaker=kitchen", "--meta=floor=1", "--until=7d", "--unpinned"]
    for command in ["recall", "propagate", "search", "grep"]:
        assert len(stg.texts(command, "tea")) == 2
        for filter in filters:
            assert stg.texts(command, "tea", filter) == ["Tea is at four."], (command, filter)
    assert len(stg.texts("dump", "--meta=floor=1", "--meta=floor=2")) == 2


def test_paths_show_each_facts_direction(stg, newton):
    forward = "Newton -historical-> Calculus -enables-> Physics -enables-> Engineering"
    assert forward in stg("paths", "Newton", "Engineering")
    assert "--undirected" in stg.run("paths", "Newton", "Leibniz").stderr
    assert "Calculus <-historical- Leibniz" in stg("paths", "Newton", "Leibniz", "--undirected")


def test_node_lists_facts_in_both_directions(stg, newton):
    outgoing, incoming = stg("node", "calculus").split("Incoming")
    assert "Physics" in outgoing and "rule=enables" in outgoing
    assert "Newton" in incoming and "Leibniz" in incoming


def test_the_graph_is_counted_and_described(stg, newton):
    assert re.search(r"edge count +4\n", stg("stats"))
    assert f"Psi {stg.json('stats')['psi']:.4f}" in stg("psi")
    assert re.search(r"NEIGHBOURS\nCalculus +3\n", stg("analyze"))


def test_query_and_attrs_find_concepts(stg):
    stg("concept", "Apple", "--namespace=Fruit", "--attr=colour=red", "--attr=seeds=5")
    stg("concept", "Lime", "--namespace=Fruit", "--attr=colour=green")
    stg("concept", "Apple", "--namespace=Company")

    def found(*arguments):
        concepts = stg.json(*arguments)["concepts"]
        return sorted(f"{each['namespace']}:{each['name']}" for each in concepts)

    assert found("query", "app") == ["Company:Apple", "Fruit:Apple"]
    assert found("query", "Fruit:") == ["Fruit:Apple", "Fruit:Lime"]
    assert found("query", "Fruit:app") == ["Fruit:Apple"]
    assert found("attrs", "--field", "seeds=5") == found("attrs", "--key=seeds") == ["Fruit:Apple"]
    assert "colour=green" in stg("attrs", "Lime")
    assert re.search(r"colour +2 of 2 concepts\nseeds +1 of 2", stg("attrs", "--keys"))


def test_dump_pages_through_everything(stg):
    stg("ingest", input="".join(f"[A{n}] -> [B{n}]\n" for n in range(1, 4_501)))
    assert len(stg("dump").splitlines()) == 4_501
    page = stg.json("dump", "--start", 2_000, "--page", 3)["memories"]
    assert [memory["source"]["name"] for memory in page] == ["A2000", "A2001", "A2002"]
    assert "20 of 4,500" in stg.run("grep", "A").stderr


def test_memories_are_browsed_by_time(stg):
    stg("remember", "April.", "--time=2026-04-01")
    id = stg.write("remember", "Late March.", "--time=2026-03-31T18:00", "--about=Audit")
    stg("remember", "Early March.", "--time=2026-03-01")
    march = stg.texts("temporal", "range", "2026-03-01", "2026-03-31")
    assert march == ["Early March.", "Late March."]
    for anchor in ["2026-03-31T12:00", id, "Audit"]:
        assert stg.texts("temporal", "around", anchor) == ["Late March.", "April."]
    assert stg.texts("temporal", "around", id, "--window=2h") == ["Late March."]


def test_conflicts_are_listed(stg):
    stg("ingest", '[Build] -> [Red] ::mod(status="is")', '[Build] -> [Green] ::mod(status="is")')
    output = stg("conflicts")
    assert "Red" in output and "Green" in output


def test_the_guides_commands_all_run(stg):
    lines = re.findall(r"^    stg (.+)", stg("guide"), re.MULTILINE)
    assert len(lines) > 5
    stg("remember", "An agent exists from its first write.")
    for line in lines:
        stg(*shlex.split(line))
