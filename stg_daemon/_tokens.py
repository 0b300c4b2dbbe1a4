"""The valid tokens, held in memory so that a call needs no more than a hash and a look-up."""

import copy
import hashlib
import logging
import math
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import trio

from stg_api import (
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    StgError,
    UnauthenticatedError,
    v1,
    wire,
)
from stg_daemon import _faults
from stg_daemon._token_file import SharedTokenStore, StoredToken, TokenStore

MAX_TOKENS = 100_000
MAX_SCOPE_ENTRIES = 1_000
MAX_LABEL_BYTES = 256
TRUST_S = 1.0
"""How long a daemon goes by what it last read of tokens that it shares with others."""
_SECRET_BYTES = 32
_ID_BYTES = 6

ALL_RIGHTS = frozenset({v1.RIGHT_READ, v1.RIGHT_WRITE, v1.RIGHT_RUN_SKILLS, v1.RIGHT_ADMIN})
_INCLUDED = {v1.RIGHT_WRITE: {v1.RIGHT_READ}, v1.RIGHT_ADMIN: ALL_RIGHTS}

_log = logging.getLogger(__name__)


def with_included(rights: Iterable[v1.Right]) -> frozenset[v1.Right]:
    return frozenset(each for right in rights for each in (right, *_INCLUDED.get(right, ())))


@dataclass(frozen=True, slots=True, eq=False)
class Grant:
    """What the holder of a token may do."""

    token: v1.Token
    rights: frozenset[v1.Right]
    agents: frozenset[str]
    prefixes: tuple[str, ...]
    on_revoke: set[Callable[[], None]] = field(default_factory=set)
    """Each ends one of its open streams."""

    @staticmethod
    def of(token: v1.Token) -> "Grant":
        rights = with_included(token.rights)
        return Grant(token, rights, frozenset(token.agents), tuple(token.agent_prefixes))

    def covers(self, agent: str) -> bool:
        return agent in self.agents or agent.startswith(self.prefixes)


OWNER = Grant.of(v1.Token(rights=[v1.RIGHT_ADMIN], agent_prefixes=[""]))
"""Of a caller on the Unix socket, which only the home's owner can reach."""


