"""The client against a real daemon."""

import subprocess
import sys
from contextlib import closing
from datetime import datetime

import pytest

import stg_api
from stg_api import METHODS, items, v1, wire
from stg_client import Client
from stg_engine import STGEngine

NEWTON = """
[Newton] -> [Calculus] ::mod(rule="historical", confidence=0.95)
[Leibniz] -> [Calculus] ::mod(rule="historical", confidence=0.95)
[Calculus] -> [Physics] ::mod(rule="enables", confidence=0.9)
[Physics] -> [Engineering] ::mod(rule="enables", confidence=0.85)
"""


def test_the_newton_example(remote):
    remote.ingest_stl(NEWTON)
    assert remote.propagate("Newton") == ["Newton", "Calculus", "Physics", "Engineering", "Leibniz"]


def test_every_memory_call_works_through_the_daemon(remote, monkeypatch):
    made = set()
    connection = remote._connection
    stub = connection._stub
    monkeypatch.setattr(connection, "_stub", lambda method: made.add(method) or stub(method))

    with closing(remote.watch()) as changes:
        assert remote.ingest_stl(NEWTON) == 4
        assert next(changes).change.revision == 1
    note = remote.remember("The kettle is blue.", "Ada", datetime(2026, 3, 9), key="kettle")
    (fact,) = remote.merge('[Newton] -> [Calculus] ::mod(place="Woolsthorpe")')
    remote.pin(note)
    assert remote.get_memory(key="kettle").pinned
    remote.add_alias("Isaac", "Newton")
    assert [each.alias for each in remote.aliases()] == ["Isaac"]
    remote.remove_alias("Isaac")
    assert remote.get_node("Isaac") is None
    assert remote.ingest_stl(" " * 2_000_000) == 0  # It goes in parts.
    wanted = v1.BatchGetNodesRequest(ids=[remote.get_node("Newton").id])
    assert remote.call(wanted, v1.BatchGetNodesResponse).nodes[0].concept.name == "Newton"
    assert remote.recall("kettle").memories[0].id == note
    assert remote.batch_recall(["kettle", "Woolsthorpe"])[1].memories[0].id == fact
    events = [each.WhichOneof("event") for each in remote.propagate_stream("Newton")]
    assert (events[0], events[1], events[-1]) == ("seeds", "wave", "result")
    assert remote.search("kettle")[0].id == note
    assert "kettle is blue" in remote.get_context("kettle")
    remote.reinforce("crockery", useful=[note])
    assert remote.recall("crockery").memories[0].id == note
    assert remote.select([note]) == [note]
    assert remote.learn_path(["Newton", "Calculus"])[0].id == fact
    assert remote.coactivate({"Newton": 1, "Calculus": 1})
    assert remote.stimulate(note).reached[0].id == note
    assert remote.tick(5) >= 5
    assert remote.dream().washed
    assert remote.prune().pruned_count == 0
    assert not remote.purge().ids
    assert len(remote.dump()) == 5
    assert len(remote.query().concepts) == 5
    assert remote.paths("Newton", "Engineering").paths
    assert [each.id for each in remote.history(note)] == [note]
    assert not remote.conflicts().conflicts
    assert remote.to_networkx().number_of_edges() == 4
    assert remote.analyze().hubs[0].concept.name == "Calculus"
    assert list(remote.forget([note]).ids) == [note]
    assert remote.get_stats()["edge_count"] == 4

    assert {each for each in METHODS.values() if each.service == "stg.v1.MemoryService"} <= made


def test_an_agents_settings_and_jobs_are_reached_through_the_daemon(remote):
    remote.configure(dream_interval_s=3_600)
    assert remote.get_settings().dream_interval_s == 3_600
    remote.run_job("dream")
    (dream,) = [each for each in remote.get_schedule() if each.job == v1.JOB_DREAM]
    assert dream.next_run_time.seconds - dream.last_run_time.seconds == 3_600


@pytest.mark.parametrize(
    "mistake",
    [
        lambda memory: memory.ingest_stl("[A] -> [B]\n\n[C] -> ["),
        lambda memory: memory.add_edge("A", "B", confidence=2),
        lambda memory: memory.nodes("Ночь"),
        lambda memory: memory.write([items.episode("x")], if_revision=99),
        lambda memory: list(memory.propagate_stream("x", limit=10**6)),
        lambda memory: memory.analyze(limit=10**6),
    ],
)
def test_errors_are_the_same_as_in_process(remote, engine, mistake):
    errors = []
    for memory in (engine, remote):
        memory.remember("first")
        with pytest.raises(stg_api.StgError) as raised:
            mistake(memory)
        errors.append((type(raised.value), str(raised.value), getattr(raised.value, "line", None)))
    assert errors[0] == errors[1]


def test_every_error_class_crosses_the_wire():
    for name in stg_api.__all__:
        if name.endswith("Error"):
            kind = getattr(stg_api, name)
            assert type(wire.from_status(wire.to_status(kind("message")))) is kind


