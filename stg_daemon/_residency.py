"""Decides which agents stay in memory."""

from collections import OrderedDict
from typing import Protocol

import trio

_FILES_PER_AGENT = 3  # The database, its log and the log's index.
_AGENT_OVERHEAD_BYTES = 400 << 10  # An open connection with a full cache, and the actor.


class Resident(Protocol):
    def evict(self) -> bool:
        """Asks it to unload after its present turn. Returns false if it has to stay."""


def agents_within(open_file_limit: int) -> int:
    """Returns how many agents may be loaded, leaving half the files for connections and skills."""
    return max(1, open_file_limit // 2 // _FILES_PER_AGENT)


class Residency:
    """Keeps the loaded agents within a number and a size, by evicting the least recently used.

    The agent used last is never evicted for its size, so one larger than the budget still works.
    """

    def __init__(self, max_agents: int, budget_bytes: int) -> None:
        self.max_agents = max_agents
        self.waiting = 0
        self.resident_bytes = 0
        self.budget_bytes = budget_bytes
        self._places = trio.CapacityLimiter(max_agents)
        self._sizes: OrderedDict[Resident, int] = OrderedDict()

    @property
    def loaded(self) -> int:
        return len(self._sizes)

    def set_limits(self, max_agents: int, budget_bytes: int) -> None:
        self._places.total_tokens = self.max_agents = max_agents
        self.budget_bytes = budget_bytes
        self._trim()

    async def admit(self, resident: Resident) -> None:
        """Waits for a place, first come first served."""
        self.waiting += 1
        try:
            self._trim()
            await self._places.acquire_on_behalf_of(resident)
        finally:
            self.waiting -= 1
        self._sizes[resident] = 0
        self._trim()

    def release(self, resident: Resident) -> None:
        self.resident_bytes -= self._sizes.pop(resident)
        self._places.release_on_behalf_of(resident)

    def touch(self, resident: Resident) -> None:
        if resident in self._sizes:
            self._sizes.move_to_end(resident)

    def resize(self, resident: Resident, core_bytes: int) -> None:
        size = core_bytes + _AGENT_OVERHEAD_BYTES
        self.resident_bytes += size - self._sizes[resident]
        self._sizes[resident] = size
        self._trim()

    def _trim(self) -> None:
        count, total = len(self._sizes) + self.waiting, self.resident_bytes
        newest = next(reversed(self._sizes), None)
        for resident, size in self._sizes.items():
            if count <= self.max_agents and (total <= self.budget_bytes or resident is newest):
                return
            if resident.evict():
                count, total = count - 1, total - size
