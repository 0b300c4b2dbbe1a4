"""However `database_url` is mistyped, what comes back does not hold its password."""

import pytest
from click.testing import CliRunner

from stg_client.cli._root import stg

URLS = [
    "postgresql://ada:zqx@{address}/stg",
    "postgres://ada:zqx:zqx?zqx#zqx@{address}/stg?sslmode=disable",
    "postgresql://{address}/stg?user=ada&password=zqx",
    "postgresql://{address}/stg?user=ada&password=zqx&zqx",
    "postgresql://{address}/stg?user=ada&sslpassword=zqx&password=zqx",
    "postgresql://ada:zqx@zqx@{address}/stg",
    "postgresql://ada:zqx/zqx@{address}/stg",
    "postgresql://ada:zqx%zqx@{address}/stg",
    "postgresql://ada:zqx%ff@{address}/stg",
    "postgresql://ada:zqx zqx@{address}/stg",
    "postgresql://ada:zqx\udcff@{address}/stg",
    "postgresql://ada:zqx@{address}/stg?nonsense=1",
    "postgresql+psycopg://ada:zqx@{address}/stg",
    "postgresql://127.0.0.1:zqx/stg",
    "host=127.0.0.1 user=ada password = zqx",
]


@pytest.mark.parametrize("url", URLS)
def test_no_command_repeats_a_password(postgres, tmp_path, url):
    def run(*words, **variables):
        variables["STG_HOME"] = str(tmp_path)
        result = CliRunner().invoke(stg, words, env=variables, catch_exceptions=False)
        assert result.output and "zqx" not in result.output
        return result.exit_code

    url = url.format(address=postgres.address)
    assert run("doctor", STG_DATABASE_URL=url) == 1
    run("config", "list", STG_DATABASE_URL=url)
    if "@" in url or "password" in url:  # Else nothing marks it as one.
        for words in ([f"database_url={url}"], [url, "database_url"], ["mailbox_calls", url]):
            assert run("config", "set", *words)
    run("config", "set", "database_url", url)
    run("config", "get", "database_url", "--json")
