"""Import and Export over gRPC, and their commands."""

import json
import os
import shutil
from contextlib import closing

import grpc
import pytest

from command_line import STG, run
from stg_api import AgentNotFoundError, InvalidArgumentError, items, v1, wire
from stg_engine import STGEngine

GRPC_DEFAULT_LIMIT_BYTES = 4 << 20


@pytest.fixture
def call(common_daemon, remote):
    """Calls the admin service through a channel with gRPC's default limit both ways."""
    options = [("grpc.max_send_message_length", GRPC_DEFAULT_LIMIT_BYTES)]
    with (
        wire.socket_address(wire.socket_path(common_daemon.home)) as address,
        grpc.insecure_channel(address, options) as channel,
    ):

        def call(method, *requests):
            stub = channel.stream_stream(f"/stg.v1.AdminService/{method}")
            payloads = iter([it.SerializeToString() for it in requests])
            replies = stub(payloads, metadata=[(wire.AGENT_HEADER, remote.name)])
            return list(map(getattr(v1, f"{method}Response").FromString, replies))

        yield call


@pytest.fixture
def stg(common_daemon, remote):
    own = {"STG_HOME": str(common_daemon.home), "STG_AGENT": remote.name}
    env = {name: it for name, it in os.environ.items() if not name.startswith("STG_")} | own
    return lambda *arguments, status=0: run(STG, *arguments, status=status, env=env)


def test_a_memory_over_the_message_limit_passes_both_ways(remote, call, monkeypatch):
    big = STGEngine()
    big.write([items.state(0, 0, metadata={"pad": f"{n:10}" * 50_000}) for n in range(12)])
    monkeypatch.setattr(wire, "MAX_REQUEST_BYTES", GRPC_DEFAULT_LIMIT_BYTES)
    stages = []
    remote.import_bytes(big.export_bytes(), progress=stages.append)
    assert stages == [v1.IMPORT_STAGE_READING, v1.IMPORT_STAGE_STORING, v1.IMPORT_STAGE_DONE]

    parts = call("Export", v1.ExportRequest())

    file, copy = b"".join(it.data for it in parts), STGEngine()
    assert len(file) == parts[0].size_bytes > GRPC_DEFAULT_LIMIT_BYTES
    copy.import_bytes(file)
    assert [it.metadata for it in copy.dump()] == [it.metadata for it in big.dump()]


@pytest.mark.parametrize(
    ("size_bytes", "cause"), [(22, "but 11 bytes came"), (5, "but 11 bytes came"), (2**40, "1 GiB")]
)
def test_a_stream_of_the_wrong_size_stores_nothing(remote, call, size_bytes, cause):
    file = v1.ImportFile(name="a.stl", size_bytes=size_bytes)
    with pytest.raises(grpc.RpcError, match=cause):
        call("Import", v1.ImportRequest(file=file, data=b"[A] -> [B]\n"))
    with pytest.raises(AgentNotFoundError):
        remote.dump()


def test_a_dry_run_or_a_bad_file_creates_no_agent(remote, samples):
    assert remote.import_file(samples / "people.csv", dry_run=True).added.facts == 3
    with pytest.raises(InvalidArgumentError, match="line 2: the target is empty"):
        remote.import_bytes(b"source,target\nA\n", "csv")
    with pytest.raises(AgentNotFoundError):
        remote.export_bytes()


def test_an_import_is_one_change_to_a_watcher_and_survives_a_crash(daemon, engine):
    for name in "ABC":
        engine.add_edge(name, "Kiln")
    engine.reinforce("kiln", useful=[engine.dump()[0].id])
    memory = daemon.agent("new")
    with closing(memory.watch()) as changes:
        memory.import_bytes(engine.export_bytes())
        change = next(changes).change
    assert (change.revision, change.call, len(change.items)) == (1, "Import", 3)

    daemon.kill()
    daemon.start()
    assert [(it.id, it.text) for it in memory.dump()] == [(it.id, it.text) for it in engine.dump()]
    assert memory.dump()[0].salience > memory.dump()[1].salience


def test_the_commands_report_and_round_trip(stg, samples, tmp_path, remote):
    people, file = str(samples / "people.csv"), str(tmp_path / "memory.stgx")
    assert "Added: 3 facts, 4 concepts." in stg("import", people).stdout
    assert "[Omar] -> [Zoë_Hart]" in stg("export", "--format", "stl").stdout
    stg("export", file)
    (result,) = json.loads(stg("import", file, "--json", "--agent", f"{remote.name}2").stdout)[
        "files"
    ]
    assert (result["report"]["format"], result["report"]["added"]["facts"]) == (
        "FILE_FORMAT_STGX",
        "3",
    )


def test_a_bad_file_in_a_folder_fails_the_command_and_spares_the_others(stg, tmp_path, remote):
    (tmp_path / "deep").mkdir()
    (tmp_path / "a.stl").write_text("[A] -> [B]\n[A] ->\n")
    (tmp_path / "deep" / "b.md").write_text("The kiln is hot.")
    (tmp_path / "c.png").write_bytes(b"\x89PNG")
    said = stg("import", str(tmp_path), status=1).stderr
    assert "a.stl: line 2" in said
    assert "c.png" in said
    assert [(it.text, it.sources) for it in remote.dump()] == [("The kiln is hot.", ["deep/b.md"])]


def test_a_first_run_points_out_stg_engines_folder_whose_agents_then_move(shared, tmp_path):
    for agent in "default", "work":
        (tmp_path / ".stg" / agent).mkdir(parents=True)
        sample = shared / "data" / "stg-files" / "stg-engine-0.6.0a1.stg"
        shutil.copyfile(sample, tmp_path / ".stg" / agent / "memory.stg")
    env = {name: it for name, it in os.environ.items() if not name.startswith("STG_")}
    env |= {"HOME": str(tmp_path), "STG_HOME": str(tmp_path / "home")}
    try:
        assert "stg import ~/.stg" in run(STG, "stats", env=env).stderr
        said = run(STG, "import", str(tmp_path / ".stg"), env=env).stdout
        assert said.count("Added: 13 facts") == said.count("virtual edges (6)") == 2
        assert "Zürich" in run(STG, "recall", "Mira", "--agent", "work", env=env).stdout
    finally:
        run(STG, "stop", env=env)
