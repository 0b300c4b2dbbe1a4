"""The one place that decides what a call may do."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from stg_api import InvalidArgumentError, Method, wire
from stg_engine import Caller

_OWNER = Caller(admin=True, learn=True)

_decode_agent = lru_cache(maxsize=4_096)(wire.decode_agent)


@dataclass(slots=True)
class Access:
    """Which agent a call is for, and what its caller may do within it."""

    agent: str = wire.DEFAULT_AGENT
    missing_ok: bool = False
    caller: Caller = _OWNER
    local: bool = True
    """It came over the Unix socket."""


def authorize(method: Method, context: Any) -> Access:
    """Returns the access of a gRPC call, or raises why it has none. Every call passes here first.

    Only the home's owner can reach its socket, and the owner holds every `method.right`.
    """
    agent, missing_ok = None, False
    for key, value in context.invocation_metadata():
        if key == wire.AGENT_HEADER:
            if agent is not None:  # A proxy might route on one while we serve the other.
                raise InvalidArgumentError(f"the header {key} is given twice")
            agent = _decode_agent(value)
        elif key == wire.MISSING_OK_HEADER:
            missing_ok = value == "true"
    return Access(agent or wire.DEFAULT_AGENT, missing_ok, _OWNER)
