"""The tokens in a database. Each change has a version, so a daemon reads only what is new."""

from stg_daemon._postgres._database import Database
from stg_daemon._token_file import StoredToken

# The lock on `meta` makes versions rise in the order of their commits.
_NEXT = "WITH next AS (UPDATE stg.meta SET token_version = token_version + 1 RETURNING *)"
_ADD = f"""
    {_NEXT} INSERT INTO stg.tokens SELECT %s, %s, %s, false, token_version FROM next
    ON CONFLICT (digest) DO NOTHING
"""
_REVOKE = f"""
    {_NEXT} UPDATE stg.tokens SET revoked = true, version = token_version FROM next
    WHERE digest = %s
"""
_SINCE = """
    SELECT format, token_version, revoked, digest, token, from_file
    FROM stg.meta LEFT JOIN stg.tokens ON version > %s ORDER BY version
"""


class TokenRows:
    """A `SharedTokenStore` in PostgreSQL."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._version: int | None = None

    def valid(self) -> list[StoredToken]:
        return [token for token, revoked in self._since(0) if not revoked]

    def changes(self) -> list[tuple[StoredToken, bool]] | None:
        if (known := self._version) is None:
            return None
        changes = self._since(known)
        return changes if known <= (self._version or 0) else None

    def add(self, token: StoredToken) -> None:
        self._database.rows(_ADD, token)

    def revoke(self, digest: bytes) -> None:
        self._database.rows(_REVOKE, [digest])

    def _since(self, version: int) -> list[tuple[StoredToken, bool]]:
        self._version = None  # After a failure, the server may be a replica that lacks some.
        found = self._database.rows(_SINCE, [version], poll=True)
        self._database.note_format(found[0][0])
        self._version = found[0][1]
        return [(StoredToken(*token), revoked) for _, _, revoked, *token in found if token[0]]
