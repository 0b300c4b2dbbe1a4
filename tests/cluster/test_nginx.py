"""The config that we ship, in a real nginx."""

import os
import re
import subprocess

import pytest
import trustme

from stg_api import METHODS, UnavailableError, v1
from stg_client import Client

pytest.importorskip("psycopg", reason="needs the `postgres` extra")

from examples.cluster import failover, servers

pytestmark = pytest.mark.usefixtures("has_nginx")


@pytest.fixture
def client(pair, stack):
    nginx = stack.enter_context(servers.Nginx([it.address for it in pair]))
    token = pair[0].client.create_token("admin", prefixes=[""]).secret
    return stack.enter_context(Client(nginx.address, token))


def test_nothing_is_lost_when_daemons_are_killed_frozen_and_added(database_url, capsys):
    checks, seconds = failover.run(database_url, print)
    assert len(checks) == 3 and [check for check in checks if check.faults] == []
    with capsys.disabled():  # `make cluster-demo` holds it to the limit.
        print(f"\nAgents answered {seconds:.1f} s after a kill; the limit is 5 s when it is quiet.")


def test_large_requests_and_many_watches_pass(client, name, tmp_path):
    memory = client.agent(name)
    watches = [memory.watch() for _ in range(140)]
    memory.remember("tea")
    assert {next(each).change.items[0].memory.text for each in watches} == {"tea"}
    for each in watches:
        each.close()
    text = "".join(f'[A{n}] -> [B] ::mod(note="{os.urandom(500).hex()}")\n' for n in range(2_000))
    memory.ingest_stl(text)
    memory.save(tmp_path / "backup.stg")
    memory.restore(tmp_path / "backup.stg")
    assert memory.get_stats()["edge_count"] == 2_000


def test_an_agents_calls_all_go_to_one_daemon(client, pair, name):
    names = [f"{name} {number}" for number in range(30)]
    for each in names * 3:
        client.agent(each).remember("tea", thread="t")
    statement = "SELECT DISTINCT owner, epoch FROM stg.agents WHERE name = ANY(%s)"
    found = servers.query(pair[0].url, statement, [each.encode() for each in names])
    assert [epoch for _, epoch in found] == [1, 1]


def test_a_daemon_that_is_gone_is_unavailable(stack):
    gone = stack.enter_context(servers.Daemon(""))
    nginx = stack.enter_context(servers.Nginx([gone.address]))
    gone.stop()
    with (
        Client(nginx.address, timeout=60) as client,
        pytest.raises(UnavailableError, match="nginx"),
    ):
        client.reload()


def test_the_config_is_valid_as_shipped_and_names_real_calls(tmp_path):
    site = servers.NGINX_CONFIG.read_text()
    certificate = trustme.CA().issue_cert("localhost")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    local = site.replace("/etc/stg", str(tmp_path)).replace("listen 7441", "listen unix:socket")
    (tmp_path / "nginx.conf").write_text(servers.NGINX_MAIN.format(site=local))
    command = [servers.program("nginx", "nginx"), "-t", "-p", ".", "-c", "nginx.conf"]
    subprocess.run([*command, "-e", "stderr"], cwd=tmp_path, check=True)
    quick = re.search(r"MemoryService/\((.*)\)", site)[1].split("|")
    assert set(quick) <= {method.name for method in METHODS.values()}
    assert f"location = {METHODS[v1.WatchRequest].path} " in site


def test_the_typescript_client_resumes_a_watch_that_nginx_resets(database_url, stack):
    clients = servers.NGINX_CONFIG.parents[2] / "clients"
    if not (clients / "typescript/dist/index.js").exists():
        pytest.skip("needs the TypeScript client, which `make clients` builds")
    daemon = stack.enter_context(servers.Daemon(database_url))
    nginx = stack.enter_context(servers.Nginx([daemon.address]))
    token = daemon.client.create_token("admin", prefixes=[""]).secret
    command = ["node", clients.parent / "tests/clients/typescript.mjs"]
    environment = os.environ | {"STG_ADDRESS": nginx.address, "STG_TOKEN": token}
    node = stack.enter_context(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE))
    stack.callback(node.kill)
    assert node.stdout.readline() == b"subscribed\n"
    daemon.client.agent().remember("before")
    daemon.stop()
    daemon.start()
    daemon.client.agent().remember("after")
    assert node.wait(servers.PATIENCE_S) == 0
