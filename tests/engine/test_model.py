"""Random histories: the library agrees with the reference model, and with itself after a load."""

import tempfile
from pathlib import Path

from hypothesis.stateful import rule

from conftest import Clock
from histories import Histories, assert_alike, bytes_under, everything, runs
from stg_engine import STGEngine


class LibraryHistories(Histories):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "memory.stg")
        self.now = Clock()
        self.jump = self.now.jump
        self.memory = STGEngine.open(self.path, clock=self.now)

    def teardown(self):
        self.restart()
        self.memory.close()
        self.folder.cleanup()

    def stored_bytes(self):
        return bytes_under(self.path.parent)

    @rule()
    def restart(self):
        everything(self.memory)  # The first read may refresh gravity.
        before = everything(self.memory)
        self.memory.close()
        self.memory = STGEngine.open(self.path, clock=self.now)
        if before[0]["revision"]:
            assert_alike(everything(self.memory), before)


TestHistories = LibraryHistories.TestCase
TestHistories.settings = runs(40)
