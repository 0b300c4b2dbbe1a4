"""Ours, in process, on a file."""

import time

from benchmarks.speed.subjects._facade import Facade
from stg_api import v1
from stg_engine import STGEngine


class Subject(Facade):
    memory: STGEngine

    def open(self, path: str) -> None:
        self.memory = STGEngine.open(path)

    create = open

    def recall_cpu_s(self, encoded: list[bytes]) -> float:
        """Returns the CPU time of these Recall requests, without that of building them."""
        requests = [v1.RecallRequest.FromString(each) for each in encoded]
        start = time.process_time()
        for request in requests:
            self.memory.call(request, v1.RecallResponse)
        return time.process_time() - start

    def close(self) -> None:
        self.memory.close()
