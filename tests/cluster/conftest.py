import os
from contextlib import ExitStack, closing

import pytest

from postgres import needs


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STG_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


@pytest.fixture(scope="session")
def _common_url(postgres):
    return postgres.new_database()


@pytest.fixture
def new_rows(_common_url, stack):
    """Makes the stores of one more daemon, on a database that has no agents at first."""
    from shared_stores import rows_at

    def make():
        stores = rows_at(_common_url)
        stack.enter_context(closing(stores.database))
        return stores

    first = make()
    for name in first.page((), [""], "", 1_000):
        first.delete(name)
    return make


@pytest.fixture(scope="session")
def pair(postgres):
    """Two daemons on one database, and its URL."""
    from examples.cluster.servers import Daemon

    url = postgres.new_database()
    with Daemon(url) as one, Daemon(url) as other:
        one.url = other.url = url
        yield one, other


@pytest.fixture
def name():
    return f"Zoë's a+b (x) {os.urandom(6).hex()}"


@pytest.fixture(scope="session")
def has_nginx():
    needs("nginx", "nginx")
