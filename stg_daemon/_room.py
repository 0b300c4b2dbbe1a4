"""A bound on the bytes of requests that the daemon holds, over all its agents."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stg_api import OverloadedError

ROOM_BYTES = 1 << 30


class Room:
    def __init__(self) -> None:
        self._held_bytes = 0

    @contextmanager
    def held(self) -> Iterator[Callable[[int], None]]:
        """Yields a function that takes more room, or raises. All is given back at the end."""
        mine = 0

        def take(size_bytes: int) -> None:
            nonlocal mine
            # A call that is alone is bounded by the limit of its own kind.
            if self._held_bytes > mine and self._held_bytes + size_bytes > ROOM_BYTES:
                raise OverloadedError(f"the daemon holds its {ROOM_BYTES >> 20} MiB of requests")
            mine += size_bytes
            self._held_bytes += size_bytes

        try:
            yield take
        finally:
            self._held_bytes -= mine