class Tokens:
    """A change is stored before it takes effect, and is not stopped by cancelling."""

    def __init__(self, store: TokenStore, clock: Callable[[], float]) -> None:
        self._store = store
        self._clock = clock
        self._grants: dict[bytes, Grant] = {}
        self._from_file: set[bytes] = set()
        self._lock = trio.Lock()
        self._shared = store if isinstance(store, SharedTokenStore) else None
        self.is_shared = self._shared is not None
        self._read_at = -math.inf  # When the last read that succeeded began.
        self._failure: tuple[float, StgError] | None = None

    def authenticate(self, header: str | None) -> Grant:
        """Returns the grant of an `authorization` header."""
        if header is None:
            raise UnauthenticatedError("a call over TCP needs a token")
        scheme, _, secret = header.partition(" ")
        # How long the look-up takes tells only of the hash, which is no help in finding a secret.
        grant = self._grants.get(_digest(secret)) if scheme.lower() == "bearer" else None
        if grant is None:
            raise UnauthenticatedError("the token is unknown or was revoked")
        return grant

    def valid(self) -> list[v1.Token]:
        return [grant.token for grant in self._grants.values()]

    def is_sure_of(self, header: str | None) -> bool:
        """Returns false if shared tokens need a `catch_up` before `authenticate` is right."""
        if header is None:
            return True
        is_known = _digest(header.partition(" ")[2]) in self._grants
        return is_known and trio.current_time() < self._read_at + TRUST_S

    async def refresh(self) -> None:
        """Takes over what the store holds now, and ends the streams of tokens that it lacks."""
        async with self._lock:
            await self._read_all()

    async def catch_up(self) -> None:
        """Takes over what other daemons have changed until now. Many callers share one read."""
        if self._shared is None:
            return
        asked_at = trio.current_time()
        async with self._lock:
            if self._failure is not None and self._failure[0] > asked_at:
                raise copy.copy(self._failure[1])
            if self._read_at <= asked_at:
                try:
                    await self._read_changes(self._shared)
                except StgError as error:
                    self._failure = trio.current_time(), error
                    raise

    async def follow(self) -> None:
        """Keeps up with the other daemons until it is cancelled, and logs when it cannot."""
        reachable = True
        while True:
            await trio.sleep(TRUST_S / 2)
            try:
                await self.catch_up()
            except Exception as error:  # noqa: BLE001 (a bug fails one poll, not the daemon)
                if reachable:
                    cause = error if isinstance(error, StgError) else _faults.report(error)
                    _log.error("the database cannot be used", extra={"error": cause})
                reachable = False
            else:
                if not reachable:
                    _log.info("the database is back")
                reachable = True

    async def create(self, wanted: v1.Token) -> v1.CreateTokenResponse:
        _check(wanted)
        if len(self._grants) >= MAX_TOKENS:
            raise FailedPreconditionError(f"there are {MAX_TOKENS:,} tokens already: revoke some")
        secret = f"stg_{secrets.token_urlsafe(_SECRET_BYTES)}"
        stored = self._stamped(wanted, secret, from_file=False)
        async with self._lock:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self._store.add, stored)
            token = self._keep(stored)
        _log.info("token created", extra={"token": token.id})
        return v1.CreateTokenResponse(token=token, secret=secret)

    async def revoke(self, id: str) -> None:
        async with self._lock:
            digest = next((key for key, it in self._grants.items() if it.token.id == id), None)
            if digest is None:  # It may be a secret given by mistake, so it is not repeated.
                raise NotFoundError("no valid token has that id; `stg token list` shows the ids")
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self._store.revoke, digest)
            self._drop(digest)

    async def revoke_everywhere(self, id: str) -> None:
        """Returns once no daemon accepts the token any more."""
        await self.catch_up()
        await self.revoke(id)
        if self._shared is not None:
            await trio.sleep(TRUST_S)

    async def adopt_first(self, secret: str) -> None:
        """Makes a file's secret a token with every right, in place of the file's earlier one."""
        if _digest(secret) not in self._grants:
            wanted = v1.Token(label="first token", rights=[v1.RIGHT_ADMIN], agent_prefixes=[""])
            stored = self._stamped(wanted, secret, from_file=True)
            await trio.to_thread.run_sync(self._store.add, stored)
            await self.refresh()
        if _digest(secret) not in self._grants:
            _log.warning("the token in first_token_file was revoked, and stays so")
            if self._shared is not None:  # Its successor is in the other daemons' files.
                return
        for id in [self._grants[it].token.id for it in self._from_file - {_digest(secret)}]:
            with suppress(NotFoundError):  # Another daemon came first.
                await self.revoke(id)

    async def _read_all(self) -> None:
        began = trio.current_time()
        stored = {each.digest: each for each in await trio.to_thread.run_sync(self._store.valid)}
        for digest in self._grants.keys() - stored.keys():
            self._drop(digest)
        for each in stored.values():
            if each.digest not in self._grants:
                self._keep(each)
        self._read_at = began

    async def _read_changes(self, store: SharedTokenStore) -> None:
        began = trio.current_time()
        changes = await trio.to_thread.run_sync(store.changes)
        if changes is None:
            return await self._read_all()
        for each, revoked in changes:
            if revoked and each.digest in self._grants:
                self._drop(each.digest)
            elif not revoked and each.digest not in self._grants:
                self._keep(each)
        self._read_at = began
        return None

    def _stamped(self, wanted: v1.Token, secret: str, *, from_file: bool) -> StoredToken:
        token = v1.Token(
            id=secrets.token_hex(_ID_BYTES),
            label=wanted.label,
            rights=sorted(set(wanted.rights)),
            agents=wanted.agents,
            agent_prefixes=wanted.agent_prefixes,
        )
        token.create_time.FromSeconds(int(self._clock()))
        return StoredToken(_digest(secret), token.SerializeToString(), from_file)

    def _keep(self, stored: StoredToken) -> v1.Token:
        token = v1.Token.FromString(stored.token)
        self._grants[stored.digest] = Grant.of(token)
        if stored.from_file:
            self._from_file.add(stored.digest)
        return token

    def _drop(self, digest: bytes) -> None:
        grant = self._grants.pop(digest)
        self._from_file.discard(digest)
        for end in list(grant.on_revoke):
            end()
        _log.info("token revoked", extra={"token": grant.token.id})


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _check(token: v1.Token) -> None:
    if not token.rights or not ALL_RIGHTS.issuperset(token.rights):
        raise InvalidArgumentError("a token needs rights, of read, write, run-skills and admin")
    if not 0 < len(token.agents) + len(token.agent_prefixes) <= MAX_SCOPE_ENTRIES:
        raise InvalidArgumentError(f"a token needs 1 to {MAX_SCOPE_ENTRIES:,} agents or prefixes")
    if len(token.label.encode()) > MAX_LABEL_BYTES:
        raise InvalidArgumentError(f"a token's label has at most {MAX_LABEL_BYTES} bytes")
    for name in (*token.agents, *filter(None, token.agent_prefixes)):
        wire.encode_agent(name)
