import pytest
import trio

from world import Gate, ObservedFiles, World


@pytest.fixture
async def world(nursery, mock_clock, tmp_path):
    assert trio.lowlevel.current_clock() is mock_clock, "the test itself must ask for mock_clock"
    (tmp_path / "agents").mkdir()
    made = World(nursery, mock_clock, ObservedFiles(tmp_path / "agents"))
    await made.restart()
    return made


@pytest.fixture
async def gate():
    made = Gate()
    yield made
    made.open()
