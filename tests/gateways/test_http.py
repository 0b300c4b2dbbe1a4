"""`stg-server`, as a process in front of a real daemon."""

import asyncio
import json
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests

from command_line import FROM_NEWTON, NEWTON, run
from stg_api import InvalidArgumentError, v1
from stg_client import AsyncClient
from stg_client.http._batching import Batcher

SERVER = str(Path(sys.executable).with_name("stg-server"))
TOKEN = "0123456789abcdef0123"
GAMES = """\
[Game:Elden_Ring] -> [FromSoftware] ::mod(relation="made by", confidence=0.9, strength=0.7, \
rule="empirical", year=2022, solo=true, source="wiki")
[Mira] -> [Lisbon] ::mod(status="lives_in", time="2020-01-01")
[Mira] -> [Oslo] ::mod(status="lives_in", time="2024-01-01")
[Fruit:Apple] -> [Tree] ::mod(relation="grows on")
[Company:Apple] -> [Phone] ::mod(relation="makes")
"""
MADE_BY = {
    "source": "Elden_Ring",
    "source_namespace": "Game",
    "target": "FromSoftware",
    "confidence": 0.9,
    "strength": 0.7,
    "rule": "empirical",
    "modifiers": {"relation": "made by", "year": "2022", "solo": "True", "source": "wiki"},
}


