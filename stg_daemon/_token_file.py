"""Where tokens are kept."""

from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from stg_daemon._ledger import Ledger

_SCHEMA = """
    CREATE TABLE tokens (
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
        self._ledger = Ledger(path, _SCHEMA)

    def valid(self) -> list[StoredToken]:
        query = "SELECT digest, token, from_file FROM tokens WHERE NOT revoked ORDER BY rowid"
        return list(map(StoredToken._make, self._ledger.read(query)))

    def add(self, token: StoredToken) -> None:
        self._ledger.change("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, 0)", *token)

    def revoke(self, digest: bytes) -> None:
        self._ledger.change("UPDATE tokens SET revoked = 1 WHERE digest = ?", digest)
