import os
from pathlib import Path

import pytest
from hypothesis import settings

from postgres import database_url, postgres  # noqa: F401 (fixtures)

ROOT = Path(__file__).resolve().parent.parent

pytest.register_assert_rewrite("histories")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of specifications and test data that lies beside the checkout."""
    path = ROOT.parent / "shared"
    if not path.is_dir():
        pytest.skip("needs the test data in ../shared")
    return path


class Clock:
    """Epoch seconds that move only when a test moves them."""

    def __init__(self, now=1_780_000_000.0):
        self.now = now

    def __call__(self):
        return self.now

    def jump(self, seconds=0.0, *, days=0.0):
        self.now += seconds + days * 86_400


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def engine(clock):
    from stg_engine import STGEngine

    return STGEngine(clock=clock)


@pytest.fixture
def daemon(tmp_path):
    """A daemon of the test's own, which it may stop, kill and start again."""
    from daemons import DaemonProcess

    with DaemonProcess(tmp_path / "home") as running:
        yield running


@pytest.fixture(scope="session")
def common_daemon(tmp_path_factory):
    """One daemon for all the tests that only need agents of their own."""
    from daemons import DaemonProcess

    with DaemonProcess(tmp_path_factory.mktemp("common") / "home") as running:
        yield running


@pytest.fixture
def remote(common_daemon):
    """A new agent in the common daemon."""
    return common_daemon.agent(f"agent-{os.urandom(8).hex()}")