class Server:
    def __init__(self, url, log):
        self.url, self.log = url, log
        self.session = requests.Session()
        self.session.trust_env = False

    def get(self, path, headers=None, **parameters):
        return self.session.get(self.url + path, params=parameters, headers=headers)

    def post(self, **options):
        return self.session.post(f"{self.url}/v1/propagate", **options)

    def propagate(self, query, **fields):
        response = self.post(json={"query": query, **fields})
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def serving(daemon, folder, *arguments):
    log = folder / "server.log"
    with log.open("wb") as output:
        command = [SERVER, "--agent", "stg-steam", "--port", "0", *arguments]
        process = subprocess.Popen(command, env=daemon.env, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not (url := re.search(r"(http://\S+)/docs", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield Server(url[1], log)
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def memory(common_daemon):
    memory = common_daemon.agent("stg-steam")
    memory.ingest_stl(NEWTON + GAMES)
    memory.add_concept("Elden Ring", attributes={"hours": 24, "batch_id": "b1"})
    memory.add_edge("TCP/IP", "Ärger?")
    memory.remember("The quokka Bartholomew escaped.", speaker="Ada", time="2026-03-09")
    memory.configure(manual_ticks=True, gravity_interval_s=0)
    return memory


@pytest.fixture(scope="module")
def server(common_daemon, memory, tmp_path_factory):
    with serving(common_daemon, tmp_path_factory.mktemp("http")) as running:
        yield running


@pytest.fixture(scope="module")
def token_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("token") / "token"
    path.write_text(f"\ufeff{TOKEN}\r\n")
    return str(path)


@pytest.fixture(scope="module")
def guarded(common_daemon, memory, token_file, tmp_path_factory):
    flags = ["--token-file", token_file, "--allow-host", "Memory.test"]
    flags += ["--allow-origin", "http://app.test:3000"]
    with serving(common_daemon, tmp_path_factory.mktemp("guarded"), *flags) as running:
        yield running


def test_the_manuals_curl_example_works(server):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    manual = (Path(__file__).parents[2] / "docs/http.md").read_text()
    example = re.search(r"^curl -X POST .*?'$", manual, re.M | re.S)[0]
    command = example.replace("http://127.0.0.1:8765", server.url)
    body = json.loads(run("sh", "-c", f"export no_proxy='*'; {command}").stdout)
    assert isinstance(body.pop("elapsed_ms"), int)
    first, second = body.pop("nodes")
    assert body == {
        "agent": "stg-steam",
        "query": "Elden Ring",
        "seed_count": 2,
        "activated_count": 2,
        "truncated": False,
    }
    assert first.pop("activation") > second["activation"] > 0
    assert first == {
        "name": "Elden_Ring",
        "namespace": "Game",
        "metadata_count": 2,
        "outgoing": [MADE_BY],
    }


def test_propagate_ranks_as_recall_does_and_counts_what_it_cuts(server):
    assert [node["name"] for node in server.propagate("Newton")["nodes"]] == FROM_NEWTON
    cut = server.propagate("Newton", max_nodes=2.0, include_edges=False)
    assert (cut["activated_count"], cut["truncated"]) == (5, True)
    assert [node["outgoing"] for node in cut["nodes"]] == [[], []]
    nothing = server.propagate("zzyzx")
    assert (nothing["nodes"], nothing["seed_count"], nothing["activated_count"]) == ([], 0, 0)


@pytest.mark.parametrize("limit", [1, 10])
def test_a_ranked_node_has_the_edges_that_its_own_page_shows(server, limit):
    nodes = server.propagate("Mira Newton Apple Elden Ring", edge_limit_per_node=limit)["nodes"]
    assert {"Mira", "Apple", "Newton"} <= {node["name"] for node in nodes}
    for node in nodes:
        name = ":".join(filter(None, [node["namespace"], node["name"]]))
        own = server.get(f"/v1/node/{name}", edge_limit=limit).json()["node"]
        assert (node["outgoing"], node["metadata_count"]) == (
            own["outgoing"],
            own["metadata_count"],
        )


def test_a_body_that_skips_the_shortcut_gets_the_same_answer(server):
    other = {"content-type": "application/json; charset=utf-8"}
    answer = server.post(data=b'{"query": "Mira"}', headers=other).json()
    assert answer["nodes"] == server.propagate("Mira")["nodes"] != []


def test_recalls_that_share_a_call_keep_their_own_answers_and_errors(common_daemon, memory):
    names = ["Newton", "Mira", "Tree"] * 12
    requests = [v1.RecallRequest(question=name, learn=False) for name in names]
    requests[4].outline_limit = 101

    async def ask():
        async with AsyncClient(home=common_daemon.home) as client:
            batcher = Batcher(client.agent(memory.name))
            return await asyncio.gather(*map(batcher.recall, requests), return_exceptions=True)

    answers = asyncio.run(ask())
    assert "outline_limit" in str(answers.pop(4))
    del names[4]
    assert [each.concepts[0].name for each in answers] == names


def test_an_outline_has_limits(memory):
    wide = v1.RecallRequest(question="Mira", concept_limit=200, outline_limit=100)
    with pytest.raises(InvalidArgumentError, match="results"):
        memory.call(v1.BatchRecallRequest(requests=[wide] * 5), v1.BatchRecallResponse)
    wide.concept_limit = 201
    with pytest.raises(InvalidArgumentError, match="outline"):
        memory.call(wide, v1.RecallResponse)


def test_sentences_come_on_request(server):
    body = server.propagate("quokka", max_memories=1)
    assert [(each["text"], each["speaker"], each["time"]) for each in body["memories"]] == [
        ("The quokka Bartholomew escaped.", "Ada", "2026-03-09T00:00:00Z")
    ]
    assert "Bartholomew" in [node["name"] for node in body["nodes"]]


def test_a_node_hides_provenance_unless_asked(server):
    node = server.get("/v1/node/elden ring").json()["node"]
    assert (node["metadata"], node["metadata_count"]) == ({"hours": "24"}, 2)
    assert (node["incoming"], node["outgoing"]) == ([], [MADE_BY])
    full = server.get("/v1/node/Game:Elden_Ring", full=True, edge_limit=0).json()["node"]
    assert (full["metadata"], full["outgoing"]) == ({"hours": "24", "batch_id": "b1"}, [])
    assert server.get("/v1/attrs/Elden_Ring").json()["metadata"] == {"hours": "24"}
    one = server.get("/v1/attrs/Elden_Ring", key="batch_id").json()
    assert one["metadata"] == {"batch_id": "b1"}


def test_a_superseded_edge_names_the_new_target(server):
    old, new = server.get("/v1/node/Mira").json()["node"]["outgoing"]
    assert old["modifiers"]["superseded_by"] == new["target"] == "Oslo"
    assert "superseded_by" not in new["modifiers"]
    assert server.propagate("Mira", edge_limit_per_node=1)["nodes"][0]["outgoing"] == [new]


def test_any_name_can_be_asked_for(server):
    assert server.get("/v1/node/TCP/IP").json()["node"]["name"] == "TCP/IP"
    assert server.get("/v1/node/%C3%84rger%3F").json()["node"]["name"] == "Ärger?"
    apple = server.get("/v1/node/Apple").json()
    assert {f"{apple['node']['namespace']}:Apple", *apple["namesakes"]} == {
        "Fruit:Apple",
        "Company:Apple",
    }
    missing = server.get("/v1/node/Nobody")
    assert (missing.status_code, "Nobody" in missing.json()["detail"]) == (404, True)
    assert "TCP" not in server.log.read_text()


def test_a_query_counts_every_match(server):
    body = server.get("/v1/query", pattern="APP", limit=1).json()
    assert (len(body["matches"]), body["total_matched"], body["truncated"]) == (1, 2, True)
    assert server.get("/v1/query", namespace="Fruit").json()["matches"] == [
        {"name": "Apple", "namespace": "Fruit", "edge_count_out": 1, "edge_count_in": 0}
    ]


def test_paths_follow_edges(server):
    [path] = server.get("/v1/paths", source="Newton", target="Physics").json()["paths"]
    assert path["nodes"] == ["Newton", "Calculus", "Physics"]
    assert path["confidence"] == pytest.approx(0.95 * 0.9)
    ends = {"source": "Newton", "target": "Leibniz"}
    assert server.get("/v1/paths", **ends).json()["paths"] == []
    assert len(server.get("/v1/paths", **ends, undirected=True).json()["paths"]) == 1


def test_reading_leaves_no_trace(server, memory):
    def state():
        return memory.dump(), memory.nodes("Calculus"), memory.get_stats()["revision"]

    before = state()
    server.propagate("Newton calculus", max_memories=5)
    assert state() == before
    memory.recall("Newton calculus")
    assert state() != before


def test_a_write_and_an_erasure_show_at_once(server, memory):
    before = server.get("/v1/health").json()
    fact = memory.add_edge("Wombat", "Burrow")
    after = server.get("/v1/health").json()
    assert after["edge_count"] == before["edge_count"] + 1
    assert before["engine_mtime"] < after["engine_mtime"] == pytest.approx(time.time(), abs=120)
    assert server.get("/v1/stats").json()["stats"] == memory.get_stats()
    assert server.propagate("Wombat")["nodes"]
    memory.forget(fact)
    assert server.propagate("Wombat")["nodes"] == []


def test_a_batch_leaves_out_what_is_gone_and_has_a_limit(memory):
    def batch(ids):
        return memory.call(v1.BatchGetNodesRequest(ids=ids), v1.BatchGetNodesResponse).nodes

    newton = memory.get_node("Newton")
    assert [node.concept for node in batch(["c:9999", newton.id, "f:1"])] == [newton]
    with pytest.raises(InvalidArgumentError, match="200"):
        batch([newton.id] * 201)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b'{"query": ""}', 422),
        (b'{"query": "\\ud800"}', 422),
        (b'{"query": "a", "max_nodes": NaN}', 422),
        (b'{"query": "a", "max_nodes": 201}', 422),
        (b"{", 422),
        (b'{"query": "\xff"}', 400),
        pytest.param(b" " * 70_000, 413, id="large"),
    ],
)
def test_a_bad_body_is_refused(server, body, status):
    response = server.post(data=body, headers={"content-type": "application/json"})
    assert response.status_code == status
    if status == 422:
        assert response.json()["detail"][0].keys() == {"type", "loc", "msg"}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "evil.test"},
        {"host": "localhost.evil.test:8765"},
        {"origin": "http://evil.test"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
)
def test_no_other_host_name_or_origin_can_read(server, headers):
    response = server.get("/v1/node/Newton", headers)
    assert (response.status_code, "Newton" in response.text) == (403, False)
    assert "access-control-allow-origin" not in response.headers


