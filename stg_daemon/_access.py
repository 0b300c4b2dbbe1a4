"""The one place that decides what a call may do."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from stg_api import InvalidArgumentError, Method, PermissionDeniedError, v1, wire
from stg_daemon._tokens import ALL_RIGHTS, OWNER, Grant, Tokens, with_included
from stg_engine import Caller

_ADMIN = Caller(admin=True, learn=True)
_WRITER = Caller(admin=False, learn=True)
_READER = Caller(admin=False, learn=False)


@dataclass(slots=True)
class Access:
    """Which agent a call is for, and what its caller may do within it."""

    agent: str = wire.DEFAULT_AGENT
    missing_ok: bool = False
    caller: Caller = _ADMIN
    rights: frozenset[v1.Right] = ALL_RIGHTS
    """Those of the grant that the caller has not given up."""
    grant: Grant = OWNER
    local: bool = True
    """Whether the call came over the Unix socket."""

    def log_fields(self) -> dict[str, str]:
        return {"agent": self.agent, "token": self.grant.token.id or "none"}


def authorize(
    method: Method, metadata: Iterable[tuple[str, str]], tokens: Tokens, local: bool
) -> Access:
    """Returns the access of a gRPC call, or raises why it has none. Every call passes here first.

    The Unix socket needs no token, but a caller that sends one there is held to it.
    """
    headers: dict[str, str] = {}
    for key, value in metadata:
        if key in headers and key in (wire.AGENT_HEADER, wire.TOKEN_HEADER, wire.RIGHTS_HEADER):
            # A proxy might route on one while we serve the other.
            raise InvalidArgumentError(f"the header {key} is given twice")
        headers[key] = value
    token = headers.get(wire.TOKEN_HEADER)
    grant = OWNER if local and token is None else tokens.authenticate(token)
    named = headers.get(wire.AGENT_HEADER)
    agent = wire.DEFAULT_AGENT if named is None else _decode_agent(named)
    kept = headers.get(wire.RIGHTS_HEADER)
    missing_ok = headers.get(wire.MISSING_OK_HEADER, "false")
    if missing_ok not in ("true", "false"):
        raise InvalidArgumentError(f"the header {wire.MISSING_OK_HEADER} must be true or false")
    rights = grant.rights if kept is None else grant.rights & _decode_rights(kept)

    if method.right not in rights:
        given_up = ", which this client gave up" if method.right in grant.rights else ""
        raise PermissionDeniedError(
            f"{method.name} needs the right {wire.right_name(method.right)}{given_up}"
        )
    if grant is not OWNER:
        if method.scope == v1.SCOPE_DAEMON and "" not in grant.prefixes:
            raise PermissionDeniedError(f"{method.name} needs a token for all agents")
        if not grant.covers(agent) and (named or method.scope != v1.SCOPE_OWN_AGENTS):
            raise PermissionDeniedError(f"the token is not for the agent {agent!r}")

    caller = (
        _ADMIN if v1.RIGHT_ADMIN in rights else _WRITER if v1.RIGHT_WRITE in rights else _READER
    )
    return Access(agent, missing_ok == "true", caller, rights, grant, local)


@lru_cache(maxsize=4_096)
def _decode_agent(header: str) -> str:
    if not header.isascii():  # gRPC has guessed at its encoding.
        raise InvalidArgumentError(f"the header {wire.AGENT_HEADER} must be percent-encoded")
    return wire.decode_agent(header)


@lru_cache(maxsize=64)
def _decode_rights(header: str) -> frozenset[v1.Right]:
    return with_included(wire.parse_right(name.strip()) for name in header.split(","))
