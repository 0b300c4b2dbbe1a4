"""Ours, through the Python client and a daemon."""

from benchmarks.speed.subjects._facade import Facade
from stg_client import Client


class Subject(Facade):
    def connect(self, home: str) -> None:
        self._client = Client(home=home)
        self._client.list_agents()  # The channel connects on first use.

    def open(self, agent: str) -> None:
        self.memory = self._client.agent(agent)

    create = open

    def close(self) -> None:
        """The daemon holds the file."""
