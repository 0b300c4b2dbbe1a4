"""Fixtures for a real PostgreSQL. Without it, or without the `postgres` extra, a test skips."""

import pytest


def needs(name, package):
    pytest.importorskip("psycopg", reason="needs the `postgres` extra")
    from examples.cluster.servers import MissingProgramError, program

    try:
        program(name, package)
    except MissingProgramError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def postgres():
    """One server for all tests. One that stops it must start it again."""
    needs("initdb", "postgresql")
    from examples.cluster.servers import Postgres

    with Postgres(max_connections=200) as server:
        yield server


@pytest.fixture
def database_url(postgres):
    """An empty database, with a user that owns it and is no superuser."""
    return postgres.new_database()