def test_an_unknown_agent_is_not_found_unless_missing_is_ok(remote, common_daemon):
    with pytest.raises(stg_api.AgentNotFoundError, match=remote.name):
        remote.recall("anything")
    assert not common_daemon.agent(remote.name, missing_ok=True).recall("anything").memories
    assert remote.name not in [each.name for each in common_daemon.client.list_agents()]


def test_any_text_names_an_agent_of_its_own(daemon):
    names = ["a", "A", "%41", "../../up", ".", "..", "/", "a.stg", "a\0b", "a\nb", " ", "~", "é"]
    names += ["e\u0301", "記" * 85, "記" * 84, "x" * 256, "x" * 255]
    for number, name in enumerate(names):
        daemon.agent(name).remember(f"note {number}")
    daemon.stop()
    daemon.start()
    for number, name in enumerate(names):
        assert [each.text for each in daemon.agent(name).dump()] == [f"note {number}"]
    assert [each.name for each in daemon.client.list_agents()] == sorted([*names, "default"])
    assert {path.parent for path in daemon.home.parent.rglob("*.stg")} == {daemon.home / "agents"}
    first = daemon.agent().call(v1.ListAgentsRequest(page_size=3), v1.ListAgentsResponse)
    request = v1.ListAgentsRequest(page_token=first.next_page_token)
    assert len(daemon.agent().call(request, v1.ListAgentsResponse).agents) == len(names) + 1 - 3


@pytest.mark.parametrize("name", ["", "x" * 257, "記" * 86, "\udcff"])
def test_a_bad_agent_name_is_refused(common_daemon, name):
    with pytest.raises(stg_api.InvalidArgumentError, match="name"):
        common_daemon.agent(name)


def test_a_retry_with_the_same_request_id_applies_once(remote):
    said = [items.episode("yes", thread="chat")]
    assert remote.write(said, request_id="r") == remote.write(said, request_id="r")
    remote.write(said)
    assert len(remote.dump()) == 2


def test_large_messages_pass_and_larger_ones_are_refused_by_name(remote):
    written = [f"note {number} " + "word " * 6_000 for number in range(300)]
    remote.write(map(items.episode, written))
    assert [each.text for each in remote.dump()] == written
    with pytest.raises(stg_api.InvalidArgumentError, match="64 MiB"):
        remote.ingest_stl("#" * (64 << 20))


def test_a_saved_file_loads_and_replaces_an_earlier_one(remote, tmp_path):
    path = tmp_path / "copy.stg"
    for text in ("first", "second"):
        remote.remember(text)
        remote.save(path)
        assert STGEngine.load(path).dump()[-1].text == text


def test_a_failed_save_leaves_the_folder_as_it_was(remote, tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(stg_api.AgentNotFoundError):
        remote.save(path)
    remote.remember("first")
    with pytest.raises(stg_api.DamagedStoreError, match="not a memory"):
        remote.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "mine"


def test_the_environment_chooses_the_daemon_and_the_agent(remote, common_daemon, monkeypatch):
    remote.remember("found")
    monkeypatch.setenv("STG_AGENT", remote.name)
    monkeypatch.setenv("STG_HOME", str(common_daemon.home))
    monkeypatch.delenv("STG_ADDRESS", raising=False)
    assert Client().agent().dump()[0].text == "found"
    with wire.socket_address(wire.socket_path(common_daemon.home)) as address:
        monkeypatch.setenv("STG_HOME", str(common_daemon.home / "elsewhere"))
        monkeypatch.setenv("STG_ADDRESS", address)
        assert Client().agent().dump()[0].text == "found"


def test_with_no_daemon_a_call_says_so_and_starts_none(tmp_path):
    with Client(home=tmp_path) as client:
        with pytest.raises(stg_api.UnavailableError, match="stg serve"):
            client.agent().recall("anything")
        with pytest.raises(stg_api.UnavailableError):
            client.agent().watch()
        assert not client.is_serving()
    assert list(tmp_path.iterdir()) == []


def test_the_client_loads_none_of_the_daemons_libraries():
    heavy = "{'trio', 'apsw', 'networkx', 'uvloop', 'stg_engine', 'msgspec'}"
    code = f"import sys, stg_client, stg_daemon._command; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_large_write_goes_in_parts_and_is_all_or_nothing(remote):
    text = "".join(f"[Node{n}] -> [Node{n + 1}]\n" for n in range(60_000))
    with pytest.raises(stg_api.StlError) as refusal:
        remote.ingest_stl(text + "[Broken] ->")
    assert refusal.value.line == 60_001
    whole = v1.WriteRequest(items=[{"stl": "[A] -> [B]"}]).SerializeToString()
    with pytest.raises(stg_api.InvalidArgumentError, match="last part"):
        remote._connection.upload(
            v1.WriteInPartsRequest(part=whole), [], v1.WriteInPartsResponse, remote._headers
        )
    assert remote.ingest_stl(text) == remote.get_stats()["edge_count"] == 60_000
