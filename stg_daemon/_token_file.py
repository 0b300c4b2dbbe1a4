"""Where tokens are kept."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

import apsw

from stg_api import DamagedStoreError, StorageError

_BUSY_TIMEOUT_MS = 5_000
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS tokens (
        digest BLOB PRIMARY KEY, token BLOB NOT NULL, from_file INTEGER NOT NULL,
        revoked INTEGER NOT NULL DEFAULT 0
    )
"""


class StoredToken(NamedTuple):
    digest: bytes
    """The hash of its secret."""
    token: bytes
    """An encoded `stg.v1.Token`."""
    from_file: bool


class TokenStore(Protocol):
    """Methods block, and return once their change is durable."""

    def valid(self) -> list[StoredToken]:
        """Returns the tokens that are not revoked, oldest first."""

    def add(self, token: StoredToken) -> None:
        """Does nothing if the digest is known, so a revoked token never comes back."""

    def revoke(self, digest: bytes) -> None: ...


@runtime_checkable
class SharedTokenStore(TokenStore, Protocol):
    """One that other daemons change too."""

    def changes(self) -> list[tuple[StoredToken, bool]] | None:
        """Returns the tokens changed since this or `valid` was last called, and whether each is
        revoked. `None` means that it cannot tell.
        """


class TokenFile:
    """A `TokenStore` in a SQLite file, which the first token creates."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def valid(self) -> list[StoredToken]:
        if not self._path.exists():
            return []
        query = "SELECT digest, token, from_file FROM tokens WHERE NOT revoked ORDER BY rowid"
        with self._opened() as db:
            return list(map(StoredToken._make, db.execute(query)))

    def add(self, token: StoredToken) -> None:
        with self._opened() as db:
            db.execute("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, 0)", token)

    def revoke(self, digest: bytes) -> None:
        with self._opened() as db:
            db.execute("UPDATE tokens SET revoked = 1 WHERE digest = ?", (digest,))

    @contextmanager
    def _opened(self) -> Iterator[apsw.Connection]:
        try:
            with closing(apsw.Connection(str(self._path))) as db:
                db.set_busy_timeout(_BUSY_TIMEOUT_MS)
                db.pragma("synchronous", "EXTRA")  # A power cut must not undo a revocation.
                db.execute(_SCHEMA)
                yield db
        except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
            raise DamagedStoreError(f"{self._path} is damaged: {error}") from error
        except apsw.Error as error:
            raise StorageError(f"{self._path}: {error}") from error
