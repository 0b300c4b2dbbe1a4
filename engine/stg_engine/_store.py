"""What an agent needs from whatever keeps it."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from stg_engine._native import ChangeSet

HISTORY_S = 7 * 86_400
"""How long the change log keeps an entry."""

RETRY_WINDOW_S = 86_400
"""How long a reply is kept for a retry with the same `request_id`."""


class Store(Protocol):
    """Opaque records by integer key, a change log, replies kept for retries, and vectors.

    Methods raise `StorageError` or `DamagedStoreError`, or `UnavailableError` if it is kept by a
    server that cannot be reached. They are called by one thread at a time.
    """

    def load(self) -> Iterator[bytes]:
        """Yields all the values, joined in the order of their keys, as of one moment."""

    def vectors(self) -> Iterator[tuple[str, bytes]]:
        """Yields each memory id that has a vector, and that value."""

    def commit(
        self,
        changes: ChangeSet,
        replies: Mapping[bytes, bytes],
        vectors: Mapping[str, bytes | None],
        now: float,
    ) -> None:
        """Stores all of it durably, or none of it. A vector of `None` is deleted like a record.

        Raises `RevisionMismatchError` if another writer has committed since `load`.
        """

    def history(self, after_revision: int, limit: int) -> list[tuple[int, bytes]]:
        """Returns the revision and entry of the next changes that the log still has."""

    def reply(self, digest: bytes, now: float) -> bytes | None:
        """Returns the reply committed with this digest within `RETRY_WINDOW_S`."""

    def verify(self) -> None:
        """Reads all that is stored, and raises `DamagedStoreError` if its structure is unsound."""

    def close(self) -> None: ...
