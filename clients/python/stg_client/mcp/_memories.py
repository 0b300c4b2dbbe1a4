"""The agents that one server reaches, and the ids that say whose memory they mean.

Every agent has an `e:1`. So an id is always shown as `agent/e:1`, even with one agent, since a host
may run a second server for another.
"""

from collections.abc import Sequence

from stg_api import InvalidArgumentError, wire
from stg_client import Client, RemoteMemory

MAX_IDS = 20


def full_id(memory: RemoteMemory, id: str) -> str:
    return f"{wire.encode_agent(memory.name)}/{id}"


class Memories:
    def __init__(self, client: Client, names: Sequence[str]) -> None:
        self._by_name = {name: client.agent(name, missing_ok=True) for name in names}
        self.all = list(self._by_name.values())
        self.main = self.all[0]
        self.names = ", ".join(map(repr, self._by_name))

    def named(self, name: str) -> RemoteMemory:
        """Returns the memory of that name, or with none the main one."""
        if name and name not in self._by_name:
            raise InvalidArgumentError(f"there is no memory {name!r} here, only {self.names}")
        return self._by_name[name] if name else self.main

    def owners(self, ids: str) -> dict[RemoteMemory, list[str]]:
        """Reads ids between spaces or commas, and returns each memory's own."""
        given = dict.fromkeys(ids.replace(",", " ").split())
        if len(given) > MAX_IDS:
            raise InvalidArgumentError(f"give at most {MAX_IDS} ids at a time")
        owned: dict[RemoteMemory, list[str]] = {}
        for each in given:
            agent, slash, id = each.rpartition("/")
            if not slash and len(self.all) > 1:
                raise InvalidArgumentError(
                    f"{each!r} could be in any of {self.names}. Give the whole id as it was shown, "
                    "with the part before the slash."
                )
            owner = self.named(wire.decode_agent(agent)) if slash else self.main
            owned.setdefault(owner, []).append(id)
        return owned
