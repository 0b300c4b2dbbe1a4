"""Real daemons on one database, called directly."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from command_line import STG, run
from daemons import DaemonProcess
from stg_api import (
    METHODS,
    AgentNotFoundError,
    CursorExpiredError,
    DamagedStoreError,
    UnauthenticatedError,
    UnavailableError,
    items,
    v1,
    wire,
)
from stg_client import Client

pytest.importorskip("psycopg", reason="needs the `postgres` extra")

from examples.cluster.servers import Daemon, query, wait_until


def texts(memory):
    return [each.text for each in memory.dump()]


def stg(home, *arguments, status=0, **variables):
    environment = os.environ | {"STG_HOME": str(home)} | variables
    done = run(STG, *map(str, arguments), env=environment, status=status)
    return done.stdout + done.stderr


def test_two_daemons_that_fight_over_an_agent_both_progress_and_corrupt_nothing(pair, name):
    def write(number):
        memory, mine = pair[number % 2].client.agent(name), []
        for count in range(10):
            mine.append(f"{number} says {count}")
            episode = items.episode(mine[-1], thread="t")
            request = v1.WriteRequest(items=[episode], request_id=mine[-1])
            wait_until(lambda: answers(memory.call, request, v1.WriteResponse), "it is written")  # noqa: B023
            assert set(mine) <= set(texts(pair[count % 2].client.agent(name)))
        return mine

    def answers(call, *arguments):
        try:
            return call(*arguments)
        except UnavailableError:
            return None

    changes = pair[0].client.agent(name).watch()
    with ThreadPoolExecutor(4) as threads:
        written = [text for mine in threads.map(write, range(4)) for text in mine]
    memory, seen = pair[1].client.agent(name), []
    assert sorted(texts(memory)) == sorted(written)
    memory.call(v1.VerifyRequest(), v1.VerifyResponse)
    while len(seen) < len(written):
        seen += [item.memory.text for item in next(changes).change.items]
    assert seen == texts(memory)


def test_a_restart_of_postgresql_gives_unavailable_and_then_recovers(pair, postgres, name):
    daemon = pair[0]
    memory = daemon.client.agent(name)
    memory.remember("before")
    changes = memory.watch()
    headers = [(wire.AGENT_HEADER, wire.encode_agent(name))]
    requests = [v1.GetStatsRequest(), v1.WriteRequest(items=[items.episode("refused")])]
    postgres.stop()
    try:
        with grpc.insecure_channel(f"unix:{wire.socket_path(daemon.home)}") as channel:
            for request in [*requests, v1.ListAgentsRequest(), v1.ListTokensRequest()]:
                call = channel.unary_unary(METHODS[type(request)].path)
                with pytest.raises(grpc.RpcError, match="PostgreSQL") as failure:
                    call(request.SerializeToString(), metadata=headers)
                assert failure.value.code() == grpc.StatusCode.UNAVAILABLE
                assert postgres.password not in failure.value.details()
        wait_until(lambda: "the database cannot be used" in daemon.log(), "it is logged")
    finally:
        postgres.start()
    memory.remember("after")
    assert texts(pair[1].client.agent(name)) == ["before", "after"]
    assert next(changes).change.items[0].memory.text == "after"
    wait_until(lambda: "the database is back" in daemon.log(), "that is logged too")
    assert postgres.password not in daemon.log()


def test_a_token_works_and_is_revoked_in_every_daemon(pair, name, stack):
    one, other = pair
    made = one.client.create_token("admin", prefixes=name)
    client = stack.enter_context(Client(other.address, made.secret))
    client.agent(f"{name}/1").remember("tea")
    one.client.agent(f"not {name}").remember("coffee")
    assert [agent.name for agent in client.list_agents()] == [f"{name}/1"]
    assert made.token in other.client.list_tokens()
    changes = client.agent(name).watch()
    one.client.revoke_token(made.token.id)
    with pytest.raises(UnauthenticatedError):
        client.list_agents()
    with pytest.raises(UnauthenticatedError):
        next(changes)
    other.client.revoke_token(one.client.create_token("read", agents=name).token.id)


def test_a_daemon_with_an_old_first_token_does_not_revoke_the_new_one(database_url, tmp_path):
    old, new = "o" * 32, "n" * 32
    file = tmp_path / "token"
    file.write_text(old)
    with Daemon(database_url, first_token_file=file) as daemon:
        for secret in (new, old):
            file.write_text(secret)
            daemon.client.reload()
        with Client(daemon.address, new) as client:
            assert len(client.list_tokens()) == 1


def test_agents_are_listed_configured_backed_up_and_deleted_from_any_daemon(pair, name, tmp_path):
    one, other = (daemon.client.agent(name) for daemon in pair)
    first = one.remember("kept")
    settings = v1.Settings(single_valued={"names": ["lives in"]})
    one.call(v1.ConfigureRequest(settings=settings), v1.ConfigureResponse)
    found = other.call(v1.GetSettingsRequest(), v1.GetSettingsResponse).settings
    assert found.single_valued == settings.single_valued
    assert one.call(v1.GetScheduleRequest(), v1.GetScheduleResponse).jobs
    [listed] = [agent for agent in pair[0].client.list_agents() if agent.name == name]
    assert listed.loaded and listed.stored_bytes

    other.save(tmp_path / "backup.stg")
    second = one.remember("dropped")
    changes = one.watch()
    other.restore(tmp_path / "backup.stg")
    assert texts(one) == ["kept"]
    assert (third := one.remember("new")) not in (first, second)
    with pytest.raises(CursorExpiredError):
        next(changes)

    pair[1].client.delete_agent(name)
    with pytest.raises(AgentNotFoundError):
        texts(one)
    assert name not in [agent.name for agent in pair[0].client.list_agents()]
    one.restore(tmp_path / "backup.stg")
    assert (fourth := one.remember("newer")) not in (first, second, third)
    pair[0].client.delete_agent(name)
    assert other.remember("newest") not in (first, second, third, fourth)


def test_an_agent_moves_from_sqlite_and_back_by_export_and_import(pair, common_daemon, tmp_path):
    embedded, name, file = common_daemon, os.urandom(6).hex(), tmp_path / "moved.stgx"
    embedded.agent(name).remember("Ada moved to Lisbon")
    embedded.agent(name).add_edge("Ada", "London", relation="born in")
    expected = texts(embedded.agent(name))
    stg(embedded.home, "export", file, "--agent", name)
    embedded.client.delete_agent(name)
    stg(pair[0].home, "import", file, "--agent", name)
    file.unlink()
    stg(pair[1].home, "export", file, "--agent", name)
    stg(embedded.home, "import", file, "--agent", name)
    assert texts(embedded.agent(name)) == texts(pair[0].client.agent(name)) == expected


def test_doctor_finds_a_damaged_agent_and_takes_none(pair, name, tmp_path):
    daemon = pair[0]
    memory = daemon.client.agent(name)
    memory.remember("tea")
    memory.save(tmp_path / "backup.stg")
    memory.remember("coffee")
    last = "SELECT agent, key FROM stg.records WHERE position('coffee' IN value) > 0"
    ours = "agent = (SELECT id FROM stg.agents WHERE name = %s)"
    query(
        daemon.url,
        f"DELETE FROM stg.records WHERE (agent, key) IN ({last}) AND {ours}",
        name.encode(),
    )
    owners = "SELECT owner, epoch FROM stg.agents WHERE name = %s"
    before = query(daemon.url, owners, name.encode())
    said = stg(tmp_path / "new", "doctor", "--json", status=1, STG_DATABASE_URL=daemon.url)
    [error] = [each for each in json.loads(said)["findings"] if each["level"] == "error"]
    assert name in error["detail"] and "synchronous_commit on" in said
    assert query(daemon.url, owners, name.encode()) == before
    with pytest.raises(DamagedStoreError):
        memory.call(v1.VerifyRequest(), v1.VerifyResponse)
    memory.restore(tmp_path / "backup.stg")
    stg(daemon.home, "doctor", STG_DATABASE_URL=daemon.url)


def test_a_password_can_change_while_it_runs_and_is_shown_nowhere(postgres, database_url, tmp_path):
    daemon, new = DaemonProcess(tmp_path / "home", log_level="debug"), "n3w-s3cret"
    home, said = daemon.home, ""
    home.mkdir()
    (home / "config.toml").touch()
    (home / "config.toml").chmod(0o644)
    (tmp_path / "env.sh").write_text("env")
    said += stg(
        home,
        "config",
        "set",
        "database_url",
        database_url,
        "skill.enabled",
        "true",
        "skill.roots",
        tmp_path,
    )
    assert (home / "config.toml").stat().st_mode & 0o077 == 0
    daemon.env["PGPASSWORD"] = postgres.password
    with daemon:
        skill = f'path="{tmp_path}/env.sh", interpreter="sh", executable=true'
        daemon.agent().ingest_stl(f"[Skill:Env] -> [Show] ::mod({skill})")
        said += daemon.agent().run_skill("Env").stdout.decode()
        assert "PATH=" in said
        changed = database_url.replace(postgres.password, new)
        refused = stg(home, "config", "set", "database_url", changed, status=1)
        assert "password authentication failed" in refused
        for words in (["set", "database_url", postgres.url()], ["unset", "database_url"]):
            said += (refusal := stg(home, "config", *words, status=1))
            assert "`stg stop` first" in refusal
        query(database_url, f"ALTER ROLE current_user PASSWORD '{new}'")
        said += refused + stg(home, "config", "set", "database_url", changed)
        assert len(texts(daemon.agent())) == 1
        said += stg(home, "config", "list") + stg(home, "doctor") + daemon.log()
    assert "********@" in said and new not in said and postgres.password not in said


def test_the_embedded_daemon_does_not_import_psycopg(tmp_path):
    daemon = DaemonProcess(tmp_path / "home")
    daemon.command[1:1] = ["-X", "importtime"]
    with daemon:
        daemon.agent().remember("tea")
    assert "apsw" in daemon.log() and "psycopg" not in daemon.log()


def test_a_missing_extra_is_named(tmp_path):
    program = (
        "import sys; sys.modules['psycopg'] = None; from stg_daemon._command import serve; serve()"
    )
    variables = {"STG_HOME": str(tmp_path), "STG_DATABASE_URL": "postgresql:///stg"}
    done = run(sys.executable, "-c", program, env=os.environ | variables, status=1)
    assert "stg-daemon[postgres]" in done.stderr and "Traceback" not in done.stderr