def test_its_own_page_can_read(server):
    response = server.get("/v1/health", {"origin": server.url})
    assert response.status_code == 200
    assert response.headers["cross-origin-resource-policy"] == "same-origin"
    assert server.get("/v1/health", {"host": "LOCALHOST:8765"}).status_code == 200


def test_the_docs_page_needs_no_network(server):
    links = re.findall(r'(?:src|href)="([^"]+)"', server.get("/docs").text)
    assert len(links) >= 2
    assert all(link.startswith("/") and server.get(link).ok for link in links)


def test_a_token_guards_every_endpoint(guarded):
    description = guarded.get("/openapi.json").json()
    assert (description["security"], len(description["paths"])) == ([{"token": []}], 7)
    for path in description["paths"]:
        for wrong in (None, {"authorization": f"Bearer {TOKEN}x"}, {"authorization": "Bearer é"}):
            assert guarded.get(path, wrong).status_code == 401
    assert guarded.get("/v1/health", {"authorization": f"Bearer {TOKEN}"}).ok


def test_a_named_host_and_origin_can_read(guarded):
    origin = "http://app.test:3000"
    asking = {"origin": origin, "access-control-request-method": "POST"}
    asking["access-control-request-headers"] = "authorization,content-type"
    assert guarded.session.options(f"{guarded.url}/v1/propagate", headers=asking).ok
    headers = {"authorization": f"Bearer {TOKEN}", "host": "memory.test", "origin": origin}
    assert guarded.get("/v1/health", headers).headers["access-control-allow-origin"] == origin
    assert guarded.get("/v1/health", headers | {"origin": "http://app.test"}).status_code == 403


def test_a_bind_beyond_loopback_needs_the_flag_and_a_token(common_daemon, token_file):
    # With no such agent it could not serve even if the check failed.
    command = [SERVER, "--agent", "nobody", "--bind", "0.0.0.0"]
    flag, token = ["--allow-external-bind"], ["--token-file", token_file]
    for given in ([], flag, token):
        done = run(*command, *given, status=2, env=common_daemon.env)
        assert "both --allow-external-bind and --token-file" in done.stderr
    assert "stg agents" in run(*command, *flag, *token, status=3, env=common_daemon.env).stderr


def test_a_weak_token_and_a_taken_port_are_named(common_daemon, tmp_path):
    (tmp_path / "token").write_text("secret\n")
    weak = run(SERVER, "--token-file", tmp_path / "token", status=2, env=common_daemon.env)
    assert "at least 16" in weak.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "--port" in run(SERVER, "--port", port, status=1, env=common_daemon.env).stderr


def test_schemathesis_finds_no_fault(guarded, tmp_path):
    command = [Path(SERVER).with_name("schemathesis"), "run", f"{guarded.url}/openapi.json"]
    command += ["--checks=all", "--seed=1", "--max-examples=20", "--no-color"]
    command += ["--header", f"Authorization: Bearer {TOKEN}"]
    done = run(*command, cwd=tmp_path, env={"no_proxy": "*"}, timeout=400)
    assert "Tested: 7" in done.stdout
    assert "Traceback" not in guarded.log.read_text()
